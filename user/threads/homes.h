/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Oracle binaries that thread samples have met. A child process surveys each, so
 * the sampler neither waits for that nor keeps the memory that a large symbol table takes.
 */
#ifndef ORACTL_THREADS_HOMES_H
#define ORACTL_THREADS_HOMES_H

#include "oracle/survey.h"
#include "oratrace/census.h"
#include "util/subprocess.h"

#define MOST_HOMES 32

/* Set may_probe, and zero the rest. */
struct homes {
	bool may_probe;
	struct home {
		struct file_id binary;
		uid_t uid;
		pid_t pid; /* the last that asked */
		bool is_wanted; /* since its last survey */
		uint64_t asked_ns, due_ns, pause_ns;
		struct survey *survey;
	} items[MOST_HOMES];
	size_t count;
	/* The survey under way. */
	pid_t child;
	struct home *surveyed;
	struct subprocess subprocess;
};

/* What the child process runs. main() passes it to subprocess_serve(). */
extern const struct subprocess_task survey_task;

/* NULL until its first survey has ended. It lasts until the next call of any of these. */
const struct survey *homes_survey(struct homes *homes, struct file_id binary,
				  const struct ot_census_entry *thread);

/* Ends and starts surveys, without waiting. Gives true if one ended. */
bool homes_attend(struct homes *homes);

/* Why the sessions of a binary that is still in use cannot be read, or NULL. */
const char *homes_problem(const struct homes *homes);

void homes_free(struct homes *homes);

#endif
