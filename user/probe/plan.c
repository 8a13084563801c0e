// SPDX-License-Identifier: GPL-2.0
/* From the form of WHAT to its resolver, and the plan's housekeeping. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/io.h"
#include "probe/point.h"
#include "probe/sharing.h"
#include "probe/unwinding.h"
#include "util/alloc.h"

#define REASONS_SHOWN 3

static const struct {
	const char *prefix;
	resolver *resolve;
} resolvers[] = {
	{ USDT_PREFIX, resolve_usdt },	      { KERNEL_PREFIX, resolve_kernel },
	{ SYSCALL_PREFIX, resolve_syscalls }, { TRACEPOINT_PREFIX, resolve_tracepoints },
	{ TIMER_PREFIX, resolve_timer },      { OFF_CPU_PREFIX, resolve_off_cpu },
};

const char *probe_after_prefix(const char *what, const char *prefix)
{
	const char *rest = strncasecmp(what, prefix, strlen(prefix)) ? NULL : what + strlen(prefix);
	bool takes_group = !strcmp(prefix, USDT_PREFIX) || !strcmp(prefix, TRACEPOINT_PREFIX);

	/* timer::tick is a C++ name, and usdt::name has an empty provider. */
	return rest && *rest == ':' && !takes_group ? NULL : rest;
}

/* Whether @what starts with "KIND:", as opposed to a C++ scope or a name with an [abi:TAG]. */
static bool has_kind_prefix(const char *what)
{
	const char *colon = what + strcspn(what, ":[");

	return (*colon == ':' && colon[1] != ':') || probe_after_prefix(what, USDT_PREFIX) ||
	       probe_after_prefix(what, TRACEPOINT_PREFIX);
}

struct point *points_add(struct points *points, enum point_kind kind, enum ot_source_kind source,
			 const char *name)
{
	struct point *point = array_push(points->items, points->count);

	point->kind = kind;
	point->name = xstrdup(name);
	point->site.spec.source = source;
	point->site.optional = points->is_glob;
	snprintf(point->site.spec.name, sizeof(point->site.spec.name), "%s", name);
	return point;
}

void points_free(struct points *points)
{
	array_for_each(point, points->items, points->count)
		free(point->name);
	free(points->items);
}

static void add_reason(struct skipped *list, const char *reason)
{
	char *earlier __free = NULL;

	if (list->count++ >= REASONS_SHOWN)
		return;
	earlier = list->reasons;
	list->reasons = xasprintf("%s\n%s", earlier ?: "", reason);
}

void plan_skip(struct plan *plan)
{
	add_reason(&plan->skipped, error_text());
}

void plan_add_caveat(struct plan *plan, const char *format, ...)
{
	char *caveat __free = NULL;
	va_list args;

	va_start(args, format);
	caveat = xvasprintf(format, args);
	va_end(args);
	if (!strstr(plan->caveats.reasons ?: "", caveat))
		add_reason(&plan->caveats, caveat);
}

static bool has_whole_function(const struct points *points, size_t first, const char *name)
{
	array_for_each(point, points->items + first, points->count - first)
		if (!(point->clone_flags & CLONE_PART) && !strcmp(point->name, name))
			return true;
	return false;
}

void points_remove_parts(struct plan *plan, struct points *points, size_t first)
{
	for (size_t i = first; i < points->count; i++) {
		struct point *point = &points->items[i];

		if (!(point->clone_flags & CLONE_PART))
			continue;
		if (!has_whole_function(points, first, point->name)) {
			plan_add_caveat(
				plan,
				"%s lacks the calls that return in its first statements, which are inlined; only its .part clone is probed",
				point->name);
			continue;
		}
		plan_add_caveat(
			plan,
			"%s lacks the calls from callers that inline its first statements and enter its .part clone",
			point->name);
		free(point->name);
		memmove(point, point + 1, (--points->count - i--) * sizeof(*point));
	}
}

int plan_fail_all_skipped(const struct plan *plan, const char *pattern)
{
	return fail("nothing that matches %s can be probed:%s", pattern, plan->skipped.reasons);
}

void plan_label_bytes(struct plan *plan, uint64_t id, const void *bytes, size_t length,
		      unsigned int flags)
{
	*array_push(plan->labels, plan->label_count) =
		(struct plan_label){ id, flags, memcpy(xcalloc(length + 1, 1), bytes, length),
				     length };
}

void plan_label(struct plan *plan, uint64_t id, const char *text, unsigned int flags)
{
	plan_label_bytes(plan, id, text, strnlen(text, OT_MAX_TEXT), flags);
}

