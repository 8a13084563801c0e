// SPDX-License-Identifier: GPL-2.0
#include "core/budget.h"

static void claim(struct ot_majority *majority, u32 claimant, u64 weight)
{
	u64 lead = READ_ONCE(majority->lead);

	if (READ_ONCE(majority->holder) == claimant) {
		lead += weight;
	} else if (lead >= weight) {
		lead -= weight;
	} else {
		WRITE_ONCE(majority->holder, claimant);
		lead = weight - lead;
	}
	WRITE_ONCE(majority->lead, lead);
}

/* Threads that share an account take from each other's lead, so none is blamed for another. */
u32 ot_budget_charge(struct ot_thread_account *accounts, u32 tid, u32 probe, u64 cost_ns, u64 now)
{
	struct ot_thread_account *account = &accounts[tid % OT_THREAD_ACCOUNTS];

	if (now - READ_ONCE(account->since) >= OT_BUDGET_WINDOW_NS) {
		WRITE_ONCE(account->since, now);
		WRITE_ONCE(account->thread.lead, 0);
		WRITE_ONCE(account->probe.lead, 0);
	}
	claim(&account->thread, tid, cost_ns);
	claim(&account->probe, probe, cost_ns);
	if (READ_ONCE(account->thread.lead) <= OT_BUDGET_WINDOW_NS / 100 * OT_THREAD_SHARE_PERCENT)
		return 0;
	WRITE_ONCE(account->since, now - OT_BUDGET_WINDOW_NS);
	return READ_ONCE(account->probe.holder);
}

struct ot_verdict ot_budget_judge(struct ot_load *loads, unsigned int count,
				  const struct ot_limits *limits)
{
	/* A burst in a young probe's first moments is measured against a whole window. */
	u64 window_us = max_t(u64, limits->window_ns, OT_BUDGET_WINDOW_NS) / 1000;
	struct ot_load *dearest = loads, *busiest = loads;
	struct ot_verdict verdict = { .excess = OT_EXCESS_NONE };
	u64 cost_ns = 0, traps = 0;

	for (struct ot_load *load = loads; load < loads + count; load++) {
		cost_ns += load->cost_ns;
		traps += load->uprobe_traps;
		if (load->cost_ns > dearest->cost_ns)
			dearest = load;
		if (load->uprobe_traps > busiest->uprobe_traps)
			busiest = load;
	}
	verdict.host_permille = cost_ns / (window_us * limits->cpus);
	verdict.uprobe_traps_per_second = traps * 1000000 / window_us;
	if (cost_ns > window_us * limits->cpus * limits->host_percent * 10) {
		verdict.excess = OT_EXCESS_HOST;
		verdict.dearest = dearest;
	} else if (verdict.uprobe_traps_per_second > limits->uprobe_traps_per_second) {
		verdict.excess = OT_EXCESS_RATE;
		verdict.dearest = busiest;
	}
	return verdict;
}

/* A sixteenth of the limit is the minimum, so that a throttled probe always runs again. */
static u64 divide_remainder(u64 limit, u64 used, unsigned int count)
{
	u64 remainder = max_t(u64, limit - min_t(u64, used, limit), limit / 16);

	return max_t(u64, remainder / max_t(unsigned int, count, 1), 1);
}

struct ot_allowance ot_budget_get_allowance(const struct ot_limits *limits,
					    const struct ot_load *unthrottled,
					    unsigned int throttled_count)
{
	u64 host_ns = OT_BUDGET_WINDOW_NS / 100 * limits->host_percent * limits->cpus;

	return (struct ot_allowance){
		.cost_ns_per_second =
			divide_remainder(host_ns, unthrottled->cost_ns, throttled_count),
		.uprobe_traps_per_second =
			divide_remainder(limits->uprobe_traps_per_second, unthrottled->uprobe_traps,
					 throttled_count),
	};
}

/* The time over which @amount averages @per_second, rounded up to a microsecond. */
static u64 get_averaging_ns(u64 amount, u64 per_second)
{
	const u64 max_amount = U64_MAX / 1000000;
	u64 us = min_t(u64, amount, max_amount) * 1000000 / per_second;

	return (min_t(u64, us, 2 * OT_MAX_PAUSE_NS / 1000) + 1) * 1000;
}

u64 ot_budget_get_arming_pause_ns(u64 arming_ns)
{
	return min_t(u64, arming_ns / OT_ARMING_SHARE_PERCENT * (100 - OT_ARMING_SHARE_PERCENT),
		     OT_MAX_PAUSE_NS);
}

u64 ot_budget_get_pause_ns(const struct ot_cycle *cycle, const struct ot_allowance *allowance)
{
	u64 period_ns = max_t(
		u64,
		get_averaging_ns(cycle->cost_ns + cycle->arming_ns, allowance->cost_ns_per_second),
		get_averaging_ns(cycle->uprobe_traps, allowance->uprobe_traps_per_second));
	u64 pause_ns = ot_budget_get_arming_pause_ns(cycle->arming_ns);

	/* The thread has used its share of one window, in as little time as that share. */
	if (allowance->exceeds_thread_share)
		pause_ns += OT_BUDGET_WINDOW_NS / 100 * (100 - OT_THREAD_SHARE_PERCENT);
	if (period_ns > cycle->elapsed_ns)
		pause_ns = max_t(u64, pause_ns, period_ns - cycle->elapsed_ns);
	return min_t(u64, max_t(u64, pause_ns, OT_MIN_PAUSE_NS), OT_MAX_PAUSE_NS);
}
