// SPDX-License-Identifier: GPL-2.0
#include "memory.h"

#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "core/platform.h"
#include "deferred.h"

#define RESERVE_MIN_PAGES 256
#define RESERVE_MAX_PAGES 2048
#define RESERVE_TRIES 8

DEFINE_PER_CPU(u8, ot_context);
unsigned int ot_memory_limit_mib = 512;

static atomic64_t used;

static struct {
	struct mutex lock; /* among those who fill it; takers use xchg() */
	unsigned int holders, size;
	atomic_t next;
	struct ot_deferred refill;
	void *page[RESERVE_MAX_PAGES];
} reserve;

u64 ot_memory_used(void)
{
	return atomic64_read(&used);
}

u64 ot_memory_limit(void)
{
	return (u64)READ_ONCE(ot_memory_limit_mib) << 20;
}

static bool charge(u64 bytes)
{
	u64 limit = ot_memory_limit();

	/* A full table asks on every hit, so refuse without writing the shared line. */
	if (ot_memory_used() + bytes > limit)
		return false;
	if (atomic64_add_return(bytes, &used) <= limit)
		return true;
	ot_memory_refund(bytes);
	return false;
}

bool ot_memory_charge(u64 bytes, u64 *account)
{
	if (!charge(bytes))
		return false;
	*account += bytes;
	return true;
}

void ot_memory_refund(u64 bytes)
{
	atomic64_sub(bytes, &used);
}

void *ot_memory_get(size_t size, u64 *account)
{
	return ot_memory_charge(size, account) ? kvzalloc(size, GFP_KERNEL | __GFP_NOWARN) : NULL;
}

static void *allocate_page(gfp_t gfp, enum ot_loss *why)
{
	void *page;

	BUILD_BUG_ON(OT_PAGE_SIZE != PAGE_SIZE);
	*why = OT_LOSS_TABLE_FULL;
	if (!charge(PAGE_SIZE))
		return NULL;
	*why = OT_LOSS_NO_MEMORY;
	page = (void *)get_zeroed_page(gfp | __GFP_NOWARN);
	if (!page)
		ot_memory_refund(PAGE_SIZE);
	return page;
}

static void *take_reserved_page(enum ot_loss *why)
{
	bool at_limit = ot_memory_used() + PAGE_SIZE > ot_memory_limit();
	unsigned int size = READ_ONCE(reserve.size);
	void *page = NULL;

	for (unsigned int try = 0; size && !page && try < RESERVE_TRIES; try++)
		page = xchg(&reserve.page[(u32)atomic_inc_return(&reserve.next) % size], NULL);
	if (!at_limit)
		ot_defer(&reserve.refill);
	*why = at_limit ? OT_LOSS_TABLE_FULL : OT_LOSS_NO_MEMORY;
	return page;
}

static bool is_within_share(const struct ot_page_account *account, bool bulk)
{
	u64 limit = ot_memory_limit(), free_bytes = limit - min(ot_memory_used(), limit);
	u64 own_bytes = atomic_long_read(&account->page_count) * PAGE_SIZE;

	return own_bytes + (bulk ? own_bytes / 16 : 0) <= OT_MEMORY_SHARE_FACTOR * free_bytes;
}

void *ot_page_get(struct ot_page_account *account, bool bulk, enum ot_loss *why)
{
	u8 context = this_cpu_read(ot_context);
	void *page;

	*why = OT_LOSS_TABLE_FULL;
	if (!is_within_share(account, bulk))
		return NULL;
	if (context == OT_ANYWHERE)
		page = take_reserved_page(why);
	else
		page = allocate_page(context == OT_IN_TASK ? GFP_NOWAIT : GFP_KERNEL, why);
	if (page)
		atomic_long_inc(&account->page_count);
	return page;
}

static void free_charged_page(void *page)
{
	free_page((unsigned long)page);
	ot_memory_refund(PAGE_SIZE);
	cond_resched();
}

void ot_page_put(struct ot_page_account *account, void *page)
{
	atomic_long_dec(&account->page_count);
	free_charged_page(page);
}

static void adjust_reserve(int more_holders)
{
	unsigned int size = 0;
	enum ot_loss why;

	mutex_lock(&reserve.lock);
	reserve.holders += more_holders;
	if (reserve.holders)
		size = min_t(
			u64, ot_memory_limit() / 8 / PAGE_SIZE,
			min_t(u32, RESERVE_MIN_PAGES + 4 * num_online_cpus(), RESERVE_MAX_PAGES));
	WRITE_ONCE(reserve.size, size);
	for (unsigned int i = 0; i < RESERVE_MAX_PAGES; i++) {
		void *page = READ_ONCE(reserve.page[i]);

		if (i < size && !page) {
			/* Publishes the zeroing too. */
			smp_store_release(&reserve.page[i], allocate_page(GFP_KERNEL, &why));
		} else if (i >= size && page) {
			page = xchg(&reserve.page[i], NULL);
			if (page)
				free_charged_page(page);
		}
	}
	mutex_unlock(&reserve.lock);
}

void ot_reserve_refill(void)
{
	adjust_reserve(0);
}

static void refill_reserve(struct work_struct *work)
{
	ot_reserve_refill();
}

void ot_reserve_hold(void)
{
	adjust_reserve(1);
}

void ot_reserve_release(void)
{
	adjust_reserve(-1);
}

void ot_memory_init(void)
{
	mutex_init(&reserve.lock);
	ot_deferred_init(&reserve.refill, refill_reserve);
}

/* The last probe has emptied the reserve, and a late refill finds no holder. */
void ot_memory_exit(void)
{
	ot_deferred_cancel(&reserve.refill);
	WARN(ot_memory_used(), "oratrace: %llu bytes were never freed\n", ot_memory_used());
}
