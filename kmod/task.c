// SPDX-License-Identifier: GPL-2.0
/* What programs can learn of their task. */
#include "task.h"

#include <linux/uaccess.h>

#include "clock.h"
#include "core/platform.h"
#include "probe.h"

DEFINE_PER_CPU(struct ot_subject, ot_subject);

bool ot_user_copy(void *to, u64 from, u32 size)
{
	/* Unlike the nofault copies, it is safe in an interrupt during a context switch. */
	return from >= PAGE_SIZE && current->mm &&
	       !copy_from_user_nmi(to, (const void __user *)from, size);
}

u64 ot_task_value(const struct ot_machine *machine, enum ot_task_value which)
{
	struct task_struct *task = ot_task();

	switch (which) {
	case OT_TASK_PID:
		return ot_get_pid(task, ot_probe_of(machine)->pid_namespace);
	case OT_TASK_TID:
		return ot_get_tid(task, ot_probe_of(machine)->pid_namespace);
	case OT_TASK_CPU:
		return smp_processor_id();
	case OT_TASK_NOW:
		return ot_now();
	case OT_TASK_FSBASE:
		return task->thread.fsbase;
	case OT_TASK_OFF_CPU:
		return ktime_get_mono_fast_ns() - task->start_time - task->se.sum_exec_runtime;
	case OT_TASK_RUN_DELAY:
		return ot_run_delay(task);
	default:
		return 0;
	}
}

const char *ot_task_comm(void)
{
	return ot_task()->comm;
}
