/* SPDX-License-Identifier: GPL-2.0 */
/* What a probe knows of each thread that has hit it, and which threads it wants at all. */
#ifndef OT_THREADS_H
#define OT_THREADS_H

#include <linux/sched.h>

#include "core/calls.h"
#include "core/slots.h"

struct ot_cpu;
struct ot_probe;
struct ot_site;

struct ot_thread {
	struct ot_slot slot;
	/* The task, if it is wanted and the record is complete: one comparison checks a cache. */
	struct task_struct *ready;
	bool unwanted;
	struct ot_calls calls;
	const struct ot_site *syscall; /* the one that it is in */
	struct ot_frame *syscall_frame;
	u64 var[OT_THREAD_FIRST_FREE + OT_MAX_THREAD_VARS];
	/* As of when it last left the CPU. */
	u64 left_at, run_delay;
	bool left_runnable;
};

/* In a handler: makes the current task's record this CPU's, or gives NULL. */
struct ot_thread *ot_thread_find(struct ot_probe *probe, struct ot_cpu *cpu);

/* The same for a task whose mm the current one is using: a record that lasts for this hit. */
bool ot_thread_borrow(struct ot_probe *probe, struct ot_cpu *cpu, struct task_struct *task);

/* As far as it can be told without a record. */
bool ot_threads_leave_out(const struct ot_probe *probe, struct task_struct *task);

/* Whether breakpoints belong in this address space. */
bool ot_threads_want_mm(struct ot_probe *probe, struct mm_struct *mm);

void ot_thread_forget(struct ot_slot *slot);
void ot_thread_expire_cache(struct ot_slot *slot);

/* Exits and execs are watched while any probe exists. */
int ot_threads_watch(void);
void ot_threads_unwatch(void);

#endif
