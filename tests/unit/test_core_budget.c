// SPDX-License-Identifier: GPL-2.0
/* The governor's arithmetic. */
#include "core_test.h"

#define MS 1000000ULL
#define SECOND (1000 * MS)
#define THREAD 4711

static struct ot_thread_account accounts[OT_THREAD_ACCOUNTS];

struct share {
	u32 tid, probe, percent;
};

/* Charges in random order for five seconds. Gives the first probe that is blamed, and when. */
static u32 first_blamed(const struct share *shares, unsigned int count, u64 *after)
{
	u64 start = 77 * SECOND + random_below(SECOND);

	memset(accounts, 0, sizeof(accounts));
	for (*after = 0; *after < 5 * SECOND; *after += MS) {
		unsigned int first = random_below(count);

		for (unsigned int i = 0; i < count; i++) {
			const struct share *share = &shares[(first + i) % count];
			u32 blamed = ot_budget_charge(accounts, share->tid, share->probe,
						      MS * share->percent / 100, start + *after);

			if (blamed)
				return blamed;
		}
	}
	return 0;
}

static void a_thread_may_lose_a_quarter_and_no_more(void **state)
{
	u64 after;

	(void)state;
	for (u32 percent = 1; percent <= 100; percent++) {
		u32 blamed = first_blamed(&(struct share){ THREAD, 3, percent }, 1, &after);

		assert_int_equal(blamed, percent > 25 ? 3 : 0);
		assert_true(!blamed || after < SECOND);
	}
}

static void probes_add_up_in_a_thread_and_the_dearest_is_blamed(void **state)
{
	const struct share shares[] = { { THREAD, 1, 4 }, { THREAD, 2, 18 }, { THREAD, 3, 6 } };
	u64 after;

	(void)state;
	for (unsigned int round = 0; round < 20; round++)
		assert_int_equal(first_blamed(shares, 3, &after), 2);
}

static void threads_do_not_add_up_even_in_one_account(void **state)
{
	const struct share shares[] = { { THREAD, 1, 24 },
					{ THREAD + 1, 1, 24 },
					{ THREAD + OT_THREAD_ACCOUNTS, 1, 24 } };
	u64 after;

	(void)state;
	assert_int_equal(first_blamed(shares, 3, &after), 0);
}

static void check_verdict(struct ot_load *loads, unsigned int count, const struct ot_limits *limits,
			  unsigned int *seen)
{
	struct ot_verdict verdict = ot_budget_judge(loads, count, limits);
	double seconds = limits->window_ns > SECOND ? (double)limits->window_ns / SECOND : 1;
	double percent = 0, rate = 0;

	for (unsigned int i = 0; i < count; i++) {
		percent += 100.0 * loads[i].cost_ns / SECOND / seconds / limits->cpus;
		rate += loads[i].uprobe_traps / seconds;
		if (verdict.excess == OT_EXCESS_HOST)
			assert_true(verdict.dearest->cost_ns >= loads[i].cost_ns);
		if (verdict.excess == OT_EXCESS_RATE)
			assert_true(verdict.dearest->uprobe_traps >= loads[i].uprobe_traps);
	}
	assert_int_equal(verdict.host_permille, (u64)(10 * percent));
	if (percent > limits->host_percent)
		assert_int_equal(verdict.excess, OT_EXCESS_HOST);
	else if (rate > limits->uprobe_traps_per_second)
		assert_int_equal(verdict.excess, OT_EXCESS_RATE);
	else
		assert_int_equal(verdict.excess, OT_EXCESS_NONE);
	seen[verdict.excess]++;
}

static void verdicts_agree_with_floating_point(void **state)
{
	unsigned int seen[OT_EXCESS_RATE + 1] = { 0 };
	struct ot_load loads[8];

	(void)state;
	for (unsigned int round = 0; round < 5000; round++) {
		const struct ot_limits limits = { .window_ns = random_below(4000) * MS,
						  .cpus = 1 << random_below(13),
						  .host_percent = 1 + random_below(99),
						  .uprobe_traps_per_second = 2000000 };
		unsigned int count = 1 + random_below(ARRAY_SIZE(loads));

		for (unsigned int i = 0; i < count; i++)
			loads[i] = (struct ot_load){ i + 1, random_below(limits.cpus * SECOND / 3),
						     random_below(2000000) };
		check_verdict(loads, count, &limits, seen);
	}
	for (unsigned int excess = 0; excess < ARRAY_SIZE(seen); excess++)
		assert_true(seen[excess] > 200);
}

static void average_load_fits_the_allowance_with_no_needless_pause(void **state)
{
	unsigned int tight_count = 0;

	(void)state;
	for (unsigned int round = 0; round < 5000; round++) {
		const struct ot_allowance allowance = { 50 * MS << random_below(10),
							100000 + random_below(2000000), false };
		const struct ot_cycle cycle = {
			.elapsed_ns = MS + random_below(2 * SECOND),
			.cost_ns = random_below(20 * allowance.cost_ns_per_second),
			.uprobe_traps = random_below(5000000),
			.arming_ns = random_below(SECOND),
		};
		u64 pause_ns = ot_budget_get_pause_ns(&cycle, &allowance);
		double seconds = (double)(cycle.elapsed_ns + pause_ns) / SECOND;
		double cost =
			(cycle.cost_ns + cycle.arming_ns) / seconds / allowance.cost_ns_per_second;
		double traps = cycle.uprobe_traps / seconds / allowance.uprobe_traps_per_second;
		double arming = 10.0 * cycle.arming_ns / (cycle.arming_ns + pause_ns);

		assert_true(cost <= 1 && traps <= 1 && arming < 1.00001);
		if (pause_ns == OT_MIN_PAUSE_NS)
			continue;
		assert_true(cost > 0.999 || traps > 0.999 || arming > 0.999);
		tight_count++;
	}
	assert_true(tight_count > 4000);
}

static void a_thread_loses_a_quarter_over_a_whole_cycle(void **state)
{
	const struct ot_allowance allowance = { 64 * SECOND, 50000000, true };
	const struct ot_cycle cycle = { .elapsed_ns = 250 * MS, .cost_ns = 250 * MS };

	(void)state;
	assert_int_equal(ot_budget_get_pause_ns(&cycle, &allowance), 750 * MS);
}

static void throttled_probes_share_what_the_others_leave(void **state)
{
	const struct ot_limits limits = { SECOND, 16, 5, 2000000 };
	struct ot_allowance allowance =
		ot_budget_get_allowance(&limits, &(struct ot_load){ 0, 200 * MS, 500000 }, 3);

	(void)state;
	assert_int_equal(allowance.cost_ns_per_second, 200 * MS);
	assert_int_equal(allowance.uprobe_traps_per_second, 500000);
	allowance = ot_budget_get_allowance(&limits, &(struct ot_load){ 0, 9 * SECOND, 0 }, 1);
	assert_int_equal(allowance.cost_ns_per_second, 50 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_may_lose_a_quarter_and_no_more),
		cmocka_unit_test(probes_add_up_in_a_thread_and_the_dearest_is_blamed),
		cmocka_unit_test(threads_do_not_add_up_even_in_one_account),
		cmocka_unit_test(verdicts_agree_with_floating_point),
		cmocka_unit_test(average_load_fits_the_allowance_with_no_needless_pause),
		cmocka_unit_test(a_thread_loses_a_quarter_over_a_whole_cycle),
		cmocka_unit_test(throttled_probes_share_what_the_others_leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
