/* SPDX-License-Identifier: GPL-2.0 */
/* Distinguishes a process from later processes that reuse its pid. */
#ifndef ORACTL_TARGET_IDENTITY_H
#define ORACTL_TARGET_IDENTITY_H

#include <stdint.h>
#include <sys/types.h>

struct process_identity {
	pid_t pid;
	uint64_t start_time; /* clock ticks since boot; execve() preserves it */
};

enum process_state {
	PROCESS_RUNNING, /* at least one of its threads has not exited */
	PROCESS_ZOMBIE,
	PROCESS_REAPED, /* the pid is free or belongs to another process */
};

/* If @pid does not exist, the state of the result is always PROCESS_REAPED. */
struct process_identity process_get_identity(pid_t pid);

enum process_state process_get_state(const struct process_identity *identity);

#endif
