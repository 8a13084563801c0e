// SPDX-License-Identifier: GPL-2.0
/*
 * Each spell that a thread spends off the CPU. Leaving costs a timestamp; all else waits until the
 * thread comes back, when the length is known. The scheduler's tracepoint still runs in the thread
 * that is leaving, where the memory of the one that returns cannot be read. So it raises an
 * irq_work, which this CPU takes as soon as the switch has ended, and the program runs there.
 */
#include "sources/offcpu.h"

#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <trace/events/sched.h>

#include "compat/memory.h"
#include "hit.h"
#include "hooks.h"
#include "stack.h"
#include "task.h"

#define OFFERS_TIMES (OT_OFFERS_LATENCY | OT_USES_FIELD(OT_FIELD_QUEUED))
#define BATCH 64 /* threads whose stack copies fit in a ring of 4 MiB */

struct spell {
	struct task_struct *task; /* only compared, until it is current */
	u64 length;
	u64 run_delay; /* when it began; U64_MAX if that was not seen */
	bool is_runnable, is_clipped;
};

/* One for each CPU. */
struct lane {
	struct irq_work arrival;
	struct offcpu_site *site;
	struct spell spell;
	struct ot_text_register kernel_stack;
};

struct offcpu_site {
	struct ot_site site;
	struct lane __percpu *lanes; /* while it is armed */
	u64 concluded; /* the time after which nothing counts; U64_MAX until then */
	struct ot_trie claims; /* the threads whose last spell has been counted */
	u32 epoch; /* of the claims, which a reset frees */
	bool lacked_record; /* a thread without one may then have run since the start */
};

struct claim {
	struct ot_node node;
	u64 tid;
};

static bool is_followed(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_EXITING));
}

static __always_inline struct ot_thread *record_of(const struct ot_site *site,
						   const struct task_struct *task)
{
	return ot_slot_find(site->probe->slots[OT_SLOTS_THREADS], (u64)task);
}

/* A thread can come back while the conclusion is on its way to it: whoever is first counts. */
static bool claim(struct offcpu_site *own, struct ot_cpu *cpu, const struct task_struct *task)
{
	struct claim *claim = ot_heap_get(&cpu->machine.heap, sizeof(*claim), 0);

	if (!claim) {
		ot_lose(cpu, cpu->machine.heap.failure);
		return false;
	}
	claim->tid = task->pid;
	return ot_trie_insert(&own->claims, &claim->node, 1) == &claim->node;
}

static bool is_concluded(const struct offcpu_site *own)
{
	/* Pairs with ot_offcpu_conclude(). */
	return smp_load_acquire(&own->concluded) != U64_MAX && own->epoch == own->site.probe->epoch;
}

static noinline struct ot_thread *complete_record(struct offcpu_site *own, struct ot_cpu *cpu)
{
	struct ot_thread *thread;

	if (ot_threads_leave_out(own->site.probe, current))
		return NULL;
	ot_thread_find(own->site.probe, cpu);
	thread = record_of(&own->site, current);
	if (!thread)
		WRITE_ONCE(own->lacked_record, true);
	return thread;
}

static __always_inline void depart(struct offcpu_site *own, struct ot_cpu *cpu, bool preempted,
				   u64 now)
{
	struct ot_thread *thread = record_of(&own->site, current);

	if (unlikely(!thread || !(thread->ready || thread->unwanted)))
		thread = complete_record(own, cpu);
	if (!thread)
		return;
	WRITE_ONCE(thread->left_at, now);
	thread->run_delay = ot_run_delay(current);
	thread->left_runnable = preempted || ot_task_is_runnable(current);
}

/* A thread without a record has been away since before the start, unless it has never run. */
static noinline bool measure_first(struct offcpu_site *own, struct ot_cpu *cpu,
				   struct task_struct *task, u64 now, struct spell *spell)
{
	if (!(task->nvcsw + task->nivcsw) || ot_threads_leave_out(own->site.probe, task))
		return false;
	if (READ_ONCE(own->lacked_record)) {
		ot_lose(cpu, OT_LOSS_UNPAIRED);
		return false;
	}
	*spell = (struct spell){ .task = task,
				 .length = now - own->site.probe->store.live_since,
				 .run_delay = U64_MAX,
				 .is_clipped = true };
	return (s64)spell->length > 0;
}

static __always_inline bool measure(struct offcpu_site *own, struct ot_cpu *cpu,
				    struct task_struct *task, const struct ot_thread *thread,
				    u64 now, struct spell *spell)
{
	if (unlikely(!thread))
		return measure_first(own, cpu, task, now, spell);
	*spell = (struct spell){ .task = task,
				 .length = now - READ_ONCE(thread->left_at),
				 .run_delay = thread->run_delay,
				 .is_runnable = thread->left_runnable };
	return !thread->unwanted && (s64)spell->length > 0;
}

