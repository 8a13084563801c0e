/* SPDX-License-Identifier: GPL-2.0 */
/* Takes snapshots of the host's threads, other than this process's, from the module or /proc. */
#ifndef ORACTL_THREADS_SAMPLER_H
#define ORACTL_THREADS_SAMPLER_H

#include "target/identity.h"
#include "threads/selection.h"

enum sampler_kind {
	SAMPLER_AUTO, /* the module whenever it can be had, which may change from take to take */
	SAMPLER_PROC,
	SAMPLER_MODULE,
};

struct sampler_options {
	enum sampler_kind kind;
	uint32_t columns; /* those and the selection's are filled; others may be */
	const struct thread_selection *selection; /* NULL for the active; it is not copied */
	bool skips_warm_up; /* sampler_open() does not wait for Oracle's session layouts */
	uint64_t period_ns; /* how often the caller means to take a snapshot */
};

/* A process that the selection names by pid. A later process with that pid is not sampled. */
struct selected_process {
	struct process_identity identity;
	enum process_state state;
};

struct sampler_status {
	struct selected_process *processes;
	size_t process_count;
	bool have_processes_exited; /* the selection is limited to those, and all have exited */
	const char *source; /* of the last snapshot: "module" or "proc" */
	uint32_t hidden; /* wanted columns that the user may not see of some thread */
	uint64_t late_reads; /* reads of a process's memory that were not waited for */
	const char *oracle_problem; /* why some Oracle process has no session columns, or NULL */
};

struct sampler;

/* NULL after a failure. */
struct sampler *sampler_open(const struct sampler_options *options);

/*
 * The snapshot lasts until the next take. Its texts go to the pool, which the caller may empty or
 * exchange between takes. The device is not held between takes, so the module can be unloaded.
 *
 * The first snapshot weighs period_ns. So does one that comes more than a second and 5 periods
 * after the last: nothing is known of the time between, which is a gap.
 */
int sampler_take(struct sampler *sampler, struct text_pool *texts,
		 struct thread_snapshot *snapshot);

/*
 * For just before the sleep until the next take. A sampler that had to queue for a CPU would look
 * only once the threads before it had finished. So, if it may, and if the last take was brief, the
 * calling thread has the lowest real-time priority until the end of the next.
 */
void sampler_stand_by(struct sampler *sampler);

const struct sampler_status *sampler_status(const struct sampler *sampler);

/* Sentences on what the status says is missing, one to a line, or NULL. Allocated. */
char *sampler_remarks(const struct sampler *sampler);

void sampler_close(struct sampler **sampler);
#define __sampler __attribute__((cleanup(sampler_close)))

#endif
