/* SPDX-License-Identifier: GPL-2.0 */
/* The governor's arithmetic: who is over which limit, and which probe is to blame. */
#ifndef OT_CORE_BUDGET_H
#define OT_CORE_BUDGET_H

#include "core/platform.h"

#define OT_BUDGET_WINDOW_NS 1000000000ULL
#define OT_THREAD_SHARE_PERCENT 25
#define OT_THREAD_ACCOUNTS 4096
#define OT_ARMING_SHARE_PERCENT 10 /* of wall time, since arming a uprobe blocks every fork */
#define OT_MIN_PAUSE_NS (OT_BUDGET_WINDOW_NS / 4)
#define OT_MAX_PAUSE_NS (600 * OT_BUDGET_WINDOW_NS)

/* Of all who have claimed it, holds the one with most of the weight, if there is one. */
struct ot_majority {
	u32 holder;
	u64 lead;
};

/* CPUs update an account without a lock: a lost update only delays throttling by one sample. */
struct ot_thread_account {
	u64 since;
	struct ot_majority thread, probe;
};

/*
 * Charges a thread for a probe. Gives the probe to throttle if the thread is over its share, or 0.
 */
u32 ot_budget_charge(struct ot_thread_account *accounts, u32 tid, u32 probe, u64 cost_ns, u64 now);

/* What one probe took during a window. */
struct ot_load {
	u32 probe;
	u64 cost_ns;
	u64 uprobe_traps;
};

struct ot_limits {
	u64 window_ns;
	u32 cpus;
	u32 host_percent;
	u64 uprobe_traps_per_second;
};

enum ot_excess {
	OT_EXCESS_NONE,
	OT_EXCESS_HOST,
	OT_EXCESS_RATE
};

struct ot_verdict {
	enum ot_excess excess;
	struct ot_load *dearest;
	u64 host_permille; /* of all the loads */
	u64 uprobe_traps_per_second;
};

struct ot_verdict ot_budget_judge(struct ot_load *loads, unsigned int count,
				  const struct ot_limits *limits);

/* The average load that one throttled probe may cause. */
struct ot_allowance {
	u64 cost_ns_per_second;
	u64 uprobe_traps_per_second;
	bool exceeds_thread_share;
};

/*
 * Divides what the unthrottled probes leave of @limits among @throttled_count probes. @unthrottled
 * is their load per second.
 */
struct ot_allowance ot_budget_get_allowance(const struct ot_limits *limits,
					    const struct ot_load *unthrottled,
					    unsigned int throttled_count);

/* What a probe took from being armed until it was disarmed. */
struct ot_cycle {
	u64 elapsed_ns;
	u64 cost_ns;
	u64 uprobe_traps;
	u64 arming_ns; /* wall time of arming and disarming, which counts as CPU time too */
};

/* The pause that keeps @arming_ns within OT_ARMING_SHARE_PERCENT of wall time. */
u64 ot_budget_get_arming_pause_ns(u64 arming_ns);

/* The pause after which the average load of @cycle is within @allowance. */
u64 ot_budget_get_pause_ns(const struct ot_cycle *cycle, const struct ot_allowance *allowance);

#endif