static int resolve(struct plan *plan, const struct request *request, const char *what,
		   struct points *points)
{
	for (size_t i = 0; i < ARRAY_SIZE(resolvers); i++) {
		const char *pattern = probe_after_prefix(what, resolvers[i].prefix);

		if (pattern && !*pattern)
			return fail("a name must follow %s", what);
		if (pattern)
			return resolvers[i].resolve(plan, request, pattern, points);
	}
	if (has_kind_prefix(what))
		return fail(
			"%s is no kind of probe; write FUNCTION, FUNCTION+OFFSET, usdt:PROVIDER:NAME, kernel:FUNCTION, syscall:NAME, tracepoint:NAME, timer:HZ or offcpu:TIME",
			what);
	return resolve_functions(plan, request, what, points);
}

int plan_resolved(struct plan *plan, const struct request *request, const struct points *points,
		  const struct extension *extension)
{
	struct points ends __points = { 0 };
	struct extension merged = *extension;

	if (request->until && resolve(plan, request, request->until, &ends))
		return -1;
	merged.definitions = plan->defaults.definitions;
	merged.definition_count = plan->defaults.definition_count;
	if (plan->defaults.keys[0] && extension != &plan->defaults) {
		merged.keys[0] = plan->defaults.keys[0];
		memcpy(&merged.keys[1], extension->keys, sizeof(merged.keys) - sizeof(char *));
	}
	return plan_points(plan, request, points, &ends, &merged);
}

int plan_functions(struct plan *plan, const struct request *request, const struct target *target,
		   const char *pattern, const struct extension *extension)
{
	struct points points __points = { 0 }, ends __points = { 0 };

	if (find_functions(plan, target, pattern, &points) ||
	    (request->until && find_functions(plan, target, request->until, &ends)))
		return -1;
	return plan_points(plan, request, &points, &ends, extension ?: &(struct extension){ 0 });
}

int plan_handmade(struct plan *plan, const struct target *target, const char *function,
		  struct program *program, unsigned int flags)
{
	struct points points __points = { 0 };
	int result = find_functions(plan, target, function, &points);

	program_ensure(program);
	for (size_t i = 0; !result && i < points.count; i++) {
		struct plan_site *site;

		if (points.items[i].clone_flags & CLONE_CHANGED_SIGNATURE) {
			error_record("%s is a clone whose arguments may have moved",
				     points.items[i].function.name);
			plan_skip(plan);
			continue;
		}
		site = array_push(plan->sites, plan->site_count);
		*site = points.items[i].site;
		site->spec.flags |= flags;
		site->programs[OT_PHASE_ENTRY] = program_copy(program);
	}
	free(program->insns);
	*program = (struct program){ 0 };
	return result;
}

bool probe_is_function(const char *what)
{
	return !has_kind_prefix(what) && !io_is_preset(what);
}

int plan_what(struct plan *plan, const struct request *request)
{
	struct points points __points = { 0 };

	if (io_is_preset(request->what))
		return plan_io(plan, request);
	return resolve(plan, request, request->what, &points) ?:
		       plan_resolved(plan, request, &points, &plan->defaults);
}

/* Reading a live probe must not feed it. */
static void leave_out_creator(struct plan *plan)
{
	array_for_each(site, plan->sites, plan->site_count)
		if (site->spec.source == OT_SOURCE_UPROBE || site->spec.source == OT_SOURCE_SYSCALL)
			plan->spec.flags |= OT_PROBE_NOT_CREATOR;
}

int plan_begin(const struct request *request, struct plan *plan)
{
	*plan = (struct plan){ 0 };
	if (request_describe(request, &plan->spec))
		return -1;
	if (request->pid)
		plan->process = process_get_identity(plan->spec.pid);
	return 0;
}

int plan_finish(struct plan *plan, const struct request *request)
{
	if (!request->persistent)
		leave_out_creator(plan);
	else if (plan_may_be_shared(plan, request))
		plan->spec.flags |= OT_PROBE_SHARED;
	if (plan_check(plan, request))
		return -1;
	plan_unwinding(plan, request);
	return 0;
}

void plan_free(struct plan *plan)
{
	array_for_each(site, plan->sites, plan->site_count)
		programs_free(site->programs);
	array_for_each(label, plan->labels, plan->label_count)
		free(label->text);
	free(plan->sites);
	free(plan->labels);
	free(plan->skipped.reasons);
	free(plan->caveats.reasons);
	targets_free(&plan->targets);
}
