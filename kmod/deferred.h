/* SPDX-License-Identifier: GPL-2.0 */
/* Work that a handler can ask for in any context, even with scheduler locks held or in an NMI. */
#ifndef OT_DEFERRED_H
#define OT_DEFERRED_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

struct mm_struct;

/* High priority and unbound: it has to run when the probes keep every CPU busy. */
extern struct workqueue_struct *ot_workqueue;

struct ot_deferred {
	struct irq_work irq_work;
	struct work_struct work;
};

void ot_hand_over(struct irq_work *irq_work);

/* Inline, which gives the work of each file a lock class of its own. */
static inline void ot_deferred_init(struct ot_deferred *deferred, work_func_t function)
{
	init_irq_work(&deferred->irq_work, ot_hand_over);
	INIT_WORK(&deferred->work, function);
}

void ot_defer(struct ot_deferred *deferred);

/* Nothing may ask for it any more. */
void ot_deferred_cancel(struct ot_deferred *deferred);

/* Runs the function in a worker, which no signal reaches, and gives its result. */
int ot_call_in_worker(int (*function)(void *argument), void *argument);

/* mmput() that leaves the last reference to a worker for which only the module's exit waits. */
void ot_mm_put(struct mm_struct *mm);

#endif
