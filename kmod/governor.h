/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the probes that cost too much, for throttle.h. About one hit in 128 is timed, and stands
 * for those before it; the calibrated cost of its trap is added.
 * The other hits pay for one decrement.
 */
#ifndef OT_GOVERNOR_H
#define OT_GOVERNOR_H

#include "core/budget.h"

#define OT_TICKS_PER_WINDOW 4

struct ot_probe;

/* One probe's cost on one CPU. */
struct ot_meter {
	u32 countdown, period;
	u64 passed; /* events that reached a tracepoint of ours but were not for us */
	u64 sample_start;
	u64 random;
	u64 handler_ns; /* smoothed */
	u64 cost_ns, uprobe_traps;
};

/* A probe's totals at the last ticks. */
struct ot_history {
	struct ot_load total[OT_TICKS_PER_WINDOW];
	struct ot_load recent; /* in the last window; 0 while it is not running */
};

extern unsigned int ot_cpu_budget;

void ot_meter_init(struct ot_meter *meter, unsigned int cpu);

/* At the start and the end of the hit that takes the countdown to zero. */
void ot_governor_begin_sample(struct ot_meter *meter);
void ot_governor_sample(struct ot_probe *probe, struct ot_meter *meter, enum ot_trap trap);

/* Since the probe was created. */
struct ot_load ot_governor_load(struct ot_probe *probe);

int ot_governor_calibrate(const struct ot_calibration *calibration);
void ot_governor_describe(struct ot_module_info *info);

/* It ticks for as long as there are probes. */
void ot_governor_start(void);

void ot_governor_init(void);
void ot_governor_exit(void);

#endif
