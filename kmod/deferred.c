// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"

#include <linux/sched/mm.h>
#include <linux/slab.h>

struct workqueue_struct *ot_workqueue;

void ot_hand_over(struct irq_work *irq_work)
{
	queue_work(ot_workqueue, &container_of(irq_work, struct ot_deferred, irq_work)->work);
}

/*
 * Kprobes still fire on a CPU that is going offline, after it has run its last irq_work. One that
 * is queued there would stay pending, and ot_deferred_cancel() would wait for the CPU's return.
 */
void ot_defer(struct ot_deferred *deferred)
{
	if (!work_pending(&deferred->work) && cpu_online(smp_processor_id()))
		irq_work_queue(&deferred->irq_work);
}

void ot_deferred_cancel(struct ot_deferred *deferred)
{
	irq_work_sync(&deferred->irq_work);
	cancel_work_sync(&deferred->work);
}

struct call {
	struct work_struct work;
	int (*function)(void *argument);
	void *argument;
	int result;
};

static void make_call(struct work_struct *work)
{
	struct call *call = container_of(work, struct call, work);

	call->result = call->function(call->argument);
}

int ot_call_in_worker(int (*function)(void *argument), void *argument)
{
	struct call call = { .function = function, .argument = argument };

	INIT_WORK_ONSTACK(&call.work, make_call);
	queue_work(ot_workqueue, &call.work);
	flush_work(&call.work);
	destroy_work_on_stack(&call.work);
	return call.result;
}

struct last_put {
	struct work_struct work;
	struct mm_struct *mm;
};

static void put_last(struct work_struct *work)
{
	struct last_put *last = container_of(work, struct last_put, work);

	mmput(last->mm);
	kfree(last);
}

/* The last put tears the mappings down and waits for their AIO, which a hung disk never ends. */
void ot_mm_put(struct mm_struct *mm)
{
	struct last_put *last;

	if (atomic_add_unless(&mm->mm_users, -1, 1))
		return;
	last = kmalloc(sizeof(*last), GFP_KERNEL | __GFP_NOFAIL);
	last->mm = mm;
	INIT_WORK(&last->work, put_last);
	queue_work(ot_workqueue, &last->work);
}
