/* SPDX-License-Identifier: GPL-2.0 */
/* All that the recorder takes from the module but thread samples, while it comes and goes. */
#ifndef ORACTL_RECORD_PROBES_H
#define ORACTL_RECORD_PROBES_H

#include <stdatomic.h>

#include "record/own.h"

#define RECORD_ADDED (1U << OWN_KINDS)
#define RECORD_ALL (2 * RECORD_ADDED - 1)
#define RECORD_PRIVATE (2 * RECORD_ADDED) /* also what the module hides from the reader group */

struct probing {
	struct queue *queue;
	unsigned int wanted; /* a bit for each enum own_kind, RECORD_ADDED and RECORD_PRIVATE */
	unsigned int hz;
	int stop_fd; /* it ends the run by becoming readable */
	_Atomic pid_t oracle_suspect; /* the sampler puts a process with an Oracle name here */
};

/* Starts the threads that attach and read the probes. Returns NULL after a failure. */
struct probe_threads *probing_start(struct probing *probing);

/* Ends the run, queues the last readings, and frees @threads. */
void probing_stop(struct probe_threads *threads);

#endif