static void take_kernel_stack(struct lane *lane, const struct spell *spell)
{
	if (!(lane->site->site.uses & OT_USES_STACK))
		return;
	ot_kernel_stack(&lane->kernel_stack, spell->task);
	if (spell->is_clipped)
		lane->kernel_stack.flags |= OT_TEXT_CLIPPED;
}

static void count_short(const struct ot_site *site, struct ot_cpu *cpu, u64 length)
{
	if (!site->program[OT_PHASE_ORIGIN])
		return;
	cpu->machine.field[OT_FIELD_LATENCY] = length;
	ot_run(&cpu->machine, site->program[OT_PHASE_ORIGIN], false);
}

/* The task cannot run before this CPU has switched to it, so its kernel stack holds still. */
static __always_inline void come_back(struct offcpu_site *own, struct ot_cpu *cpu,
				      struct task_struct *task, u64 now)
{
	const struct ot_thread *thread = record_of(&own->site, task);
	bool is_last = unlikely(is_concluded(own));
	struct spell spell;
	struct lane *lane;

	if (!measure(own, cpu, task, thread, is_last ? own->concluded : now, &spell) ||
	    (is_last && !claim(own, cpu, task)))
		return;
	if (spell.length < own->site.offset) {
		if (thread && thread->ready)
			count_short(&own->site, cpu, spell.length);
		return;
	}
	lane = this_cpu_ptr(own->lanes);
	if (unlikely(lane->spell.task))
		ot_lose(cpu, OT_LOSS_UNPAIRED);
	spell.is_clipped |= is_last;
	lane->spell = spell;
	take_kernel_stack(lane, &spell);
	irq_work_queue(&lane->arrival);
}

static void on_switch(void *data, OT_SCHED_SWITCH_ARGS(preempted, prev, next))
{
	struct offcpu_site *own = data;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, &own->site, false)) {
		u64 now = ot_now();

		if (is_followed(prev))
			depart(own, hit.cpu, preempted, now);
		if (is_followed(next))
			come_back(own, hit.cpu, next, now);
	}
	ot_hit_end(&hit, &own->site, OT_PHASE_ENTRY, false);
}

static void run(struct lane *lane, struct ot_cpu *cpu, const struct spell *spell)
{
	u64 queued = 0;

	if (spell->is_runnable)
		queued = spell->length;
	else if (spell->run_delay != U64_MAX)
		queued = min(ot_run_delay(spell->task) - spell->run_delay, spell->length);
	cpu->machine.field[OT_FIELD_LATENCY] = spell->length;
	cpu->machine.field[OT_FIELD_QUEUED] = queued;
	*this_cpu_ptr(&ot_subject) = (struct ot_subject){ spell->task, &lane->kernel_stack };
	ot_run(&cpu->machine, lane->site->site.program[OT_PHASE_ENTRY], false);
	*this_cpu_ptr(&ot_subject) = (struct ot_subject){ NULL };
}

static void on_arrival(struct irq_work *work)
{
	struct lane *lane = container_of(work, struct lane, arrival);
	const struct ot_site *site = &lane->site->site;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, false)) {
		if (unlikely(lane->spell.task != current))
			ot_lose(hit.cpu, OT_LOSS_UNPAIRED);
		else if (ot_hit_thread(hit.cpu, site))
			run(lane, hit.cpu, &lane->spell);
	}
	lane->spell.task = NULL;
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
}

static const struct ot_hook hook = OT_HOOK(sched_switch, on_switch);

static void count_last_spell(struct offcpu_site *own, struct ot_cpu *cpu, struct task_struct *task)
{
	struct lane *lane = this_cpu_ptr(own->lanes);
	struct spell spell;

	/* A thread on a CPU has been counted on its way there, or left_at is not yet its own. */
	if (smp_load_acquire(&task->on_cpu) || !claim(own, cpu, task) ||
	    !measure(own, cpu, task, record_of(&own->site, task), own->concluded, &spell) ||
	    !ot_thread_borrow(own->site.probe, cpu, task))
		return;
	if (spell.length < own->site.offset) {
		count_short(&own->site, cpu, spell.length);
		return;
	}
	cpu->machine.hits++;
	spell.is_clipped = true;
	spell.is_runnable |= spell.run_delay == U64_MAX && ot_task_is_runnable(task);
	take_kernel_stack(lane, &spell);
	run(lane, cpu, &spell);
}

/*
 * A task needs its own lock to exec or to exit, so while we hold that, its mm stays and its kernel
 * stack is not freed. If it wakes meanwhile, the unwinder reads a stack in use, which it bears.
 */
