/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts distinct numbers. Many counters share one allowance of memory. A counter is exact until it
 * finds that used up, and is then a HyperLogLog of 4 KiB, with a standard error of 1.6%.
 */
#ifndef ORACTL_CACHE_DISTINCT_H
#define ORACTL_CACHE_DISTINCT_H

#include <stddef.h>
#include <stdint.h>

/* All zero is an empty one. */
struct distinct {
	uint64_t *slots;
	size_t room, count;
	uint8_t *ranks; /* in place of those, once it is an estimate */
};

/* @number is not UINT64_MAX. @allowance is in bytes; each counter has 4 KiB beside it. */
void distinct_add(struct distinct *distinct, uint64_t number, size_t *allowance);
uint64_t distinct_count(const struct distinct *distinct);
void distinct_free(struct distinct *distinct);

#endif
