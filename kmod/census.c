// SPDX-License-Identifier: GPL-2.0
/*
 * Tells what each thread is doing. It walks the ids of the caller's namespace, as /proc does, so
 * a walk resumes from a number and nothing is held between batches. It stops no thread, takes no
 * reference and reads no user memory.
 */
#include "census.h"

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/*
 * A thread gives up its mm under task_lock(), long before its stack is freed. So with that lock
 * held, a task that has an mm has a stack too. If it wakes meanwhile, the words are only stale.
 */
static void note_syscall(struct task_struct *task, struct ot_census_entry *entry)
{
	const struct pt_regs *regs;
	unsigned long number;

	if (entry->state == OT_RUNNABLE || entry->is_kernel_thread || !task->mm ||
	    READ_ONCE(task_thread_info(task)->status) & TS_COMPAT)
		return;
	regs = task_pt_regs(task);
	number = READ_ONCE(regs->orig_ax);
	if (number < OT_MAX_SYSCALLS) {
		entry->syscall = (s16)number;
		entry->argument = READ_ONCE(regs->di);
	}
}

/* Only a caller in the first user namespace gets here, so a uid needs no mapping. */
static void describe(struct task_struct *task, unsigned int state, struct pid_namespace *namespace,
		     u32 tid, struct ot_census_entry *entry)
{
	*entry = (struct ot_census_entry){
		.tid = tid,
		.pid = pid_nr_ns(task_tgid(task), namespace),
		.uid = __kuid_val(__task_cred(task)->euid),
		.syscall = OT_NO_SYSCALL,
		.state = state,
		.is_kernel_thread = !!(task->flags & PF_KTHREAD),
		.started = task->start_time,
		.progress = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw),
	};
	memcpy(entry->comm, task->comm, sizeof(entry->comm) - 1);
	task_lock(task);
	note_syscall(task, entry);
	task_unlock(task);
}

/* RCU keeps the tree's nodes, each pid, its task, and that task's signal and credentials. */
static void walk(struct ot_census *census, struct ot_census_entry *entries)
{
	struct pid_namespace *namespace = task_active_pid_ns(current);
	unsigned int ids_left = OT_CENSUS_BATCH;
	unsigned long first = census->next;
	struct radix_tree_iter iter;
	void __rcu **slot;

	census->next = 0;
	radix_tree_for_each_slot(slot, &namespace->idr.idr_rt, &iter, first)
	{
		struct pid *pid = radix_tree_deref_slot(slot);
		struct task_struct *task;
		unsigned int state;

		/* If the tree changed its shape, the next batch finds this id again. */
		if (!ids_left-- || radix_tree_deref_retry(pid)) {
			census->next = max(iter.index, 1UL);
			return;
		}
		task = pid_task(pid, PIDTYPE_PID);
		if (!task || same_thread_group(task, current))
			continue;
		census->seen++;
		state = task_state_index(task);
		if (!ot_census_passes(&census->filter, state, task->comm))
			continue;
		describe(task, state, namespace, iter.index, &entries[census->count]);
		/* A thread that was reaped just now has no process any more. */
		census->count += entries[census->count].pid != 0;
	}
}

int ot_take_census(struct ot_census *census)
{
	struct ot_census_entry *entries;
	int error = 0;

	BUILD_BUG_ON(TASK_REPORT_MAX != 1U << (sizeof(OT_THREAD_STATES) - 2));
	BUILD_BUG_ON(sizeof(entries->comm) > TASK_COMM_LEN);
	if (census->reserved || census->filter.states & ~OT_STATE_BITS ||
	    census->filter.nr_prefixes > OT_MAX_COMM_PREFIXES)
		return -EINVAL;
	entries = kvmalloc_array(OT_CENSUS_BATCH, sizeof(*entries), GFP_KERNEL);
	if (!entries)
		return -ENOMEM;
	census->count = 0;
	census->seen = 0;
	rcu_read_lock();
	walk(census, entries);
	rcu_read_unlock();
	if (copy_to_user(u64_to_user_ptr(census->buffer), entries,
			 census->count * sizeof(*entries)))
		error = -EFAULT;
	kvfree(entries);
	return error;
}
