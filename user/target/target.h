/* SPDX-License-Identifier: GPL-2.0 */
/* From what the user typed, or what is running, to open files and the processes that use them. */
#ifndef ORACTL_TARGET_TARGET_H
#define ORACTL_TARGET_TARGET_H

#include <stddef.h>

#include "target/binary.h"

struct target {
	struct binary *binary;
	pid_t *pids; /* for the attach estimate and hazard_check_processes() */
	char **argv0s; /* beside pids, from targets_find_running() alone, else NULL */
	size_t pid_count;
};

/* Zero it first, and give it to targets_free() whether or not a call succeeded. */
struct targets {
	struct target *items; /* distinct files */
	size_t count;
	char **skipped; /* why each unusable candidate was passed over, for the caller to show */
	size_t skipped_count;
};

/*
 * The executables of the processes whose argv[0] @accept likes, each with those processes, in one
 * pass over /proc. Finding none is no failure. Any user can fake argv[0], so the caller too should
 * pass over a target that lacks what it needs.
 */
int targets_find_running(bool (*accept)(const char *argv0), struct targets *targets);

/*
 * --binary NAME: a path, a command on PATH, or a library (libc, libc.so.6). For each file that the
 * name fits, gives the current one, then each deleted or replaced file of that path that is still
 * in use, each with all the processes that map it. One pass over /proc for each file.
 */
int targets_find_named(const char *name, struct targets *targets);

/*
 * --binary NAME --pid PID: the files of that name which the process maps, else those in its root
 * (it may load them later). Each target has that process alone.
 * @pid may be a thread.
 */
int targets_find_in_process(pid_t pid, const char *name, struct targets *targets);

/*
 * --pid alone: the executable, or else every mapped library, that @has likes. If none does it
 * gives the executable, so that the caller's lookup fails with near matches.
 */
int targets_search_process(pid_t pid, bool (*has)(struct binary *binary, void *context),
			   void *context, struct targets *targets);

/* How many processes map the file; attaching visits all, even with --pid. One pass over /proc. */
size_t targets_count_users(const struct binary *binary);

/* Frees the targets that @keep does not like. */
void targets_keep(struct targets *targets, bool (*keep)(const struct target *, const void *context),
		  const void *context);

/* Allocated, or NULL if the process has none or is gone. */
char *process_argv0(pid_t pid);

void targets_free(struct targets *targets);

#endif
