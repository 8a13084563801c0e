/* SPDX-License-Identifier: GPL-2.0 */
/* The times in which something was recorded, and the gaps between them. */
#ifndef ORACTL_HISTORY_COVERAGE_H
#define ORACTL_HISTORY_COVERAGE_H

#include "history/inquiry.h"

/* All zero is no time at all. */
struct coverage {
	struct period *spans;
	size_t count;
	int64_t grain_ms; /* the most that one row stands for, if that is over a second */
	uint32_t hidden; /* the columns that the sampler could not see at some time */
};

struct gaps {
	struct period *items; /* in order */
	size_t count;
	int64_t missing_ms; /* in all of them */
	int64_t twice_ms; /* covered more than once */
};

/* In any order. */
void coverage_add(struct coverage *coverage, struct period span);

/* Those of a second or more. At either end a gap must be longer than two rows. */
struct gaps coverage_gaps(struct coverage *coverage, struct period period);

/* On the gaps in the inquiry's period, of "thread samples" or the like. */
void coverage_remark(struct coverage *coverage, struct inquiry *inquiry, const char *what);

void coverage_free(struct coverage *coverage);
#define __coverage __attribute__((cleanup(coverage_free)))

void gaps_free(struct gaps *gaps);
#define __gaps __attribute__((cleanup(gaps_free)))

#endif
