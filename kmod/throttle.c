// SPDX-License-Identifier: GPL-2.0
#include "throttle.h"

#include <linux/random.h>

#include "clock.h"
#include "deferred.h"
#include "probe.h"

#define RETRY_NS OT_BUDGET_WINDOW_NS /* after arming failed */
#define JITTER_DIVISOR 4

static struct ot_load_snapshot take_snapshot(struct ot_probe *probe)
{
	return (struct ot_load_snapshot){ ot_now(), ot_governor_load(probe) };
}

/* The jitter keeps the duty cycle from locking onto periodic work. */
static void schedule_resume(struct ot_throttle *throttle, u64 pause_ns)
{
	pause_ns += get_random_u64() % (pause_ns / JITTER_DIVISOR + 1);
	mod_delayed_work(ot_workqueue, &throttle->resume_work, nsecs_to_jiffies(pause_ns));
}

void ot_throttle_pause(struct ot_probe *probe, const struct ot_allowance *allowance,
		       const char *reason)
{
	struct ot_throttle *throttle = &probe->throttle;
	const struct ot_load_snapshot *start = &throttle->cycle_start;
	struct ot_load_snapshot end;
	struct ot_cycle cycle;
	u64 disarm_start;

	mutex_lock(&probe->lock);
	if (probe->paused || probe->stopped || probe->deleted) {
		mutex_unlock(&probe->lock);
		return;
	}
	snprintf(throttle->reason, sizeof(throttle->reason), "%s", reason);
	if (!throttle->is_active) {
		WRITE_ONCE(throttle->is_active, true);
		pr_notice_ratelimited("oratrace: throttled %s: %s\n", probe->spec.name, reason);
		ot_notice_throttled(probe, reason);
	}
	disarm_start = ot_now();
	ot_probe_pause(probe);
	/* Breakpoints trap until they are removed, and those hits belong to this cycle. */
	end = take_snapshot(probe);
	cycle = (struct ot_cycle){
		.elapsed_ns = end.time - start->time,
		.cost_ns = end.load.cost_ns - start->load.cost_ns,
		.uprobe_traps = end.load.uprobe_traps - start->load.uprobe_traps,
		.arming_ns = throttle->arm_ns + end.time - disarm_start,
	};
	schedule_resume(throttle, ot_budget_get_pause_ns(&cycle, allowance));
	mutex_unlock(&probe->lock);
}

/* Needs the probe's lock. If arming fails, the probe stays paused and the timer tries again. */
static int start_cycle(struct ot_probe *probe)
{
	struct ot_throttle *throttle = &probe->throttle;
	int error;

	throttle->cycle_start = throttle->next_cycle_start = take_snapshot(probe);
	error = ot_probe_resume(probe);
	throttle->resumed_at = ot_now();
	throttle->arm_ns = throttle->resumed_at - throttle->cycle_start.time;
	if (error)
		schedule_resume(throttle, max_t(u64, RETRY_NS,
						ot_budget_get_arming_pause_ns(throttle->arm_ns)));
	return error;
}

static void resume_on_timeout(struct work_struct *work)
{
	struct ot_probe *probe = container_of(work, struct ot_probe, throttle.resume_work.work);

	mutex_lock(&probe->lock);
	if (probe->paused && !probe->stopped && !probe->deleted && !probe->concluded)
		start_cycle(probe);
	mutex_unlock(&probe->lock);
}

static void release_throttle(struct ot_probe *probe)
{
	WRITE_ONCE(probe->throttle.is_active, false);
	pr_notice_ratelimited("oratrace: %s is no longer throttled\n", probe->spec.name);
	ot_notice_deed(probe, OT_NOTICE_RESUMED);
}

int ot_throttle_resume(struct ot_probe *probe)
{
	int error = 0;

	mutex_lock(&probe->lock);
	if (probe->deleted || probe->stopped)
		error = probe->deleted ? -ENOENT : -EINVAL;
	else if (probe->paused)
		error = start_cycle(probe);
	if (!error && probe->throttle.is_active)
		release_throttle(probe);
	mutex_unlock(&probe->lock);
	return error;
}

/* A cycle reaches back two windows at most, so an idle period does not pay for a later burst. */
void ot_throttle_tick(struct ot_probe *probe)
{
	struct ot_throttle *throttle = &probe->throttle;
	u64 now = ot_now();

	if (now - throttle->next_cycle_start.time >= OT_BUDGET_WINDOW_NS) {
		throttle->cycle_start = throttle->next_cycle_start;
		throttle->next_cycle_start = take_snapshot(probe);
	}
	if (throttle->is_active && now - throttle->resumed_at >= OT_THROTTLE_RELEASE_NS)
		release_throttle(probe);
}

void ot_throttle_init(struct ot_throttle *throttle)
{
	throttle->cycle_start.time = throttle->next_cycle_start.time = ot_now();
	INIT_DELAYED_WORK(&throttle->resume_work, resume_on_timeout);
}

/*
 * The work is queued only under the probe's lock while the probe is not deleted, so nothing queues
 * it after this. It holds no reference: the caller's reference outlasts the wait.
 */
void ot_throttle_cancel(struct ot_probe *probe)
{
	cancel_delayed_work_sync(&probe->throttle.resume_work);
}
