// SPDX-License-Identifier: GPL-2.0
/* The schedule of thread samples, on a simulated clock. */
#include <math.h>

#include "threads/schedule.h"
#include "util/units.h"

#include "report_harness.h"

static struct schedule create_schedule(uint64_t period_ns, uint64_t seed)
{
	struct schedule schedule;

	schedule_init(&schedule, period_ns, 0);
	schedule.sampling = (struct ot_sampling){ .random_state = seed };
	schedule.next_sample_ns = ot_sampling_get_next_offset(&schedule.sampling, period_ns);
	return schedule;
}

/* Five jobs run in turn, each for a fifth of @cycle_ns. Returns the greatest error of a share. */
static double measure_share_error(uint64_t cycle_ns, unsigned int sample_count, uint64_t seed)
{
	struct schedule schedule = create_schedule(NS_PER_SECOND, seed);
	uint64_t weights_ns[5] = { 0 };
	double max_error = 0;

	for (unsigned int i = 0; i < sample_count; i++) {
		uint64_t now_ns = schedule.next_sample_ns + 5 * NS_PER_MS;

		weights_ns[now_ns % cycle_ns * 5 / cycle_ns] += schedule_advance(&schedule, now_ns);
	}
	assert_int_equal(schedule.covered_until_ns, sample_count * NS_PER_SECOND);
	array_for_each(weight_ns, weights_ns, ARRAY_SIZE(weights_ns))
		max_error = fmax(max_error, fabs((double)*weight_ns / 1e9 / sample_count - 0.2));
	return max_error;
}

TEST(no_cycle_length_aliases_with_the_samples)
{
	static const uint64_t cycles_ms[] = {
		10, 100, 250, 500, 618, 1000, 1618, 2000, 2618, 13000
	};

	array_for_each(cycle_ms, cycles_ms, ARRAY_SIZE(cycles_ms))
		assert_true(measure_share_error(*cycle_ms * NS_PER_MS, 130000, *cycle_ms) < 0.01);
}

TEST(half_a_minute_resolves_jobs_that_repeat_each_second)
{
	for (uint64_t seed = 0; seed < 1000; seed++)
		assert_true(measure_share_error(NS_PER_SECOND, 30, seed) < 0.11);
}

TEST(a_late_sample_covers_missed_periods_and_a_stall_is_a_gap)
{
	struct schedule schedule = create_schedule(NS_PER_SECOND, 1);

	assert_int_equal(schedule_advance(&schedule, 1100 * NS_PER_MS), NS_PER_SECOND);
	assert_int_equal(schedule_advance(&schedule, 3500 * NS_PER_MS), 3 * NS_PER_SECOND);
	assert_int_equal(schedule_advance(&schedule, 49500 * NS_PER_MS), NS_PER_SECOND);
	assert_int_equal(schedule.covered_until_ns, 50 * NS_PER_SECOND);
	assert_in_range(schedule.next_sample_ns, 50 * NS_PER_SECOND, 51 * NS_PER_SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_cycle_length_aliases_with_the_samples),
		cmocka_unit_test(half_a_minute_resolves_jobs_that_repeat_each_second),
		cmocka_unit_test(a_late_sample_covers_missed_periods_and_a_stall_is_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
