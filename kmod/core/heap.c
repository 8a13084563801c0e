// SPDX-License-Identifier: GPL-2.0
#include "core/heap.h"

#define CACHE_LINE 64

void *ot_heap_get(struct ot_heap *heap, u32 size, unsigned int flags)
{
	/* The largest objects have a page to themselves, and would not fit if they were aligned. */
	bool own_line = flags & OT_HEAP_OWN_LINE && size <= OT_PAGE_SIZE - CACHE_LINE;
	u32 alignment = own_line ? CACHE_LINE : sizeof(u64);

	size = (size + alignment - 1) & -alignment;
	if ((heap->left & -alignment) < size + sizeof(char *)) {
		char *page = ot_page_get(heap->account, flags & OT_HEAP_BULK, &heap->failure);

		if (!page)
			return NULL;
		*(char **)page = heap->page;
		heap->page = page;
		heap->left = OT_PAGE_SIZE;
		heap->nr_pages++;
	}
	heap->left = (heap->left & -alignment) - size;
	return heap->page + heap->left;
}

void *ot_heap_fill(struct ot_heap *heap, void **link, u32 size, unsigned int flags)
{
	void *object = ot_heap_get(heap, size, flags), *rival;

	if (!object)
		return NULL;
	rival = cmpxchg(link, NULL, object);
	return rival ? rival : object;
}

void ot_heap_free(struct ot_heap *heap)
{
	while (heap->page) {
		char *page = heap->page;

		heap->page = *(char **)page;
		ot_page_put(heap->account, page);
	}
	*heap = (struct ot_heap){ .account = heap->account };
}
