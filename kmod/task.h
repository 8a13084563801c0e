/* SPDX-License-Identifier: GPL-2.0 */
/* The task that a program is about. It is the current one, unless a source says otherwise. */
#ifndef OT_TASK_H
#define OT_TASK_H

#include <linux/percpu.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

/* Set inside one hit, and emptied before its end. */
struct ot_subject {
	struct task_struct *task; /* it cannot exit meanwhile, and current has its mm */
	const struct ot_text_register *kernel_stack; /* taken beforehand */
};

DECLARE_PER_CPU(struct ot_subject, ot_subject);

static inline struct task_struct *ot_task(void)
{
	return __this_cpu_read(ot_subject.task) ?: current;
}

/*
 * The pid and tid of @task in @namespace, or 0 if it is not visible there. Interrupts must be
 * disabled, which delays the RCU callback that frees a struct pid.
 */
static inline u32 ot_get_pid(struct task_struct *task, struct pid_namespace *namespace)
{
	return likely(namespace == &init_pid_ns) ? task->tgid :
						   pid_nr_ns(task_tgid(task), namespace);
}

static inline u32 ot_get_tid(struct task_struct *task, struct pid_namespace *namespace)
{
	return likely(namespace == &init_pid_ns) ? task->pid : pid_nr_ns(task_pid(task), namespace);
}

static inline u64 ot_run_delay(const struct task_struct *task)
{
#ifdef CONFIG_SCHED_INFO
	return task->sched_info.run_delay;
#else
	return 0;
#endif
}

/* Whether it is inside a function that has a kretprobe, ours or another tracer's. */
static inline bool ot_has_return_hooks(const struct task_struct *task)
{
#ifdef CONFIG_RETHOOK
	return !llist_empty(&task->rethooks);
#else
	return false;
#endif
}

#endif
