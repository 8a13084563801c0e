// SPDX-License-Identifier: GPL-2.0
/* The figures that the device and /proc both report. */
#include <linux/sched/signal.h>

#include "clock.h"
#include "memory.h"
#include "probe.h"
#include "site.h"
#include "sources/file.h"

/* The process lives while any of its threads does. RCU keeps the task and its signal_struct. */
static bool has_target_exited(const struct ot_probe *probe)
{
	const struct task_struct *leader;
	bool has_exited;

	if (!probe->pid)
		return false;
	rcu_read_lock();
	leader = pid_task(probe->pid, PIDTYPE_PID);
	has_exited = !leader || !atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return has_exited;
}

static enum ot_state find_state(struct ot_probe *probe, char *reason)
{
	if (!probe->started)
		return OT_STATE_STARTING;
	if (has_target_exited(probe)) {
		snprintf(reason, OT_MESSAGE_SIZE, "process %d has exited", probe->spec.pid);
		return OT_STATE_STOPPED;
	}
	if (ot_files_stale(probe, reason))
		return OT_STATE_STALE;
	if (probe->throttle.is_active) {
		memcpy(reason, probe->throttle.reason, OT_MESSAGE_SIZE);
		return OT_STATE_THROTTLED;
	}
	return probe->stopped || probe->deleted ? OT_STATE_STOPPED : OT_STATE_ACTIVE;
}

u64 ot_probe_passed(struct ot_probe *probe)
{
	unsigned int number;
	u64 passed = 0;

	for_each_possible_cpu(number)
		passed += READ_ONCE(per_cpu_ptr(probe->cpu, number)->meter.passed);
	return passed;
}

static void get_times(const struct ot_probe *probe, struct ot_probe_status *status)
{
	u64 end = probe->stopped ? probe->stopped_at : ot_now();

	if (!probe->started)
		return;
	status->elapsed_ns = end - probe->since;
	status->paused_ns = probe->paused_ns + (probe->paused ? end - probe->paused_at : 0);
}

/* Needs the probe's lock. */
static void collect_status(struct ot_probe *probe, struct ot_probe_status *status)
{
	unsigned int number;

	memset(status, 0, sizeof(*status));
	status->state = find_state(probe, status->reason);
	status->epoch = probe->epoch;
	status->nr_sites = probe->nr_sites;
	status->owner = probe->owner ? probe->owner_pid : 0;
	status->since = probe->since;
	get_times(probe, status);
	status->memory = probe->memory + atomic_long_read(&probe->pages.page_count) * PAGE_SIZE;
	status->passed = ot_probe_passed(probe) - probe->passed_before;
	status->quota_left = max_t(s64, atomic64_read(&probe->store.quota_left), 0);
	for_each_possible_cpu(number) {
		const struct ot_machine *machine = &per_cpu_ptr(probe->cpu, number)->machine;

		status->hits += READ_ONCE(machine->hits);
		for (unsigned int loss = 0; loss < OT_LOSSES; loss++)
			status->lost[loss] += READ_ONCE(machine->lost[loss]);
	}
	if (probe->started && !probe->deleted)
		status->lost[OT_LOSS_MISSED] += ot_sites_missed(probe) - probe->missed_before;
	/* These never got as far as being counted. */
	status->hits += status->lost[OT_LOSS_NESTED] + status->lost[OT_LOSS_MISSED];
	status->cost_ns = ot_governor_load(probe).cost_ns;
}

void ot_status_freeze(struct ot_probe *probe)
{
	struct ot_frozen_status *frozen = &probe->frozen;

	mutex_lock(&frozen->lock);
	collect_status(probe, &frozen->status);
	frozen->is_pausing = probe->started && probe->paused && !probe->stopped;
	frozen->is_valid = true;
	mutex_unlock(&frozen->lock);
}

void ot_status_thaw(struct ot_probe *probe)
{
	mutex_lock(&probe->frozen.lock);
	probe->frozen.is_valid = false;
	mutex_unlock(&probe->frozen.lock);
}

static bool get_frozen_status(struct ot_frozen_status *frozen, struct ot_probe_status *status)
{
	bool is_valid;

	mutex_lock(&frozen->lock);
	is_valid = frozen->is_valid;
	*status = frozen->status;
	if (is_valid && frozen->is_pausing) {
		status->elapsed_ns = ot_now() - status->since;
		status->paused_ns += status->elapsed_ns - frozen->status.elapsed_ns;
	}
	mutex_unlock(&frozen->lock);
	return is_valid;
}

void ot_probe_status(struct ot_probe *probe, struct ot_probe_status *status)
{
	if (get_frozen_status(&probe->frozen, status))
		return;
	mutex_lock(&probe->lock);
	collect_status(probe, status);
	mutex_unlock(&probe->lock);
}

void ot_module_info(struct ot_module_info *info)
{
	memset(info, 0, sizeof(*info));
	info->abi_version = OT_ABI_VERSION;
	info->cpus = nr_cpu_ids;
	info->now = ot_now();
	info->memory_used = ot_memory_used();
	info->memory_limit = ot_memory_limit();
	ot_governor_describe(info);
	snprintf(info->version, sizeof(info->version), "%s", ORATRACE_VERSION);
}
