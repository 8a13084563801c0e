/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every handler does around its work:
 *
 *	if (ot_hit_begin(&hit, site, in_task))
 *		... use hit.cpu ...
 *	ot_hit_end(&hit, site, phase, in_task);
 *
 * Interrupts are off in between, so a CPU's machine has one user, without locks. Only an NMI or a
 * probe on code that a handler calls can come in, and that hit is counted as lost.
 */
#ifndef OT_HIT_H
#define OT_HIT_H

#include "clock.h"
#include "memory.h"
#include "site.h"

struct ot_hit {
	struct ot_cpu *cpu; /* NULL if the hit is nested */
	unsigned long flags;
};

static __always_inline void ot_lose(struct ot_cpu *cpu, enum ot_loss loss)
{
	cpu->machine.lost[loss]++;
}

/* in_task is a constant, here and below: see enum ot_context. */
static __always_inline void ot_interrupts_off(struct ot_hit *hit, bool in_task)
{
	if (in_task)
		local_irq_disable();
	else
		local_irq_save(hit->flags);
}

static __always_inline void ot_interrupts_restore(const struct ot_hit *hit, bool in_task)
{
	if (in_task)
		local_irq_enable();
	else
		local_irq_restore(hit->flags);
}

/* Gives whether the probe is recording. */
static __always_inline bool ot_hit_begin(struct ot_hit *hit, const struct ot_site *site,
					 bool in_task)
{
	struct ot_probe *probe = site->probe;

	ot_interrupts_off(hit, in_task);
	hit->cpu = this_cpu_ptr(probe->cpu);
	if (!in_task && unlikely(__this_cpu_read(ot_context))) {
		if (READ_ONCE(probe->live))
			ot_lose(hit->cpu, OT_LOSS_NESTED);
		hit->cpu = NULL;
		return false;
	}
	__this_cpu_write(ot_context, in_task ? OT_IN_TASK : OT_ANYWHERE);
	barrier();
	if (unlikely(!--hit->cpu->meter.countdown))
		ot_governor_begin_sample(&hit->cpu->meter);
	/* Pairs with update_live(). */
	return likely(smp_load_acquire(&probe->live));
}

static __always_inline void ot_hit_end(const struct ot_hit *hit, const struct ot_site *site,
				       enum ot_phase phase, bool in_task)
{
	if (in_task || likely(hit->cpu)) {
		if (unlikely(!hit->cpu->meter.countdown))
			ot_governor_sample(site->probe, &hit->cpu->meter, site->trap[phase]);
		barrier();
		__this_cpu_write(ot_context, OT_OUTSIDE_HANDLER);
	}
	ot_interrupts_restore(hit, in_task);
}

static __always_inline bool ot_shortcut_begin(struct ot_hit *hit, const struct ot_site *site,
					      bool in_task)
{
	const struct ot_probe *probe = site->probe;

	ot_interrupts_off(hit, in_task);
	hit->cpu = this_cpu_ptr(probe->cpu);
	if (in_task || likely(!__this_cpu_read(ot_context))) {
		/* First, so that no NMI can count down between the test and our own step. */
		__this_cpu_write(ot_context, in_task ? OT_IN_TASK : OT_ANYWHERE);
		barrier();
		if (likely(hit->cpu->meter.countdown > 1 && smp_load_acquire(&probe->live)))
			return true;
		__this_cpu_write(ot_context, OT_OUTSIDE_HANDLER);
	}
	ot_interrupts_restore(hit, in_task);
	return false;
}

static __always_inline bool ot_shortcut_end(const struct ot_hit *hit, bool done, bool in_task)
{
	if (done) {
		hit->cpu->meter.countdown--;
		hit->cpu->machine.hits++;
	}
	barrier();
	__this_cpu_write(ot_context, OT_OUTSIDE_HANDLER);
	ot_interrupts_restore(hit, in_task);
	return done;
}

/*
 * A shortcut does the usual hit of one common program. It calls nothing, so it saves few registers.
 * The attempt either does it all or changes nothing; after false, the handler proper must run.
 */
#define ot_shortcut(hit, site, in_task, attempt)                  \
	(ot_shortcut_begin(hit, site, in_task) &&                 \
	 (likely(attempt) ? ot_shortcut_end(hit, true, in_task) : \
			    ot_shortcut_end(hit, false, in_task)))

/* Counts the hit and gives the task's record, or NULL if the probe leaves the task out. */
static __always_inline struct ot_thread *ot_hit_thread(struct ot_cpu *cpu,
						       const struct ot_site *site)
{
	struct ot_thread *thread = cpu->thread;

	if (unlikely(thread->ready != current)) {
		thread = ot_thread_find(site->probe, cpu);
		if (!thread)
			return NULL;
	}
	/* The kernel's compiler flags would otherwise keep each caller's test for NULL. */
	if (!thread)
		__builtin_unreachable();
	cpu->machine.hits++;
	return thread;
}

/* The same for sources that have no use for the record themselves. */
static __always_inline bool ot_hit_wanted(struct ot_cpu *cpu, const struct ot_site *site)
{
	if (site->needs_thread)
		return ot_hit_thread(cpu, site);
	cpu->machine.hits++;
	return true;
}

static __always_inline void ot_hit_regs(struct ot_cpu *cpu, struct pt_regs *regs)
{
	BUILD_BUG_ON(sizeof(*regs) != OT_REGS * sizeof(u64));
	cpu->machine.space[OT_REG] = (u64 *)regs;
}

static __always_inline void ot_frame_clear(const struct ot_site *site, struct ot_frame *frame)
{
	for (unsigned int i = 0; i < site->probe->spec.frame_vars; i++)
		frame->var[i] = 0;
}

/* The clock is read last at entry and first at exit, so the programs' own time stays outside. */
static __always_inline void ot_frame_run(struct ot_cpu *cpu, const struct ot_step *program,
					 struct ot_frame *frame, bool in_task)
{
	cpu->machine.space[OT_FRAME] = frame->var;
	frame->start = !program || ot_run(&cpu->machine, program, in_task) ? ot_now() : 0;
}

static __always_inline void ot_frame_enter(struct ot_cpu *cpu, const struct ot_site *site,
					   struct ot_frame *frame, bool in_task)
{
	if (likely(!site->has_entry_work)) {
		frame->start = ot_now();
		return;
	}
	ot_frame_clear(site, frame);
	ot_frame_run(cpu, site->program[OT_PHASE_ENTRY], frame, in_task);
}

/* The frame is NULL if the entry was not seen. */
static __always_inline void ot_frame_exit(struct ot_cpu *cpu, const struct ot_site *site,
					  struct ot_frame *frame, bool in_task)
{
	s64 latency;

	if (unlikely(!frame)) {
		ot_lose(cpu, OT_LOSS_UNPAIRED);
		return;
	}
	if (unlikely(!frame->start))
		return;
	latency = ot_now() - frame->start;
	if (unlikely(latency < 0)) {
		ot_lose(cpu, OT_LOSS_CLOCK);
		return;
	}
	cpu->machine.field[OT_FIELD_LATENCY] = latency;
	cpu->machine.space[OT_FRAME] = frame->var;
	ot_run(&cpu->machine, site->program[OT_PHASE_EXIT], in_task);
}

#endif
