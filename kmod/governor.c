// SPDX-License-Identifier: GPL-2.0
#include "governor.h"

#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "clock.h"
#include "compat/compat.h"
#include "deferred.h"
#include "site.h"
#include "sources/file.h"

#define TICK_JIFFIES (HZ / OT_TICKS_PER_WINDOW)
#define TICKS_PER_MINUTE (60 * OT_TICKS_PER_WINDOW)
#define LEAST_PERIOD 64
#define PERIOD_SPREAD_BITS 7
#define MAX_TRAP_NS (10 * NSEC_PER_MSEC)
#define NEVER_ACT 100

unsigned int ot_cpu_budget = 5;

/* Until oractl has measured them: slow servers' figures, so that the governor errs early. */
static u32 trap_ns[OT_TRAPS] __read_mostly = {
	[OT_TRAP_UPROBE] = 1000,    [OT_TRAP_UPROBE_NOP] = 1000, [OT_TRAP_UPROBE_STEPPED] = 2500,
	[OT_TRAP_URETPROBE] = 1000, [OT_TRAP_KPROBE] = 100,	 [OT_TRAP_KRETPROBE] = 100,
	[OT_TRAP_TRACEPOINT] = 30,
};
static unsigned long calibrated;

static struct ot_thread_account accounts[OT_THREAD_ACCOUNTS];
static u64 accused; /* a probe's id above, the thread that it slows below */

static struct delayed_work tick_work;
static struct ot_deferred attention;

/* Only the tick uses these. */
static unsigned int ticks;
static u64 tick_time[OT_TICKS_PER_WINDOW];
static struct ot_load loads[OT_MAX_PROBES];

static bool acts(void)
{
	return READ_ONCE(ot_cpu_budget) < NEVER_ACT;
}

/* Whoever names a process accepts slowing it; but not the others that its kprobes slow. */
static bool names_current(const struct ot_probe *probe)
{
	if (!probe->pid)
		return false;
	if (task_tgid(current) == probe->pid)
		return true;
	/* Hits are sampled during a reset too, which frees the records. */
	return smp_load_acquire(&probe->live) && this_cpu_ptr(probe->cpu)->thread->ready == current;
}

/* The period varies, or sites and threads that take turns would always be seen on the same turn. */
static void start_period(struct ot_meter *meter)
{
	meter->random = meter->random * 6364136223846793005ULL + 1442695040888963407ULL;
	meter->period = LEAST_PERIOD + (meter->random >> (64 - PERIOD_SPREAD_BITS));
	meter->countdown = meter->period;
}

void ot_meter_init(struct ot_meter *meter, unsigned int cpu)
{
	meter->random = cpu;
	start_period(meter);
}

void ot_governor_begin_sample(struct ot_meter *meter)
{
	meter->sample_start = ot_now();
}

void ot_governor_sample(struct ot_probe *probe, struct ot_meter *meter, enum ot_trap trap)
{
	u64 now = ot_now(), own_trap = READ_ONCE(trap_ns[trap]), cost;
	/* A hypervisor can stop us for milliseconds, so one slow sample does not count in full. */
	u64 sample = min(now - meter->sample_start, 2 * meter->handler_ns + own_trap);
	u32 blamed = 0;

	meter->handler_ns = (3 * meter->handler_ns + sample) / 4;
	cost = meter->period * (own_trap + meter->handler_ns);
	WRITE_ONCE(meter->cost_ns, meter->cost_ns + cost);
	if (trap <= OT_TRAP_URETPROBE)
		WRITE_ONCE(meter->uprobe_traps, meter->uprobe_traps + meter->period);
	start_period(meter);
	if (acts() && current->pid && !names_current(probe))
		blamed = ot_budget_charge(accounts, current->pid, probe->spec.id, cost, now);
	if (blamed) {
		WRITE_ONCE(accused, (u64)blamed << 32 | current->pid);
		ot_governor_kick();
	}
}

struct ot_load ot_governor_load(struct ot_probe *probe)
{
	struct ot_load load = { .probe = probe->spec.id };
	unsigned int number;

