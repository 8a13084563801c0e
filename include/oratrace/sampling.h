/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Sample times that do not alias with periodic work. Time is divided into equal periods with one
 * sample each, so all samples have the same weight. Each sample's offset within its period is
 * uniformly distributed, so the estimate is unbiased for any workload.
 *
 * Successive offsets advance by the golden ratio, which spreads them more evenly than independent
 * random numbers. Every OT_SAMPLING_BLOCK samples the sequence restarts at a random offset.
 */
#ifndef ORATRACE_SAMPLING_H
#define ORATRACE_SAMPLING_H

#include <linux/types.h>

#define OT_SAMPLING_BLOCK 13 /* a Fibonacci number, whose offsets are almost equidistant */
#define OT_SAMPLING_PHASE_BITS 24
#define OT_SAMPLING_PHASE_STEP 0x9e3779b9U /* 2^32 divided by the golden ratio */

/* Seed .random_state, and zero the rest. */
struct ot_sampling {
	__u64 random_state;
	__u32 phase; /* a fraction of the period, in units of 2^-32 */
	__u32 remaining_count; /* of samples in this block */
};

/* Returns the next sample's offset in [0, @period). @period is below 2^40, in any unit. */
static inline __u64 ot_sampling_get_next_offset(struct ot_sampling *sampling, __u64 period)
{
	if (!sampling->remaining_count) {
		/* A linear congruential generator, whose high bits are the best. */
		sampling->random_state = sampling->random_state * 6364136223846793005ULL + 1;
		sampling->phase = sampling->random_state >> 32;
		sampling->remaining_count = OT_SAMPLING_BLOCK;
	}
	sampling->remaining_count--;
	sampling->phase += OT_SAMPLING_PHASE_STEP;
	return (sampling->phase >> (32 - OT_SAMPLING_PHASE_BITS)) * period >>
	       OT_SAMPLING_PHASE_BITS;
}

#endif
