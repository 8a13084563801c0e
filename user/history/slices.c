// SPDX-License-Identifier: GPL-2.0
#include "history/slices.h"

#include <stdlib.h>
#include <sys/param.h>

#include "history/calendar.h"
#include "util/alloc.h"

#define MS_PER_DAY (1000LL * SECONDS_PER_DAY)

static int64_t get_offset_ms(int64_t time_ms)
{
	return 1000 * local_offset(time_ms / 1000);
}

/* Returns the first instant in (@from_ms, @to_ms] that has the UTC offset of @to_ms. */
static int64_t find_transition(int64_t from_ms, int64_t to_ms)
{
	int64_t offset_ms = get_offset_ms(to_ms);

	while (to_ms - from_ms > 1) {
		int64_t middle_ms = from_ms + (to_ms - from_ms) / 2;

		*(get_offset_ms(middle_ms) == offset_ms ? &to_ms : &from_ms) = middle_ms;
	}
	return to_ms;
}

/* Returns the first wall time after @wall_ms that is a whole number of steps from @origin_ms. */
static int64_t get_next_step(int64_t wall_ms, int64_t origin_ms, int64_t step_ms)
{
	return wall_ms + step_ms - ((wall_ms - origin_ms) % step_ms + step_ms) % step_ms;
}

static int64_t find_slice_end(int64_t start_ms, int64_t origin_ms, int64_t step_ms)
{
	int64_t old_offset_ms = get_offset_ms(start_ms);
	int64_t wall_end_ms = get_next_step(start_ms + old_offset_ms, origin_ms, step_ms);
	int64_t old_end_ms = wall_end_ms - old_offset_ms, new_offset_ms = get_offset_ms(old_end_ms);
	int64_t new_end_ms = wall_end_ms - new_offset_ms, transition_ms;

	if (new_offset_ms == old_offset_ms)
		return old_end_ms;
	transition_ms = find_transition(start_ms, old_end_ms);
	/* A repeated hour has slices of its own, unless the step is longer than it. */
	if (step_ms <= old_offset_ms - new_offset_ms)
		return get_next_step(transition_ms + new_offset_ms - 1, origin_ms, step_ms) -
		       new_offset_ms;
	/* If the clock skipped the end's wall time, the slice ends at the transition. */
	return MAX(new_end_ms, transition_ms);
}

struct slices slices_of(struct period period, int64_t step_ms)
{
	int64_t wall_ms = period.from_ms + get_offset_ms(period.from_ms), end_ms = period.from_ms;
	int64_t midnight_ms = wall_ms - (wall_ms + MS_PER_DAY) % MS_PER_DAY;
	struct slices slices = { .period = period,
				 .step_ms = step_ms ?: period.to_ms - period.from_ms };

	do {
		end_ms = step_ms ? find_slice_end(end_ms, midnight_ms, step_ms) : period.to_ms;
		*array_push(slices.ends_ms, slices.count) = MIN(end_ms, period.to_ms);
	} while (end_ms < period.to_ms);
	return slices;
}

static int64_t round_up_step(int64_t min_step_ms, int64_t unit_ms)
{
	static const int64_t round_seconds[] = { 1,   2,   5,	10,   15,   30,	  60,	 120,
						 300, 600, 900, 1800, 3600, 7200, 21600, 43200 };

	array_for_each(seconds, round_seconds, ARRAY_SIZE(round_seconds))
		if (1000 * *seconds >= min_step_ms && 1000 * *seconds % unit_ms == 0)
			return 1000 * *seconds;
	return roundup(min_step_ms, MS_PER_DAY);
}

struct slices slices_at_most(struct period period, int64_t most, int64_t unit_ms)
{
	int64_t step_ms = round_up_step(howmany(period.to_ms - period.from_ms, most), unit_ms);
	struct slices slices = slices_of(period, step_ms);

	/* A short day can add a slice. */
	while ((int64_t)slices.count > most + 1) {
		slices_free(&slices);
		slices = slices_of(period, round_up_step(slices.step_ms + 1, unit_ms));
	}
	return slices;
}

struct period slice_at(const struct slices *slices, size_t position)
{
	return (struct period){ position ? slices->ends_ms[position - 1] : slices->period.from_ms,
				slices->ends_ms[position] };
}

size_t slice_of(const struct slices *slices, int64_t time_ms)
{
	size_t low = 0, high = slices->count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (slices->ends_ms[middle] < time_ms)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void slices_free(struct slices *slices)
{
	free(slices->ends_ms);
	slices->ends_ms = NULL;
}