	for_each_possible_cpu(number) {
		const struct ot_meter *meter = &per_cpu_ptr(probe->cpu, number)->meter;

		load.cost_ns += READ_ONCE(meter->cost_ns) +
				READ_ONCE(meter->passed) * trap_ns[OT_TRAP_TRACEPOINT];
		load.uprobe_traps += READ_ONCE(meter->uprobe_traps);
	}
	return load;
}

static struct ot_limits get_limits(u64 window_ns)
{
	return (struct ot_limits){
		.window_ns = window_ns,
		.cpus = num_online_cpus(),
		.host_percent = READ_ONCE(ot_cpu_budget),
		.uprobe_traps_per_second = OT_UPROBE_TRAPS_PER_SECOND,
	};
}

/* What @probe may take while it is throttled, beside the recent load of the others. */
static struct ot_allowance get_allowance(const struct ot_probe *probe)
{
	const struct ot_limits limits = get_limits(OT_BUDGET_WINDOW_NS);
	struct ot_load unthrottled = { 0 };
	unsigned int throttled_count = 0;

	ot_for_each_probe(other) {
		if (other == probe || READ_ONCE(other->throttle.is_active)) {
			throttled_count++;
		} else {
			unthrottled.cost_ns += READ_ONCE(other->history.recent.cost_ns);
			unthrottled.uprobe_traps += READ_ONCE(other->history.recent.uprobe_traps);
		}
	}
	return ot_budget_get_allowance(&limits, &unthrottled, throttled_count);
}

static void throttle_probe(struct ot_probe *probe, bool exceeds_thread_share, const char *reason)
{
	struct ot_allowance allowance = get_allowance(probe);

	allowance.exceeds_thread_share = exceeds_thread_share;
	if (!(probe->spec.flags & OT_PROBE_UNGOVERNED))
		ot_throttle_pause(probe, &allowance, reason);
}

static void throttle_for_verdict(const struct ot_verdict *verdict, const struct ot_limits *limits)
{
	struct ot_probe *probe = ot_probe_get(verdict->dearest->probe);
	char reason[OT_MESSAGE_SIZE];

	if (!probe)
		return;
	if (verdict->excess == OT_EXCESS_HOST)
		snprintf(
			reason, sizeof(reason),
			"probes took %llu.%llu%% of the host, above cpu_budget=%u, and this one the most",
			verdict->host_permille / 10, verdict->host_permille % 10,
			limits->host_percent);
	else
		snprintf(
			reason, sizeof(reason),
			"uprobes fired %llu times a second, above the %u that this kernel's locks bear, and this one the most",
			verdict->uprobe_traps_per_second, OT_UPROBE_TRAPS_PER_SECOND);
	throttle_probe(probe, false, reason);
	ot_probe_put(probe);
}

/* @tid is in the initial pid namespace. */
static void throttle_for_thread(u32 probe_id, pid_t tid)
{
	struct ot_probe *probe = ot_probe_get(probe_id);
	char reason[OT_MESSAGE_SIZE];

	if (!probe)
		return;
	rcu_read_lock();
	tid = pid_nr_ns(find_pid_ns(tid, &init_pid_ns), probe->pid_namespace);
	rcu_read_unlock();
	snprintf(reason, sizeof(reason),
		 "probes took more than %d%% of thread %d, and this one the most",
		 OT_THREAD_SHARE_PERCENT, tid);
	throttle_probe(probe, true, reason);
	ot_probe_put(probe);
}

/* Gives how many probes are running, with what each took in the last window in loads[]. */
static unsigned int measure(unsigned int turn)
{
	unsigned int count = 0;

	ot_for_each_probe(probe) {
		struct ot_load total = ot_governor_load(probe), *past = probe->history.total;
		bool running = !READ_ONCE(probe->paused) && !READ_ONCE(probe->stopped) &&
			       !(probe->spec.flags & OT_PROBE_UNGOVERNED);
		struct ot_load recent = { .probe = total.probe };

		if (running && count < OT_MAX_PROBES) {
			recent.cost_ns = total.cost_ns - past[turn].cost_ns;
			recent.uprobe_traps = total.uprobe_traps - past[turn].uprobe_traps;
			loads[count++] = recent;
		}
		WRITE_ONCE(probe->history.recent.cost_ns, recent.cost_ns);
		WRITE_ONCE(probe->history.recent.uprobe_traps, recent.uprobe_traps);
		/* A probe that is resumed starts with a clean record. */
		for (unsigned int i = 0; i < OT_TICKS_PER_WINDOW; i++)
			if (i == turn || !running)
				past[i] = total;
	}
	return count;
}

