/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the process of a recorded stack, which has only a pid and a time. One pid can have several
 * descriptions in a file: it may have been reused, or its process may have called execve().
 */
#ifndef ORACTL_HISTORY_PROCESS_TIMELINE_H
#define ORACTL_HISTORY_PROCESS_TIMELINE_H

#include "store/read.h"
#include "util/index.h"

/* All zero is a timeline without processes. */
struct process_timeline {
	const struct thread_sample *threads; /* of store_read_threads() */
	struct index last_thread_by_pid;
	bool *is_ambiguous; /* set for the last thread of a pid that has several descriptions */
	struct thread_time *times; /* of the threads of those pids, sorted by pid and time */
	size_t time_count;
};

/* For the stacks of @period. It is valid during the visit of @source. */
void process_timeline_load(struct process_timeline *timeline, struct source *source,
			   struct period period);
void process_timeline_free(struct process_timeline *timeline);

/* The thread of @pid that was sampled nearest to the middle of @period, or NULL. */
const struct thread_sample *process_timeline_find(const struct process_timeline *timeline,
						  uint32_t pid, struct period period);

#endif
