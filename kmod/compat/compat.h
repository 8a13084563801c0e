/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels is settled in this folder, by the results of tests.c. */
#ifndef OT_COMPAT_H
#define OT_COMPAT_H

#include <linux/fs.h>
#include <linux/ktime.h>

#include "compat/detected.h"

/*
 * Until they became lockless, all CPUs took shared locks on each uprobe hit, and together got
 * through about 2 million a second (4 million with the handle API). At half of that, waiting for
 * the locks does not yet multiply the calibrated cost.
 */
#if defined(OT_HAS_LOCKLESS_UPROBES)
#define OT_UPROBE_TRAPS_PER_SECOND 50000000
#elif defined(OT_HAS_UPROBE_HANDLE)
#define OT_UPROBE_TRAPS_PER_SECOND 2000000
#else
#define OT_UPROBE_TRAPS_PER_SECOND 1000000
#endif

#ifdef OT_HAS_GET_KRETPROBE
#define ot_kretprobe_of(instance) get_kretprobe(instance)
#else
#define ot_kretprobe_of(instance) ((instance)->rp)
#endif

/* Where instances are pooled per CPU, each CPU gets room for pointers to all of them. */
#ifdef OT_HAS_KRETPROBE_OBJPOOL
#define ot_kretprobe_pool_size(instances) \
	(num_possible_cpus() * roundup_pow_of_two(instances) * sizeof(void *))
#else
#define ot_kretprobe_pool_size(instances) 0
#endif

#ifdef OT_HAS_EXIT_GROUP_DEAD
#define OT_PROCESS_EXIT_ARGS(task) struct task_struct *task, bool group_dead
#else
#define OT_PROCESS_EXIT_ARGS(task) struct task_struct *task
#endif

#ifdef OT_HAS_SWITCH_STATE
#define OT_SCHED_SWITCH_ARGS(preempt, prev, next) \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#else
#define OT_SCHED_SWITCH_ARGS(preempt, prev, next) \
	bool preempt, struct task_struct *prev, struct task_struct *next
#endif

#ifdef OT_HAS_RENAMED_TASK_STATE
#define ot_task_is_runnable(task) (READ_ONCE((task)->__state) == TASK_RUNNING)
#else
#define ot_task_is_runnable(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

#ifdef OT_HAS_FD_FILE
#define ot_fd_file(held) fd_file(held)
#else
#define ot_fd_file(held) ((held).file)
#endif

static inline struct timespec64 ot_inode_mtime(const struct inode *inode)
{
#ifdef OT_HAS_INODE_GET_MTIME
	return inode_get_mtime(inode);
#else
	return inode->i_mtime;
#endif
}

/* A reading of the counter on which the kernel keeps its own time. */
static inline u64 ot_clocksource_cycles(void)
{
	struct system_time_snapshot snapshot = { 0 };

#ifdef OT_HAS_CLOCK_SNAPSHOT_ID
	ktime_get_snapshot_id(CLOCK_MONOTONIC, &snapshot);
#else
	ktime_get_snapshot(&snapshot);
#endif
	return snapshot.cycles;
}

#endif
