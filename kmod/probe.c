// SPDX-License-Identifier: GPL-2.0
/* The life of one probe. */
#include "probe.h"

#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "clock.h"
#include "core/verifier.h"
#include "memory.h"
#include "outbox.h"
#include "ring.h"
#include "site.h"

static void __percpu *get_percpu(struct ot_probe *probe, size_t size)
{
	if (!ot_memory_charge((u64)size * num_possible_cpus(), &probe->memory))
		return NULL;
	return __alloc_percpu_gfp(size, SMP_CACHE_BYTES, GFP_KERNEL | __GFP_NOWARN);
}

static int select_tasks(struct ot_probe *probe)
{
	const struct ot_probe_spec *spec = &probe->spec;

	if (spec->pid) {
		struct task_struct *task;

		rcu_read_lock();
		task = pid_task(find_vpid(spec->pid), PIDTYPE_PID);
		probe->pid = task ? get_pid(task_tgid(task)) : NULL;
		rcu_read_unlock();
		if (!probe->pid)
			return -ESRCH;
	}
	if (spec->flags & OT_PROBE_UNGOVERNED &&
	    (probe->pid != task_tgid(current) || spec->flags != OT_PROBE_UNGOVERNED))
		return -EINVAL;
	if (spec->flags & OT_PROBE_NOT_CREATOR)
		probe->creator = get_pid(task_tgid(current));
	probe->selective =
		probe->pid || probe->creator || spec->group || spec->flags & OT_PROBE_GROUPED_ONLY;
	return 0;
}

static int make_cpus(struct ot_probe *probe)
{
	unsigned int number;

	probe->cpu = get_percpu(probe, sizeof(struct ot_cpu) +
					       probe->spec.nr_tables * sizeof(struct ot_trie));
	if (!probe->cpu)
		return -ENOMEM;
	for_each_possible_cpu(number) {
		struct ot_cpu *cpu = per_cpu_ptr(probe->cpu, number);

		cpu->thread = &cpu->scratch;
		ot_meter_init(&cpu->meter, number);
		ot_machine_init(&cpu->machine, &probe->store, NULL);
		cpu->machine.heap.account = &probe->pages;
	}
	return 0;
}

struct ot_probe *ot_probe_create(const struct ot_probe_spec *spec, void *owner,
				 struct ot_ring *ring)
{
	struct ot_probe *probe;
	u64 memory = 0;
	int error;

	if (spec->abi_version != OT_ABI_VERSION)
		return ERR_PTR(-EPROTO);
	if (ot_verify_spec(spec))
		return ERR_PTR(-EINVAL);
	probe = ot_memory_get(sizeof(*probe), &memory);
	if (!probe) {
		ot_memory_refund(memory);
		return ERR_PTR(-ENOMEM);
	}
	probe->memory = memory;
	probe->spec = *spec;
	probe->owner = owner;
	probe->pid_namespace = get_pid_ns(task_active_pid_ns(current));
	probe->owner_pid = task_tgid_vnr(current);
	kref_init(&probe->references);
	mutex_init(&probe->lock);
	mutex_init(&probe->data_lock);
	mutex_init(&probe->frozen.lock);
	ot_spaces_init(&probe->spaces);
	probe->spaces.heap.account = probe->label_heap.account = &probe->pages;
	ot_throttle_init(&probe->throttle);
	INIT_LIST_HEAD(&probe->files);
	for (unsigned int source = 0; source < OT_SOURCES; source++)
		INIT_LIST_HEAD(&probe->sites[source]);
	/* A probe that outlives its descriptor would have no reader. */
	ot_store_init(&probe->store, &probe->spec,
		      spec->flags & OT_PROBE_PERSISTENT ? NULL : ot_ring_get(ring));
	error = select_tasks(probe) ?: make_cpus(probe);
	if (!error)
		return probe;
	ot_probe_put(probe);
	return ERR_PTR(error);
}

int ot_probe_need_slots(struct ot_probe *probe, enum ot_slots_kind kind)
{
	if (!probe->slots[kind])
		probe->slots[kind] = ot_memory_get(sizeof(struct ot_slots), &probe->memory);
	return probe->slots[kind] ? 0 : -ENOMEM;
}

int ot_probe_need_text(struct ot_probe *probe)
{
	unsigned int number;

	if (probe->text)
		return 0;
	probe->text = get_percpu(probe, OT_TEXT_REGISTERS * sizeof(struct ot_text_register));
	if (!probe->text)
		return -ENOMEM;
	for_each_possible_cpu(number)
		per_cpu_ptr(probe->cpu, number)->machine.text = per_cpu_ptr(probe->text, number);
	return 0;
}

static void clear_cpus(struct ot_probe *probe)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		struct ot_cpu *cpu = per_cpu_ptr(probe->cpu, number);

		cpu->thread = &cpu->scratch;
		cpu->disk = 0;
		ot_machine_clear(&cpu->machine);
	}
}

