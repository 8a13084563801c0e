/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for handlers: one CPU cuts zeroed objects from whole pages. Nothing is freed singly, so
 * any CPU may follow a pointer to an object without a lock, until all of a probe's heaps go.
 */
#ifndef OT_CORE_HEAP_H
#define OT_CORE_HEAP_H

#include "core/platform.h"

#define OT_HEAP_MAX_OBJECT (OT_PAGE_SIZE - 16)

#define OT_HEAP_BULK 0x1 /* see ot_page_get() */
#define OT_HEAP_OWN_LINE 0x2 /* other CPUs use it on their hits too */

struct ot_heap {
	char *page; /* its first word points to the page before */
	u32 left;
	enum ot_loss failure; /* why the last object could not be had */
	unsigned long nr_pages;
	struct ot_page_account *account; /* set by the owner; ot_heap_free() keeps it */
};

void *ot_heap_get(struct ot_heap *heap, u32 size, unsigned int flags);
void ot_heap_free(struct ot_heap *heap);

/* Makes an object for an empty link, and gives it, or that of a CPU that was quicker. */
void *ot_heap_fill(struct ot_heap *heap, void **link, u32 size, unsigned int flags);

/* With no heap it only looks, which compiles to a load: the form that fast paths use. */
static __always_inline void *ot_follow(struct ot_heap *heap, void **link, u32 size,
				       unsigned int flags)
{
	void *object = READ_ONCE(*link);

	return likely(object) || !heap ? object : ot_heap_fill(heap, link, size, flags);
}

/* Pushes onto a list that only grows. A retry means that another CPU has pushed. */
#define ot_push(head, node)                        \
	do {                                       \
		(node)->next = READ_ONCE(*(head)); \
	} while (cmpxchg((head), (node)->next, (node)) != (node)->next)

#endif
