// SPDX-License-Identifier: GPL-2.0
/* Functions, places inside them and USDT probes, in the files that the request leads to. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe/point.h"
#include "target/function.h"
#include "target/ifunc.h"
#include "util/alloc.h"

typedef int finder(struct plan *plan, const struct target *target, const char *pattern,
		   struct points *points);

/* Probes that stay silent in a program as it is usually run. */
static const struct {
	const char *pattern, *advice;
} quiet_probes[] = {
	{ "hotspot:method__[er]*", "fires only in a JVM started with -XX:+DTraceMethodProbes" },
	{ "hotspot:monitor__*", "fires only in a JVM started with -XX:+DTraceMonitorProbes" },
	{ "hotspot:object__alloc", "fires only in a JVM started with -XX:+DTraceAllocProbes" },
	{ "postgresql:query__start",
	  "fires for simple queries only, and not for the extended protocol that most drivers use" },
};

/* As in arch/x86/kernel/uprobes.c: push of a register, nop, jumps and relative calls. */
static bool is_emulated(const struct binary *binary, uint64_t offset)
{
	uint8_t code[2] = { 0 };

	if (pread(binary->fd, code, sizeof(code), (off_t)offset) < 1)
		return false;
	return (code[code[0] == 0x41] & 0xf8) == 0x50 || code[0] == 0x90 || code[0] == 0xe8 ||
	       code[0] == 0xe9 || code[0] == 0xeb || (code[0] & 0xf0) == 0x70 ||
	       (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

static struct point *add_point(struct points *points, enum point_kind kind, const char *name,
			       const struct target *target, const struct site *place)
{
	struct point *point = points_add(points, kind, OT_SOURCE_UPROBE, name);
	struct ot_site_spec *spec = &point->site.spec;

	point->site.target = target;
	point->site.place = *place;
	spec->fd = target->binary->fd;
	spec->offset = place->file_offset;
	spec->semaphore = place->semaphore_offset;
	if (!is_emulated(target->binary, place->file_offset))
		spec->flags |= OT_SITE_STEPPED;
	if (target->binary->deleted)
		spec->flags |= OT_SITE_SUPERSEDED;
	return point;
}

static void add_function_point(struct points *points, enum point_kind kind,
			       const struct target *target, const struct function *function,
			       const struct site *place)
{
	struct point *point = add_point(points, kind, function->name, target, place);

	point->function = function->symbol;
	point->clone_flags = function->clone_flags;
	snprintf(point->site.spec.name, sizeof(point->site.spec.name), "%.100s+%" PRIu64,
		 function->clone_flags ? function->symbol.name : function->name,
		 place->function_offset);
}

static int add_entry(struct plan *plan, struct points *points, const struct target *target,
		     const struct function *function)
{
	struct site place;

	if (function->symbol.kind == SYMBOL_RESOLVER)
		return ifunc_fail_unresolved(target->binary, function->name);
	if (site_at_entry(target->binary, &function->symbol, &place))
		return -1;
	add_function_point(points, POINT_FUNCTION, target, function, &place);
	if (function->shared_with)
		plan_add_caveat(plan, "%s includes the calls of %s, which runs the same code",
				function->name, function->shared_with);
	return 0;
}

/* An offset applies to one symbol: the only one, or the only one that is no clone. */
static const struct function *select_for_offset(const struct function_set *functions)
{
	const struct function *selected = NULL;

	array_for_each(function, functions->items, functions->count) {
		if (function->clone_flags && functions->count > 1)
			continue;
		if (selected)
			return NULL;
		selected = function;
	}
	return selected;
}

static int add_offset(struct plan *plan, struct points *points, const struct target *target,
		      const struct function_set *functions, uint64_t offset)
{
	const struct function *function = select_for_offset(functions);
	struct site place, entry;
	bool is_entry;

	if (!function)
		return fail("%s has %zu functions named %s, so an offset is ambiguous",
			    target->binary->path, functions->count, functions->items->name);
	if (site_at_offset(target->binary, &function->symbol, offset, &place))
		return -1;
	is_entry = !site_at_entry(target->binary, &function->symbol, &entry) &&
		   offset <= entry.function_offset;
	add_function_point(points, is_entry ? POINT_FUNCTION : POINT_INSIDE, target, function,
			   &place);
	if (functions->count > 1)
		plan_add_caveat(plan, "%s lacks the calls of its clones, whose offsets differ",
				function->name);
	return 0;
}

static int parse_offset(const char *text, uint64_t *offset)
{
	char *end;

	errno = 0;
	*offset = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return fail("+%s is no offset; write one as in function+24 or function+0x18", text);
	return 0;
}

/* The + that starts an offset, or NULL. A C++ operator or template argument can have one too. */
static const char *find_offset(const char *pattern)
{
	const char *plus = strrchr(pattern, '+');
	bool may_have_own_plus = strstr(pattern, "operator+") || strchr(pattern, '<');

	if (plus && may_have_own_plus && (!isdigit((unsigned char)plus[1]) || strchr(plus, '>')))
		return NULL;
	return plus;
}

static char *without_offset(const char *pattern)
{
	const char *plus = find_offset(pattern);

	return plus ? xstrndup(pattern, plus - pattern) : xstrdup(pattern);
}

int find_functions(struct plan *plan, const struct target *target, const char *pattern,
		   struct points *points)
{
	struct function_set functions __function_set = { 0 };
	char *name __free = without_offset(pattern);
	const char *plus = find_offset(pattern);
	size_t before = points->count;
	uint64_t offset = 0;

	if ((plus && parse_offset(plus + 1, &offset)) ||
	    function_find_entries(target, name, MAX_GLOB_FUNCTIONS, &functions))
		return -1;
	points->is_glob = functions.is_glob;
	if (plus && points->is_glob)
		return fail("an offset needs one function, and %s is a glob", name);
	if (plus)
		return add_offset(plan, points, target, &functions, offset);
	array_for_each(function, functions.items, functions.count) {
		if (!add_entry(plan, points, target, function))
			continue;
		if (!points->is_glob && functions.count == 1)
			return -1;
		plan_skip(plan);
	}
	if (points->count == before)
		return plan_fail_all_skipped(plan, pattern);
	points_remove_parts(plan, points, before);
	return 0;
}

/* "provider:name", or a name of any provider. The provider is allocated. */
static const char *split_usdt(const char *pattern, char **provider)
{
	const char *colon = strchr(pattern, ':');

	*provider = colon && colon > pattern ? xstrndup(pattern, colon - pattern) : xstrdup("*");
	return colon ? colon + 1 : pattern;
}

size_t probe_list_usdt(const struct binary *binary, const char *pattern, struct usdt_note **notes)
{
	char *provider __free = NULL;
	const char *name = split_usdt(pattern, &provider);

	return usdt_list(binary, provider, name, notes);
}

static int find_usdt(struct plan *plan, const struct target *target, const char *pattern,
		     struct points *points)
{
	struct usdt_site *sites __free = NULL;
	char *provider __free = NULL;
	const char *name = split_usdt(pattern, &provider);
	size_t count;

	(void)plan;
	points->is_glob = name_is_glob(pattern);
	if (usdt_find(target->binary, provider, name, &sites, &count))
		return -1;
	array_for_each(site, sites, count) {
		char *full __free = xasprintf("%s:%s", site->note.provider, site->note.name);
		struct point *point = add_point(points, POINT_USDT, full, target, &site->site);

		memcpy(point->operands, site->operands, sizeof(point->operands));
		point->operand_count = site->operand_count;
	}
	return 0;
}

static bool binary_has(struct binary *binary, void *what)
{
	const char *usdt = probe_after_prefix(what, USDT_PREFIX);
	char *name __free = without_offset(what);
	struct usdt_note *notes __free = NULL;
	struct function_set functions __function_set = { 0 };

	if (usdt)
		return probe_list_usdt(binary, usdt, &notes);
	function_list_matches(binary, name, &functions);
	return functions.count;
}

static int find_targets(struct plan *plan, const struct request *request, const char *function)
{
	const char *binary = request->binary ?: request->command ? request->command[0] : NULL;

	if (request->pid && binary)
		return targets_find_in_process(request->pid, binary, &plan->targets);
	if (request->pid)
		return targets_search_process(request->pid, binary_has, (void *)function,
					      &plan->targets);
	if (binary)
		return targets_find_named(binary, &plan->targets);
	return fail("no target: say where %s is, with --binary FILE or --pid PID", function);
}

int plan_find_targets(struct plan *plan, const struct request *request, const char *function)
{
	if (plan->targets.count)
		return 0;
	if (find_targets(plan, request, function))
		return -1;
	array_for_each(reason, plan->targets.skipped, plan->targets.skipped_count)
		notice("%s", *reason);
	return 0;
}

/* One file of several may lack what the others have: it may be older, or of another kind. */
static int find_in_targets(struct plan *plan, const struct request *request, finder *find,
			   const char *pattern, struct points *points)
{
	char *failures __free = NULL;

	array_for_each(target, plan->targets.items, plan->targets.count) {
		if (request->command && target->binary->deleted)
			continue;
		if (find(plan, target, pattern, points))
			error_gather(&failures);
	}
	if (!points->count)
		return fail("%s", failures ?: "the command's file was deleted");
	if (failures)
		notice("not everything is traced: %s", failures);
	return 0;
}

int resolve_functions(struct plan *plan, const struct request *request, const char *pattern,
		      struct points *points)
{
	return plan_find_targets(plan, request, pattern) ?:
		       find_in_targets(plan, request, find_functions, pattern, points);
}

int resolve_usdt(struct plan *plan, const struct request *request, const char *pattern,
		 struct points *points)
{
	char *what __free = xasprintf(USDT_PREFIX "%s", pattern);

	if (plan_find_targets(plan, request, what) ||
	    find_in_targets(plan, request, find_usdt, pattern, points))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(quiet_probes); i++) {
		array_for_each(point, points->items, points->count) {
			if (name_matches(quiet_probes[i].pattern, point->name)) {
				notice("%s %s", point->name, quiet_probes[i].advice);
				break;
			}
		}
	}
	return 0;
}
