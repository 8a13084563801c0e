/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Nothing may hold up the thread samples, so the caller's thread takes only those. Other threads
 * handle the probes, and one writes.
 */
#ifndef ORACTL_RECORD_RECORDER_H
#define ORACTL_RECORD_RECORDER_H

#include "record/probes.h"
#include "util/units.h"

#define RECORDER_TICK_NS NS_PER_SECOND

struct recorder_options {
	struct store_options store;
	unsigned int probes; /* as in struct probing */
	unsigned int hz;
};

struct recorder;

/* NULL after a failure. Signals go to the caller's thread alone. */
struct recorder *recorder_start(const struct recorder_options *options);

/* Samples the threads. Returns when to call it again, on the monotonic clock. */
uint64_t recorder_tick(struct recorder *recorder);

/* Writes what is left, and frees the recorder. Fails if the store could not be written by then. */
int recorder_stop(struct recorder *recorder);

#endif
