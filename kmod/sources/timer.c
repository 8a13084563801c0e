// SPDX-License-Identifier: GPL-2.0
/*
 * Samples of whatever each CPU is running. A hardware counter interrupts by NMI, and so sees into
 * code that runs with interrupts off. It counts cycles at the nominal frequency, so that a sample
 * stands for the same time whatever the CPU's speed. Without one, a high-resolution timer serves.
 * Samples come at the varying offsets of oratrace/sampling.h, so they do not alias with periodic
 * work.
 */
#include "sources/timer.h"

#include <linux/cpuhotplug.h>
#include <linux/perf_event.h>
#include <linux/random.h>

#include "deferred.h"
#include "hit.h"
#include "oratrace/sampling.h"

/* In the unit of the CPU's event: cycles or nanoseconds. */
struct cpu_schedule {
	struct ot_sampling sampling;
	u64 period;
	u64 offset; /* of the last sample within its period */
};

struct timer_site {
	struct ot_site site;
	struct hlist_node hotplug;
	struct work_struct renewal;
	int error; /* of the last renewal */
	struct cpu_schedule __percpu *schedule; /* while it is armed */
	struct cpumask arrived; /* CPUs that need a new event */
	struct perf_event *event[NR_CPUS]; /* the renewal's, until it is cancelled */
};

static enum cpuhp_state hotplug_state;

/*
 * perf reloads the timer from hw.sample_period after this handler, and a hardware counter before
 * it. The counter thus gets the same intervals one sample later.
 */
static void schedule_next_sample(struct perf_event *event, const struct ot_site *site)
{
	struct cpu_schedule *schedule =
		this_cpu_ptr(container_of(site, struct timer_site, site)->schedule);
	u64 offset = ot_sampling_get_next_offset(&schedule->sampling, schedule->period);

	event->hw.sample_period = schedule->period - schedule->offset + offset;
	schedule->offset = offset;
}

static void on_sample(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct ot_site *site = event->overflow_handler_context;
	struct ot_hit hit;

	schedule_next_sample(event, site);
	if (is_idle_task(current) || READ_ONCE(site->probe->concluded))
		return;
	if (ot_hit_begin(&hit, site, false)) {
		ot_hit_regs(hit.cpu, regs);
		if (ot_hit_wanted(hit.cpu, site))
			ot_run(&hit.cpu->machine, site->program[OT_PHASE_ENTRY], false);
		else
			hit.cpu->meter.passed++;
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
}

static struct perf_event *count(struct ot_site *site, unsigned int cpu, u32 type, u64 config,
				u64 per_second)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = per_second / site->offset,
		.pinned = 1, /* taking turns with other counters would drop samples unseen */
	};

	/* The CPU has no event of this site now, so no handler uses its schedule. */
	*per_cpu_ptr(container_of(site, struct timer_site, site)->schedule, cpu) =
		(struct cpu_schedule){ .sampling.random_state = get_random_u64(),
				       .period = attr.sample_period,
				       .offset = attr.sample_period / 2 };
	return perf_event_create_kernel_counter(&attr, cpu, NULL, on_sample, site);
}

static struct perf_event *start_sampling(struct ot_site *site, unsigned int cpu)
{
	struct perf_event *event = ERR_PTR(-ENOENT);

	if (tsc_khz)
		event = count(site, cpu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES,
			      tsc_khz * 1000ULL);
	if (!IS_ERR(event)) {
		if (READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE)
			return event;
		perf_event_release_kernel(event);
	}
	return count(site, cpu, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NSEC_PER_SEC);
}

/* It takes the event off its CPU by an interrupt, so the handler has ended when it returns. */
static void stop_sampling(struct timer_site *timer, unsigned int cpu)
{
	if (timer->event[cpu])
		perf_event_release_kernel(timer->event[cpu]);
	timer->event[cpu] = NULL;
}

/* An event dies when its CPU goes offline. Making one takes locks that hotplug holds. */
static void renew(struct work_struct *work)
{
	struct timer_site *timer = container_of(work, struct timer_site, renewal);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_event *event;

		if (!cpumask_test_and_clear_cpu(cpu, &timer->arrived))
			continue;
		stop_sampling(timer, cpu);
		event = start_sampling(&timer->site, cpu);
		if (!IS_ERR(event))
			timer->event[cpu] = event;
		else if (PTR_ERR(event) != -ENODEV) /* it has left again */
			WRITE_ONCE(timer->error, PTR_ERR(event));
	}
}

static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct timer_site *timer = container_of(node, struct timer_site, hotplug);

	cpumask_set_cpu(cpu, &timer->arrived);
	queue_work(ot_workqueue, &timer->renewal);
	return 0;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	if (!spec->offset || spec->offset > OT_MAX_TIMER_HZ)
		return ot_site_refuse(spec, -EINVAL, "a timer fires 1 to %d times a second",
				      OT_MAX_TIMER_HZ);
	INIT_WORK(&container_of(site, struct timer_site, site)->renewal, renew);
	return 0;
}

/* Once hotplug has let go of the site nothing queues the renewal, and the events are ours. */
static void take_out(struct timer_site *timer)
{
	unsigned int cpu;

	cpuhp_state_remove_instance_nocalls(hotplug_state, &timer->hotplug);
	cancel_work_sync(&timer->renewal);
	for_each_possible_cpu(cpu)
		stop_sampling(timer, cpu);
	free_percpu(timer->schedule);
}

static int arm(struct ot_site *site)
{
	struct timer_site *timer = container_of(site, struct timer_site, site);
	int error;

	timer->error = 0;
	timer->schedule = alloc_percpu(struct cpu_schedule);
	if (!timer->schedule)
		return -ENOMEM;
	error = cpuhp_state_add_instance(hotplug_state, &timer->hotplug);
	if (error) {
		free_percpu(timer->schedule);
		return error;
	}
	flush_work(&timer->renewal);
	error = READ_ONCE(timer->error);
	if (error)
		take_out(timer);
	return error;
}

static void disarm(struct list_head *sites)
{
	struct timer_site *timer;

	list_for_each_entry(timer, sites, site.link)
		if (timer->site.leaving)
			take_out(timer);
}

const struct ot_source ot_timer_source = {
	.name = "timer",
	.site_size = sizeof(struct timer_site),
	.takes = OT_TAKES_OFFSET,
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_REGS },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};

int ot_timers_init(void)
{
	int state =
		cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "oratrace:timer", on_cpu_online, NULL);

	hotplug_state = state;
	return min(state, 0);
}

void ot_timers_exit(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_multi_state(hotplug_state);
}