static void judge(unsigned int count, u64 window_ns)
{
	const struct ot_limits limits = get_limits(window_ns);

	while (count && acts()) {
		struct ot_verdict verdict = ot_budget_judge(loads, count, &limits);

		if (verdict.excess == OT_EXCESS_NONE)
			return;
		throttle_for_verdict(&verdict, &limits);
		*verdict.dearest = loads[--count];
	}
}

static void look_after(struct ot_probe *probe, bool expire_caches)
{
	/* One that is being armed or deleted can hold its lock for minutes; the others need us. */
	if (!READ_ONCE(probe->live))
		return;
	mutex_lock(&probe->lock);
	if (probe->live) {
		ot_throttle_tick(probe);
		ot_files_retire_changed(probe);
		/* If arming fails, the next tick tries again, and the hits count as unpaired. */
		if (READ_ONCE(probe->store.wake))
			ot_sites_arm(probe);
		if (expire_caches && probe->slots[OT_SLOTS_THREADS])
			ot_slots_visit(probe->slots[OT_SLOTS_THREADS], ot_thread_expire_cache);
	}
	mutex_unlock(&probe->lock);
}

static void tick(struct work_struct *work)
{
	unsigned int turn = ++ticks % OT_TICKS_PER_WINDOW;
	u64 now = ktime_get_ns(), window_ns;
	bool any = false;

	/* Ticks can come late, so the first windows are measured too. */
	if (!tick_time[turn])
		memset64(tick_time, now - jiffies_to_nsecs(TICK_JIFFIES), ARRAY_SIZE(tick_time));
	window_ns = now - tick_time[turn];
	tick_time[turn] = now;
	ot_clock_check();
	judge(measure(turn), window_ns);
	ot_for_each_probe(probe) {
		look_after(probe, ticks % TICKS_PER_MINUTE == 0);
		any = true;
	}
	if (any)
		ot_governor_start();
	else
		memset(tick_time, 0, sizeof(tick_time));
}

static void attend(struct work_struct *work)
{
	u64 accusation = xchg(&accused, 0);

	if (accusation && acts())
		throttle_for_thread(accusation >> 32, (u32)accusation);
	ot_for_each_probe(probe)
		if (READ_ONCE(probe->store.wake))
			look_after(probe, false);
}

void ot_governor_kick(void)
{
	ot_defer(&attention);
}

void ot_governor_start(void)
{
	queue_delayed_work(ot_workqueue, &tick_work, TICK_JIFFIES);
}

int ot_governor_calibrate(const struct ot_calibration *calibration)
{
	/* Tracepoints' cost is fixed: totals that were counted with it must not shrink. */
	if (calibration->trap >= OT_TRAP_TRACEPOINT || !calibration->ns ||
	    calibration->ns > MAX_TRAP_NS)
		return -EINVAL;
	WRITE_ONCE(trap_ns[calibration->trap], calibration->ns);
	set_bit(calibration->trap, &calibrated);
	return 0;
}

void ot_governor_describe(struct ot_module_info *info)
{
	info->cpu_budget = READ_ONCE(ot_cpu_budget);
	info->calibrated = READ_ONCE(calibrated);
	memcpy(info->trap_ns, trap_ns, sizeof(trap_ns));
}

void ot_governor_init(void)
{
	INIT_DELAYED_WORK(&tick_work, tick);
	ot_deferred_init(&attention, attend);
}

/* No probe is left to kick it, and cancelling copes with a tick that queues itself. */
void ot_governor_exit(void)
{
	ot_deferred_cancel(&attention);
	cancel_delayed_work_sync(&tick_work);
}
