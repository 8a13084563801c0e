/* SPDX-License-Identifier: GPL-2.0 */
/* When to sample threads: once in each period, at the offsets of oratrace/sampling.h. */
#ifndef ORACTL_THREADS_SCHEDULE_H
#define ORACTL_THREADS_SCHEDULE_H

#include <stdint.h>

#include "oratrace/sampling.h"

/* Times are nanoseconds on the caller's monotonic clock. */
struct schedule {
	uint64_t period_ns;
	uint64_t covered_until_ns; /* the end of the last period that has a sample */
	uint64_t next_sample_ns;
	struct ot_sampling sampling;
};

/* The first period begins at @start_ns. */
void schedule_init(struct schedule *schedule, uint64_t period_ns, uint64_t start_ns);

/*
 * Accounts for a sample that is taken at @now_ns, and schedules the next. Returns the sample's
 * weight, which includes the periods that were missed. After over a second and over 5 periods
 * without a sample the weight is one period, and the rest is a gap.
 */
uint64_t schedule_advance(struct schedule *schedule, uint64_t now_ns);

#endif
