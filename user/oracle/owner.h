/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which users may name an instance. Any user can put a SID in argv[0], so an unverified process is
 * shown under its SID with OT_GROUP_UID_SUFFIX. Oracle's owners are verified. If the host has no
 * ORATAB, as with containers, so are other users, except under a SID that an owner runs.
 */
#ifndef ORACTL_ORACLE_OWNER_H
#define ORACTL_ORACLE_OWNER_H

#include <stdbool.h>
#include <sys/types.h>

#include "oratrace/names.h"

/* root.sh gives it to the first home's owner, and to the group that all owners must be in. */
#define ORATAB "/etc/oratab"

struct oracle_process {
	pid_t pid;
	uid_t uid; /* effective */
	bool is_owner;
	char sid[OT_MAX_GROUP_NAME + 1];
};

enum process_filter {
	PROCESSES_ALL,
	PROCESSES_PMON,
	PROCESSES_OWNER_PMON,
};

/* Whether a process runs as someone to whom root has given Oracle, and not as just any user. */
bool runs_as_oracle_owner(pid_t pid);

/* Lists the processes with Oracle's names, without privileges. The caller frees *@processes. */
size_t oracle_list_processes(enum process_filter filter, struct oracle_process **processes);

/* Returns the allocated value of the instance column for a process whose argv[0] has @sid. */
char *oracle_format_instance(pid_t pid, const char *sid);

/* Fills spec->group_access, with which the module makes the same decision. */
void oracle_set_group_access(struct ot_probe_spec *spec);

#endif
