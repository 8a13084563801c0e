// SPDX-License-Identifier: GPL-2.0
/* What must hold before anything is attached. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "probe/point.h"
#include "target/hazard.h"
#include "target/process.h"
#include "util/alloc.h"

/*
 * To arm a site the kernel visits every process that maps the file, and no process can fork
 * meanwhile. Each traced process gets its own copy of every page that has a breakpoint.
 */
#define MAX_VISITS 250000
#define MAX_COPIED_MIB 512
#define PAGE_BYTES 4096
#define PAGES_PER_MIB 256

#define SAMPLED_PROCESSES 8
#define SAMPLED_SITES 4

struct cost {
	size_t visits, pages;
};

/* The sites of one file. */
struct share {
	const struct target *target;
	struct site *places;
	size_t count;
	bool returns;
};

static int by_offset(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return (a->file_offset > b->file_offset) - (a->file_offset < b->file_offset);
}

static struct share share_of(const struct plan *plan, const struct target *target)
{
	struct share share = { .target = target };

	array_for_each(site, plan->sites, plan->site_count) {
		if (site->target != target)
			continue;
		*array_push(share.places, share.count) = site->place;
		share.returns |= site->programs[OT_PHASE_EXIT].count > 0;
	}
	if (share.count)
		qsort(share.places, share.count, sizeof(*share.places), by_offset);
	return share;
}

static void add_cost(const struct share *share, const struct request *request, struct cost *cost)
{
	const struct target *target = share->target;
	size_t users = request->pid ? targets_count_users(target->binary) : target->pid_count;
	size_t pages = 1;

	for (size_t i = 1; i < share->count; i++)
		pages += share->places[i].file_offset / PAGE_BYTES !=
			 share->places[i - 1].file_offset / PAGE_BYTES;
	cost->visits += share->count * users;
	cost->pages += pages * (request->command ? 1 : target->pid_count);
}

/* The @index-th of at most @samples items, spread evenly from the first to the last. */
static size_t sample(size_t index, size_t samples, size_t count)
{
	return count <= samples ? index : index * (count - 1) / (samples - 1);
}

/* A process that is ending has no mappings left, and one that is starting may lack some yet. */
static int check_process(pid_t pid, const struct binary *binary, const struct site *place,
			 bool was_named)
{
	char *cause __free = NULL;
	uint64_t bias;

	if (!process_check_site(pid, binary, place))
		return 0;
	cause = xstrdup(error_text());
	if (!was_named && process_load_bias(pid, binary, &bias))
		return 0;
	return fail("%s. --force attaches all the same", cause);
}

static int check_firing(const struct share *share, const struct request *request)
{
	const struct target *target = share->target;

	for (size_t i = 0; i < MIN(target->pid_count, SAMPLED_PROCESSES); i++)
		for (size_t k = 0; k < MIN(share->count, SAMPLED_SITES); k++)
			if (check_process(
				    target->pids[sample(i, SAMPLED_PROCESSES, target->pid_count)],
				    target->binary,
				    &share->places[sample(k, SAMPLED_SITES, share->count)],
				    request->pid))
				return -1;
	return 0;
}

static int check_share(const struct share *share, const struct request *request, struct cost *cost)
{
	const struct target *target = share->target;
	const pid_t self = getpid(); /* a command inherits our seccomp filters */

	add_cost(share, request, cost);
	if (share->returns && hazard_check_processes(request->command ? &self : target->pids,
						     request->command ? 1 : target->pid_count))
		return fail("%s. --force takes the risk", error_text());
	return request->command ? 0 : check_firing(share, request);
}

static int check_targets(const struct plan *plan, const struct request *request)
{
	struct cost cost = { 0 };

	array_for_each(target, plan->targets.items, plan->targets.count) {
		struct share share = share_of(plan, target);
		struct site *places __free = share.places;

		if (places && check_share(&share, request, &cost))
			return -1;
	}
	if (cost.visits <= MAX_VISITS && cost.pages / PAGES_PER_MIB <= MAX_COPIED_MIB)
		return 0;
	return fail(
		"attaching would stall forks for %zu visits (sites times processes; the limit is %d) and copy %zu MiB of code (the limit is %d). Probe fewer functions, or use --force",
		cost.visits, MAX_VISITS, cost.pages / PAGES_PER_MIB, MAX_COPIED_MIB);
}

int plan_check(const struct plan *plan, const struct request *request)
{
	if (request->instance && !plan->spec.nr_group_rules)
		return fail("--instance picks an Oracle instance, and this probe knows of none");
	if (request->binary && !plan->targets.count)
		return fail(
			"%s is in the kernel, so --binary means nothing to it; pick processes with --pid, or with --where 'comm == \"name\"'",
			request->what);
	if (plan->site_count > OT_MAX_SITES)
		return fail("the probe would have %zu sites, and the limit is %d; narrow it",
			    plan->site_count, OT_MAX_SITES);
	return request->force ? 0 : check_targets(plan, request);
}
