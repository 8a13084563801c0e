/* SPDX-License-Identifier: GPL-2.0 */
/* The files of code that some processes run, or will. Those that cannot be read are passed over. */
#ifndef ORACTL_TARGET_REACH_H
#define ORACTL_TARGET_REACH_H

#include "target/target.h"
#include "util/index.h"

/* Set the first two members, and zero the rest. */
struct reach {
	bool (*visit)(void *context, const struct binary *binary); /* once a file; false ends it */
	void *context;
	struct index seen;
	bool has_ended;
};

/* The file, the libraries that it needs, and all that its processes map. */
void reach_target(struct reach *reach, const struct target *target);

/* The same for a program on PATH. */
void reach_command(struct reach *reach, const char *name);

/* What one process maps; with 0, all processes. */
void reach_running(struct reach *reach, pid_t pid);

static inline void reach_free(struct reach *reach)
{
	index_free(&reach->seen);
}

#define __reach __attribute__((cleanup(reach_free)))

#endif
