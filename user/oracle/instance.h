/* SPDX-License-Identifier: GPL-2.0 */
/* Which Oracle binaries are in use, and by which instances. The profiles must be loaded. */
#ifndef ORACTL_ORACLE_INSTANCE_H
#define ORACTL_ORACLE_INSTANCE_H

#include "oratrace/names.h"
#include "target/target.h"

#define INSTANCE_PIDS 8

struct instance {
	char sid[OT_MAX_GROUP_NAME + 1];
	uid_t uid; /* effective */
	uint64_t id; /* as the module keys it: by name, binary and uid */
	const struct target *target;
	pid_t pids[INSTANCE_PIDS]; /* a few to read its memory through, pmon first */
	size_t pid_count;
	bool is_owners; /* see runs_as_oracle_owner() */
};

bool binary_is_oracle(struct binary *binary);

/* Returns the binary field of the group id of its processes. */
uint64_t binary_get_group(const struct binary *binary);

/* Every Oracle binary that is running, but for impostors. Finding none is no failure. */
int oracle_find_running(struct targets *targets);

/* One instance for each target, SID and user, but none that impersonates an owner's. free() it. */
size_t instances_find(const struct target *targets, size_t nr_targets, struct instance **instances);

/*
 * Keeps the targets that run the instance, and gives its filter for ot_group_matches().
 * The SID's letter case matters only where two differ in nothing else. If no instance runs yet,
 * it is taken as it was typed.
 */
int instance_select(struct targets *targets, const char *sid, uint64_t *id);

#endif
