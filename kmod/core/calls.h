/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's open calls of probed user functions. They are matched by stack pointer, so recursion
 * keeps each call's start, and calls that longjmp left are recognised and dropped.
 */
#ifndef OT_CORE_CALLS_H
#define OT_CORE_CALLS_H

#include "core/heap.h"

/* The kernel arms no more return probes than this in one thread. */
#define OT_MAX_CALL_DEPTH 64

/* What a call of any source carries from its entry to its exit. */
struct ot_frame {
	u64 start; /* 0 if a program declined the call */
	u64 var[];
};

struct ot_call {
	struct ot_call *outer, *inner; /* inner stays linked, for the next call as deep */
	u64 sp; /* at entry */
	const void *site;
	struct ot_frame frame;
};

struct ot_calls {
	struct ot_call *top, *outermost;
	u64 depth;
};

static __always_inline void ot_calls_drop_top(struct ot_calls *calls)
{
	calls->top = calls->top->outer;
	calls->depth--;
}

/* Drops the calls whose stack lay below sp, and gives how many of them were being timed. */
static __always_inline u64 ot_calls_unwind(struct ot_calls *calls, u64 sp)
{
	u64 dropped = 0;

	while (calls->top && calls->top->sp < sp) {
		dropped += calls->top->frame.start != 0;
		ot_calls_drop_top(calls);
	}
	return dropped;
}

/* NULL with heap->failure set. */
static __always_inline struct ot_frame *ot_calls_push(struct ot_calls *calls, struct ot_heap *heap,
						      const void *site, u64 sp, u32 frame_vars)
{
	struct ot_call **link = calls->top ? &calls->top->inner : &calls->outermost;
	struct ot_call *call = *link;

	if (unlikely(!call)) {
		heap->failure = OT_LOSS_NO_RETURN;
		if (calls->depth >= OT_MAX_CALL_DEPTH)
			return NULL;
		call = ot_heap_get(heap, sizeof(*call) + frame_vars * sizeof(u64),
				   OT_HEAP_OWN_LINE);
		if (!call)
			return NULL;
		call->outer = calls->top;
		*link = call;
	}
	call->sp = sp;
	call->site = site;
	calls->top = call;
	calls->depth++;
	return &call->frame;
}

/* The frame is valid until the next push. NULL if this call's entry was not seen. */
static __always_inline struct ot_frame *ot_calls_pop(struct ot_calls *calls, const void *site,
						     u64 sp)
{
	struct ot_call *call = calls->top;

	if (unlikely(!call || call->sp != sp || call->site != site))
		return NULL;
	ot_calls_drop_top(calls);
	return &call->frame;
}

#endif