static void visit(struct offcpu_site *own, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct ot_hit hit;

	if (mm)
		kthread_use_mm(mm);
	task_lock(task);
	if (ot_hit_begin(&hit, &own->site, false) && mm && task->mm == mm && is_followed(task))
		count_last_spell(own, hit.cpu, task);
	ot_hit_end(&hit, &own->site, OT_PHASE_ENTRY, false);
	task_unlock(task);
	if (mm) {
		kthread_unuse_mm(mm);
		ot_mm_put(mm);
	}
}

static bool is_due(struct offcpu_site *own, struct task_struct *task)
{
	u64 tid = task->pid;

	return is_followed(task) && READ_ONCE(task->mm) && !READ_ONCE(task->on_cpu) &&
	       !ot_threads_leave_out(own->site.probe, task) && !ot_trie_find(&own->claims, &tid, 1);
}

/* In a worker, which can take on another's mm. It goes on for as long as claims succeed. */
static int visit_batch(void *site)
{
	struct task_struct *batch[BATCH], *process, *task;
	struct offcpu_site *own = site;
	unsigned int count = 0, claimed = 0;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (count < BATCH && is_due(own, task)) {
			get_task_struct(task);
			batch[count++] = task;
		}
	}
	rcu_read_unlock();
	for (unsigned int i = 0; i < count; i++) {
		visit(own, batch[i]);
		claimed += !is_due(own, batch[i]);
		put_task_struct(batch[i]);
		cond_resched();
	}
	return count == BATCH && claimed ? -EAGAIN : 0;
}

/* Ends the counted time, if that has not happened yet. Returns false if a reset came since. */
static bool begin_conclusion(struct offcpu_site *own)
{
	if (own->concluded == U64_MAX) {
		own->epoch = own->site.probe->epoch;
		/* The epoch is visible before anyone claims. */
		smp_store_release(&own->concluded, ot_now());
	}
	return is_concluded(own);
}

/* The probe's lock keeps the site armed, and a reset away. */
int ot_offcpu_conclude(struct ot_probe *probe)
{
	struct offcpu_site *own;
	int result = 0;

	mutex_lock(&probe->lock);
	own = list_first_entry_or_null(&probe->sites[OT_SOURCE_OFF_CPU], struct offcpu_site,
				       site.link);
	if (own && probe->started)
		WRITE_ONCE(probe->concluded, true);
	if (own && own->site.armed && probe->live)
		result = begin_conclusion(own) ? ot_call_in_worker(visit_batch, own) : -ESTALE;
	mutex_unlock(&probe->lock);
	return result;
}

/* Without it a pause would drop the open intervals, which are mostly the long ones. */
static void flush(struct ot_site *site)
{
	struct offcpu_site *own = container_of(site, struct offcpu_site, site);

	if (!begin_conclusion(own))
		return;
	for (unsigned int batch_count = 0; batch_count < PID_MAX_LIMIT / BATCH; batch_count++)
		if (ot_call_in_worker(visit_batch, own) != -EAGAIN)
			break;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	if (!list_empty(&site->probe->sites[OT_SOURCE_OFF_CPU]))
		return ot_site_refuse(spec, -EINVAL, "the probe watches the scheduler already");
	if (!ot_memory_charge(sizeof(struct lane) * num_possible_cpus(), &site->memory))
		return -ENOMEM;
	return ot_probe_need_slots(site->probe, OT_SLOTS_THREADS);
}

static int arm(struct ot_site *site)
{
	struct offcpu_site *own = container_of(site, struct offcpu_site, site);
	unsigned int cpu;
	int error;

	own->lanes = alloc_percpu(struct lane);
	if (!own->lanes)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct lane *lane = per_cpu_ptr(own->lanes, cpu);

		lane->site = own;
		init_irq_work(&lane->arrival, on_arrival);
	}
	/* No handler runs yet. The nodes of earlier claims stay in the heaps until a reset. */
	own->concluded = U64_MAX;
	own->lacked_record = false;
	memset(&own->claims, 0, sizeof(own->claims));
	error = ot_hooks_attach(&hook, 1, own);
	if (error)
		free_percpu(own->lanes);
	return error;
}

/* Only the hook raises an irq_work, so once it has gone, waiting for each of them is final. */
static void disarm(struct list_head *sites)
{
	struct offcpu_site *own = list_first_entry(sites, struct offcpu_site, site.link);
	unsigned int cpu;

	ot_hooks_detach(&hook, 1, own);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(own->lanes, cpu)->arrival);
	free_percpu(own->lanes);
}

const struct ot_source ot_offcpu_source = {
	.name = "offcpu",
	.site_size = sizeof(struct offcpu_site),
	.takes = OT_TAKES_OFFSET,
	.offers = { [OT_PHASE_ORIGIN] = OT_OFFERS_LATENCY,
		    [OT_PHASE_ENTRY] = OT_OFFERS_TASK | OFFERS_TIMES },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
	.flush = flush,
};
