/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The duty cycle of a probe that exceeded a limit. The governor pauses it, and a timer resumes it
 * once its average cost is within the budget again. It leaves the throttled state by itself when it
 * has run for OT_THROTTLE_RELEASE_NS with no further pause.
 */
#ifndef OT_THROTTLE_H
#define OT_THROTTLE_H

#include <linux/workqueue.h>

#include "core/budget.h"

#define OT_THROTTLE_RELEASE_NS (3 * OT_BUDGET_WINDOW_NS)

struct ot_probe;

/* A probe's total load at one time. */
struct ot_load_snapshot {
	u64 time;
	struct ot_load load;
};

/* Protected by the probe's lock. */
struct ot_throttle {
	bool is_active;
	struct ot_load_snapshot cycle_start; /* the load since then decides the next pause */
	struct ot_load_snapshot next_cycle_start;
	u64 arm_ns; /* the duration of the last resume */
	u64 resumed_at;
	struct delayed_work resume_work;
	char reason[OT_MESSAGE_SIZE];
};

void ot_throttle_init(struct ot_throttle *throttle);

/* Pauses @probe until its average load fits @allowance. Takes the probe's lock. */
void ot_throttle_pause(struct ot_probe *probe, const struct ot_allowance *allowance,
		       const char *reason);

/* OT_IOC_RESUME: ends the current pause and the throttled state at once. Takes the lock. */
int ot_throttle_resume(struct ot_probe *probe);

/* Called on each governor tick while @probe is live, with its lock held. */
void ot_throttle_tick(struct ot_probe *probe);

/* Waits for the resume timer. @probe must be marked deleted, and its lock must not be held. */
void ot_throttle_cancel(struct ot_probe *probe);

#endif
