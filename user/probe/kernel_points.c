// SPDX-License-Identifier: GPL-2.0
/* Kernel functions, system calls, tracepoints, timers and the scheduler. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/names.h"
#include "probe/point.h"
#include "target/kernel.h"
#include "target/names.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/index.h"
#include "util/units.h"

/* A return probe needs a slot for each call under way, and every session may sleep in one. */
#define MOST_CALLS_PER_SITE 4096
#define LEAST_CALLS_PER_SITE 128
#define CALLS_PER_GLOB 65536

#define SAMPLE_RATE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"

static int check_kernel_function(const struct kernel_function *function)
{
	if (function->copies > 1 && !function->address)
		return fail(
			"the kernel has %zu functions named %s, and kernel.kptr_restrict hides the addresses that tell them apart",
			function->copies, function->name);
	if (strlen(function->name) >= OT_NAME_SIZE)
		return fail("the name of %s is too long to probe", function->name);
	return 0;
}

/* Whether an earlier function has its address; if not, it is added to those @seen. */
static bool is_alias(const struct kernel_function *functions, size_t index, struct index *seen)
{
	uint64_t address = functions[index].address, hash = ot_hash_mix(0, address);
	size_t cursor = 0, other;

	while (address && index_next(seen, hash, &cursor, &other))
		if (functions[other].address == address)
			return true;
	index_add(seen, hash, index);
	return false;
}

static void add_kernel_point(struct points *points, const struct kernel_function *function,
			     size_t max_active)
{
	struct point *point = points_add(points, POINT_KERNEL, OT_SOURCE_KPROBE, function->name);

	point->name[function->suffix.base_length] = '\0';
	point->clone_flags = function->suffix.flags;
	point->site.spec.max_active = max_active;
	if (function->copies > 1)
		point->site.spec.offset = function->address;
	/* One of several may be in code that was freed after boot. */
	point->site.optional |= function->copies > 1 || function->suffix.flags;
}

int resolve_kernel(struct plan *plan, const struct request *request, const char *pattern,
		   struct points *points)
{
	struct kernel_function *functions;
	struct index seen __index = { 0 };
	size_t count, calls;

	(void)request;
	points->is_glob = name_is_glob(pattern);
	if (kernel_find_functions(KERNEL_SYMBOLS, pattern, MAX_GLOB_KERNEL_FUNCTIONS, &functions,
				  &count))
		return -1;
	calls = MIN(MAX(CALLS_PER_GLOB / count, LEAST_CALLS_PER_SITE), MOST_CALLS_PER_SITE);
	array_for_each(function, functions, count) {
		if (check_kernel_function(function))
			plan_skip(plan);
		else if (!is_alias(functions, function - functions, &seen))
			add_kernel_point(points, function, calls);
	}
	kernel_functions_free(functions, count);
	points_remove_parts(plan, points, 0);
	if (points->count)
		return 0;
	return points->is_glob ? plan_fail_all_skipped(plan, pattern) : -1;
}

int resolve_syscalls(struct plan *plan, const struct request *request, const char *pattern,
		     struct points *points)
{
	unsigned int *numbers __free = NULL;
	size_t count;

	(void)plan;
	(void)request;
	points->is_glob = name_is_glob(pattern);
	if (syscall_find(pattern, &numbers, &count))
		return -1;
	array_for_each(number, numbers, count)
		points_add(points, POINT_SYSCALL, OT_SOURCE_SYSCALL,
			   syscall_name(*number) ?: pattern)
			->site.spec.offset = *number;
	return 0;
}

/* The events of the group "syscalls" are no tracepoints of their own. */
int probe_list_tracepoints(const char *pattern, void (*visit)(const char *name, void *context),
			   void *context)
{
	FILE *file = fopen("/sys/kernel/tracing/available_events", "re") ?:
			     fopen("/sys/kernel/debug/tracing/available_events", "re");
	char *line __free = NULL;
	size_t capacity = 0;

	if (!file)
		return fail(
			"cannot list the tracepoints: %s; as root, run: mount -t tracefs nodev /sys/kernel/tracing",
			strerror(errno));
	while (getline(&line, &capacity, file) > 0) {
		const char *name = strchr(line, ':');

		line[strcspn(line, "\n")] = '\0';
		if (name && !name_matches("syscalls:*", line) &&
		    name_matches(pattern, strchr(pattern, ':') ? line : name + 1))
			visit(name + 1, context);
	}
	fclose(file);
	return 0;
}

static void add_tracepoint(const char *name, void *points)
{
	points_add(points, POINT_TRACEPOINT, OT_SOURCE_TRACEPOINT, name);
}

/* The module finds one tracepoint by its name alone, so only a glob needs tracefs. */
int resolve_tracepoints(struct plan *plan, const struct request *request, const char *pattern,
			struct points *points)
{
	const char *colon = strchr(pattern, ':');

	(void)plan;
	(void)request;
	points->is_glob = name_is_glob(pattern);
	if (!points->is_glob)
		add_tracepoint(colon ? colon + 1 : pattern, points);
	else if (probe_list_tracepoints(pattern, add_tracepoint, points))
		return -1;
	return points->count ? 0 : fail("no tracepoint matches %s", pattern);
}

/* Above it the kernel skips samples, and tells no one. */
static uint64_t kernel_sample_limit(void)
{
	char *text __free = file_text_after(SAMPLE_RATE_LIMIT, "");

	return strtoull(text ?: "", NULL, 10) ?: UINT64_MAX;
}

int probe_timer_rate(const char *text, unsigned int *hz)
{
	uint64_t rate;

	if (parse_count(text, &rate) || rate > OT_MAX_TIMER_HZ)
		return fail(
			"'%s' is no rate for a timer: give 1 to %d samples a second, such as 99",
			text, OT_MAX_TIMER_HZ);
	if (rate > kernel_sample_limit())
		return fail("the kernel allows fewer than %s samples a second; see %s", text,
			    SAMPLE_RATE_LIMIT);
	*hz = rate;
	return 0;
}

int resolve_timer(struct plan *plan, const struct request *request, const char *pattern,
		  struct points *points)
{
	char *name __free = xasprintf(TIMER_PREFIX "%s", pattern);
	unsigned int hz;

	(void)plan;
	(void)request;
	if (probe_timer_rate(pattern, &hz))
		return -1;
	points_add(points, POINT_TIMER, OT_SOURCE_TIMER, name)->site.spec.offset = hz;
	return 0;
}

int resolve_off_cpu(struct plan *plan, const struct request *request, const char *pattern,
		    struct points *points)
{
	char *name __free = xasprintf(OFF_CPU_PREFIX "%s", pattern);
	int64_t least;

	(void)plan;
	(void)request;
	if (expression_constant(pattern, &least) || least < 0)
		return fail("the shortest spell that counts must follow " OFF_CPU_PREFIX
			    ", such as 1ms or 0");
	points_add(points, POINT_OFF_CPU, OT_SOURCE_OFF_CPU, name)->site.spec.offset = least;
	return 0;
}
