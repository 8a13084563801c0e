/* SPDX-License-Identifier: GPL-2.0 */
/* A period cut at round times of the local clock, so its first and last slice may be short. */
#ifndef ORACTL_HISTORY_SLICES_H
#define ORACTL_HISTORY_SLICES_H

#include "store/archive.h"

struct slices {
	struct period period;
	int64_t step_ms; /* on the local clock, so a day may have 23 or 25 hours */
	int64_t *ends_ms;
	size_t count;
};

/* A step of 0 gives one slice. */
struct slices slices_of(struct period period, int64_t step_ms);

/* At most @most + 1, by a round step that is a multiple of the unit, which is 1 or 15 seconds. */
struct slices slices_at_most(struct period period, int64_t most, int64_t unit_ms);

struct period slice_at(const struct slices *slices, size_t position);

/* For a time that is inside the period. */
size_t slice_of(const struct slices *slices, int64_t time_ms);

void slices_free(struct slices *slices);
#define __slices __attribute__((cleanup(slices_free)))

#endif
