/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_COMPAT_UPROBE_H
#define OT_COMPAT_UPROBE_H

#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uprobes.h>

#include "compat/compat.h"

#ifdef OT_HAS_UPROBE_COOKIE
#define OT_UPROBE_REGS(regs) struct pt_regs *regs, __u64 *cookie
#define OT_UPROBE_PASS(regs) regs, NULL
#else
#define OT_UPROBE_REGS(regs) struct pt_regs *regs
#define OT_UPROBE_PASS(regs) regs
#endif

#ifdef OT_HAS_UPROBE_PLAIN_FILTER
#define OT_UPROBE_MM(mm) struct mm_struct *mm
#else
#define OT_UPROBE_MM(mm) enum uprobe_filter_ctx context, struct mm_struct *mm
#endif

struct ot_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset, semaphore;
	struct uprobe *handle;
};

static inline int ot_uprobe_register(struct ot_uprobe *uprobe)
{
#ifdef OT_HAS_UPROBE_HANDLE
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, uprobe->semaphore,
					 &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
#else
	return uprobe_register_refctr(uprobe->inode, uprobe->offset, uprobe->semaphore,
				      &uprobe->consumer);
#endif
}

/*
 * For an entry handler, after which the kernel takes the call's record from the thread's pool. One
 * that has served two consumers keeps the second one's array. If it now serves one, a fork copies
 * the pointer, and both processes free it. Only the thread itself uses its pool.
 */
static __always_inline void ot_uprobe_clean_next_return(void)
{
#ifdef OT_HAS_UPROBE_POOL
	struct return_instance *next = current->utask ? current->utask->ri_pool : NULL;

	if (next && unlikely(next->extra_consumers)) {
		kfree(next->extra_consumers);
		next->extra_consumers = NULL;
	}
#endif
}

/* Its handlers may still run until ot_uprobes_settle(). */
static inline void ot_uprobe_unregister(struct ot_uprobe *uprobe)
{
#ifdef OT_HAS_UPROBE_HANDLE
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
#else
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
#endif
}

static inline void ot_uprobes_settle(void)
{
#ifdef OT_HAS_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

#endif
