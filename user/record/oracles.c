// SPDX-License-Identifier: GPL-2.0
#include "record/oracles.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "oracle/instance.h"
#include "util/alloc.h"
#include "util/units.h"

#define SEARCH_NS (300 * NS_PER_SECOND) /* for an instance that is never caught at work */

void oracles_free(struct oracles *oracles)
{
	free(oracles->binaries);
	free(oracles->witnesses);
	*oracles = (struct oracles){ 0 };
}

static bool is_among(struct file_id id, const struct file_id *ids, size_t count)
{
	array_for_each(other, ids, count)
		if (file_id_equal(id, *other))
			return true;
	return false;
}

static bool runs_unknown_program(const struct oracles *oracles, pid_t pid, struct file_id *id)
{
	char *link __free = xasprintf("/proc/%d/exe", pid);
	struct stat status;

	if (!pid || stat(link, &status))
		return false;
	*id = (struct file_id){ status.st_dev, status.st_ino };
	return !is_among(*id, oracles->binaries, oracles->count) &&
	       !is_among(*id, oracles->strangers, MIN(oracles->nr_strangers, MOST_STRANGERS));
}

static bool has_lost_witness(const struct oracles *oracles)
{
	array_for_each(pid, oracles->witnesses, oracles->nr_witnesses)
		if (kill(*pid, 0) && errno == ESRCH)
			return true;
	return false;
}

static bool search(struct oracles *oracles)
{
	struct targets targets __attribute__((cleanup(targets_free))) = { 0 };
	struct instance *instances __free = NULL;
	bool has_changed;

	if (oracle_find_running(&targets))
		return false;
	has_changed = targets.count != oracles->count;
	array_for_each(target, targets.items, targets.count)
		has_changed |= !is_among(target->binary->id, oracles->binaries, oracles->count);
	oracles->count = targets.count;
	oracles->binaries = xrealloc(oracles->binaries, oracles->count, sizeof(*oracles->binaries));
	for (size_t i = 0; i < oracles->count; i++)
		oracles->binaries[i] = targets.items[i].binary->id;
	oracles->nr_witnesses = instances_find(targets.items, targets.count, &instances);
	oracles->witnesses = xrealloc(oracles->witnesses, oracles->nr_witnesses, sizeof(pid_t));
	for (size_t i = 0; i < oracles->nr_witnesses; i++)
		oracles->witnesses[i] = instances[i].pids[0];
	return has_changed;
}

bool oracles_update(struct oracles *oracles, pid_t suspect)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct file_id program = { 0 };
	bool is_unknown = runs_unknown_program(oracles, suspect, &program), has_changed;

	if (!is_unknown && !has_lost_witness(oracles) && oracles->searched_at &&
	    now - oracles->searched_at < SEARCH_NS)
		return false;
	oracles->searched_at = now;
	has_changed = search(oracles);
	/* A process that has ended since says nothing about its program. */
	if (is_unknown && runs_unknown_program(oracles, suspect, &program))
		oracles->strangers[oracles->nr_strangers++ % MOST_STRANGERS] = program;
	return has_changed;
}
