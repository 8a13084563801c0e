// SPDX-License-Identifier: GPL-2.0
/* How long a thread has been asleep, from the scheduler's own time stamps. It needs no probe. */
#include "sleep_time.h"

#include <linux/cpu.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "compat/compat.h"

/* The scheduler stamped this worker a moment ago, with the task clock of its CPU. */
static long read_task_clock(void *now)
{
	*(u64 *)now = READ_ONCE(current->se.exec_start);
	return 0;
}

static u64 get_difference(u64 later, u64 earlier)
{
	return earlier && later > earlier ? later - earlier : 0;
}

/*
 * exec_start is when the task last ran, on a clock of its CPU that leaves out interrupts and stolen
 * time. A sleeping task can be moved to a CPU whose clock is ahead, so the time since its last
 * arrival on a CPU, which is on the common clock, limits the result.
 */
static u64 measure_sleep(struct task_struct *task)
{
	u64 now = 0, last_ran = READ_ONCE(task->se.exec_start), sleep_ns;
	unsigned int cpu = task_cpu(task);

	cpus_read_lock();
	if (cpu_online(cpu))
		work_on_cpu((int)cpu, read_task_clock, &now);
	cpus_read_unlock();
	sleep_ns = get_difference(now, last_ran);
#ifdef CONFIG_SCHED_INFO
	sleep_ns = min(sleep_ns,
		       get_difference(local_clock(), READ_ONCE(task->sched_info.last_arrival)));
#endif
	if (ot_task_is_runnable(task) || READ_ONCE(task->se.exec_start) != last_ran)
		return 0;
	return sleep_ns;
}

int ot_get_sleep_time(struct ot_sleep_time *request)
{
	struct task_struct *task;

	if (request->reserved || request->tid > PID_MAX_LIMIT)
		return -EINVAL;
	rcu_read_lock();
	task = get_pid_task(find_vpid((int)request->tid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;
	request->ns = measure_sleep(task);
	put_task_struct(task);
	return 0;
}
