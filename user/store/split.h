/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: divides a reading that spans several periods, as after a stall, in proportion
 * to time. The parts add up exactly to the reading.
 */
#ifndef ORACTL_STORE_SPLIT_H
#define ORACTL_STORE_SPLIT_H

#include "store/archive.h"
#include "store/store.h"

struct split {
	struct period whole, part;
};

struct split split_begin(uint64_t end_ns, uint64_t elapsed_ns);

/* Advances .part, and returns false if it was the last. */
bool split_advance(struct split *split);

static inline bool split_is_whole(const struct split *split)
{
	return split->part.from_ms == split->whole.from_ms &&
	       split->part.to_ms == split->whole.to_ms;
}

/* Returns the part's share of @total. @seed varies the rounding, so rare events do not cluster. */
uint64_t split_get_share(const struct split *split, uint64_t total, uint64_t seed);

/* Appends the part's share of @probe, with all its texts, to @report. */
void split_add_probe(const struct split *split, const struct report_probe *probe,
		     struct report *report);

#endif