/* It was never published, or ot_probe_delete() has seen every handler and list walker out. */
static void release(struct kref *references)
{
	struct ot_probe *probe = container_of(references, struct ot_probe, references);
	u64 memory = probe->memory;

	if (probe->cpu)
		clear_cpus(probe);
	ot_spaces_clear(&probe->spaces);
	ot_heap_free(&probe->label_heap);
	for (unsigned int kind = 0; kind < OT_SLOTS; kind++)
		kvfree(probe->slots[kind]);
	kvfree(probe->syscalls);
	ot_outbox_free(probe->outbox);
	free_percpu(probe->text);
	free_percpu(probe->cpu);
	ot_ring_put(probe->store.ring);
	put_pid(probe->pid);
	put_pid(probe->creator);
	put_pid_ns(probe->pid_namespace);
	kvfree(probe);
	ot_memory_refund(memory);
	ot_reserve_refill();
}

void ot_probe_put(struct ot_probe *probe)
{
	kref_put(&probe->references, release);
}

void ot_handlers_wait(void)
{
	/* A CPU on its way up or down runs handlers, but would not be interrupted. */
	cpus_read_lock();
	kick_all_cpus_sync();
	cpus_read_unlock();
}

/* When it returns, no handler is using the probe's data, or has left work on it. */
static void silence(struct ot_probe *probe)
{
	WRITE_ONCE(probe->live, false);
	ot_handlers_wait();
}

static void update_live(struct ot_probe *probe)
{
	probe->store.live_since = ot_now();
	/* Whatever was prepared or cleared is visible before the first hit. */
	smp_store_release(&probe->live,
			  probe->started && !probe->paused && !probe->stopped && !probe->deleted);
}

int ot_probe_start(struct ot_probe *probe, const void *owner)
{
	int error = -EINVAL;

	mutex_lock(&probe->lock);
	if (probe->deleted) {
		error = -ENOENT;
	} else if (probe->owner == owner && !probe->started && probe->nr_sites) {
		probe->started = true;
		probe->since = probe->paused_at = probe->stopped_at = ot_now();
		probe->missed_before = ot_sites_missed(probe);
		if (probe->spec.flags & OT_PROBE_PERSISTENT)
			WRITE_ONCE(probe->owner, NULL);
		ot_notice_deed(probe, OT_NOTICE_ADDED);
		update_live(probe);
		error = 0;
	}
	mutex_unlock(&probe->lock);
	return error;
}

/* Recording ends at once, however long it takes to get the breakpoints out. */
static void withdraw(struct ot_probe *probe)
{
	silence(probe);
	ot_status_freeze(probe);
	ot_sites_disarm(probe, NULL);
	/* Last, since it waits for other processes' locks. */
	ot_spaces_settle(probe);
	ot_status_thaw(probe);
}

int ot_probe_stop(struct ot_probe *probe)
{
	mutex_lock(&probe->lock);
	if (!probe->stopped)
		probe->stopped_at = ot_now();
	probe->stopped = true;
	withdraw(probe);
	mutex_unlock(&probe->lock);
	return 0;
}

void ot_probe_pause(struct ot_probe *probe)
{
	if (probe->live)
		ot_sites_flush(probe);
	WRITE_ONCE(probe->paused, true);
	probe->paused_at = ot_now();
	withdraw(probe);
}

/* What began before the pause must not be paired with what ends after it. */
static void forget_pending(struct ot_probe *probe)
{
	for (unsigned int kind = 0; kind < OT_SLOTS; kind++)
		if (probe->slots[kind])
			ot_slots_visit(probe->slots[kind], kind == OT_SLOTS_THREADS ?
								   ot_thread_forget :
								   ot_slot_release);
}

int ot_probe_resume(struct ot_probe *probe)
{
	int error;

	ot_status_freeze(probe);
	forget_pending(probe);
	error = ot_sites_arm(probe);
	if (error)
		ot_sites_disarm(probe, NULL);
	ot_status_thaw(probe);
	if (error)
		return error;
	if (probe->started)
		probe->paused_ns += ot_now() - probe->paused_at;
	WRITE_ONCE(probe->paused, false);
	update_live(probe);
	return 0;
}

/* In place, so that it works at the memory limit too. Hits in the gap belong to neither side. */
int ot_probe_reset(struct ot_probe *probe)
{
	mutex_lock(&probe->data_lock);
	mutex_lock(&probe->lock);
	silence(probe);
	ot_notices_before_reset(probe);
	ot_spaces_settle(probe);
	for (unsigned int kind = 0; kind < OT_SLOTS; kind++)
		if (probe->slots[kind])
			memset(probe->slots[kind], 0, sizeof(struct ot_slots));
	ot_spaces_clear(&probe->spaces);
	ot_store_clear(&probe->store);
	clear_cpus(probe);
	ot_reserve_refill();
	probe->epoch++;
	probe->since = probe->paused_at = probe->stopped_at = ot_now();
	probe->paused_ns = 0;
	probe->passed_before = ot_probe_passed(probe);
	probe->missed_before = ot_sites_missed(probe);
	update_live(probe);
	mutex_unlock(&probe->lock);
	mutex_unlock(&probe->data_lock);
	return 0;
}

/* Lets go of the sites and their files now; readers may hold the tables a little longer. */
void ot_probe_shut_down(struct ot_probe *probe)
{
	mutex_lock(&probe->lock);
	probe->deleted = true;
	withdraw(probe);
	ot_spaces_unregister_hook(&probe->spaces);
	ot_sites_free(probe);
	mutex_unlock(&probe->lock);
	ot_throttle_cancel(probe);
}
