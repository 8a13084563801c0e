// SPDX-License-Identifier: GPL-2.0
#include "threads/schedule.h"

#include <sys/param.h>

#include "util/units.h"

#define MAX_PERIODS_PER_SAMPLE 5
#define MIN_SPACING_DIVISOR 256 /* of the period: at 1 Hz no two samples share a millisecond */

static void schedule_next_sample(struct schedule *schedule)
{
	schedule->next_sample_ns =
		schedule->covered_until_ns +
		ot_sampling_get_next_offset(&schedule->sampling, schedule->period_ns);
}

void schedule_init(struct schedule *schedule, uint64_t period_ns, uint64_t start_ns)
{
	*schedule = (struct schedule){ .period_ns = period_ns,
				       .covered_until_ns = start_ns,
				       .sampling.random_state = clock_ns(CLOCK_REALTIME) };
	schedule_next_sample(schedule);
}

uint64_t schedule_advance(struct schedule *schedule, uint64_t now_ns)
{
	uint64_t period_ns = schedule->period_ns;
	/* A sample that is late for its period keeps it, unless the whole next period is over. */
	uint64_t period_count = (now_ns - MIN(schedule->covered_until_ns, now_ns)) / period_ns;
	uint64_t weight_ns = (period_count > 1 ? period_count + 1 : 1) * period_ns;

	schedule->covered_until_ns += weight_ns;
	schedule_next_sample(schedule);
	schedule->next_sample_ns =
		MAX(schedule->next_sample_ns, now_ns + period_ns / MIN_SPACING_DIVISOR);
	if (weight_ns > NS_PER_SECOND && weight_ns > MAX_PERIODS_PER_SAMPLE * period_ns)
		return period_ns;
	return weight_ns;
}
