/* SPDX-License-Identifier: GPL-2.0 */
/* All that probes keep is charged to memory_limit. ot_page_get() is in core/platform.h. */
#ifndef OT_MEMORY_H
#define OT_MEMORY_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/types.h>

/* What this CPU is doing, which decides where its pages can come from. */
enum ot_context {
	OT_OUTSIDE_HANDLER,
	OT_IN_TASK, /* a uprobe or system call: no kernel lock is held */
	OT_ANYWHERE, /* perhaps inside the page allocator itself */
};

DECLARE_PER_CPU(u8, ot_context);

/*
 * The pages in all heaps of one probe. They may grow to OT_MEMORY_SHARE_FACTOR times the memory
 * that is still free, so the largest probes stop first, and each leaves some to the smaller ones.
 */
#define OT_MEMORY_SHARE_FACTOR 4

struct ot_page_account {
	atomic_long_t page_count;
};

extern unsigned int ot_memory_limit_mib;

u64 ot_memory_used(void);
u64 ot_memory_limit(void);

/* *account gathers an owner's charges, and goes to ot_memory_refund() when it has freed all. */
bool ot_memory_charge(u64 bytes, u64 *account);
void ot_memory_refund(u64 bytes);

/* Zeroed; free it with kvfree(). */
void *ot_memory_get(size_t size, u64 *account);

/* While anyone holds it, a reserve of pages serves OT_ANYWHERE. */
void ot_reserve_hold(void);
void ot_reserve_release(void);

/* After memory was freed: at the limit it runs dry, and the next hits would still be lost. */
void ot_reserve_refill(void);

void ot_memory_init(void);
void ot_memory_exit(void);

#endif
