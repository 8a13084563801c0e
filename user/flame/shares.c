// SPDX-License-Identifier: GPL-2.0
#include "flame/shares.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static int by_weight(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return strcmp(a->frame->name, b->frame->name);
}

/* A stack of keys alone has no function, and its last key stands in. */
static uint32_t innermost_function(const struct flame *flame, const struct flame_stack *stack)
{
	for (size_t i = stack->depth; i--;)
		if (flame->frames[stack->frames[i]].kind != FRAME_KEY)
			return stack->frames[i];
	return stack->frames[stack->depth - 1];
}

struct share *shares_of_frames(const struct flame *flame, size_t *count)
{
	const struct flame_stack **counted_in __free =
		xcalloc(flame->nr_frames, sizeof(*counted_in));
	struct share *shares = xcalloc(flame->nr_frames, sizeof(*shares));

	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		shares[innermost_function(flame, stack)].self += stack->weight.total;
		array_for_each(frame, stack->frames, stack->depth) {
			if (counted_in[*frame] != stack)
				shares[*frame].total += stack->weight.total;
			counted_in[*frame] = stack;
		}
	}
	*count = 0;
	for (size_t i = 0; i < flame->nr_frames; i++) {
		shares[i].frame = &flame->frames[i];
		if (shares[i].total)
			shares[(*count)++] = shares[i];
	}
	qsort(shares, *count, sizeof(*shares), by_weight);
	return shares;
}

struct flame shares_by_layer(const struct flame *flame)
{
	uint32_t *layer_of __free = xcalloc(flame->nr_frames, sizeof(*layer_of));
	struct flame layers = flame_like(flame);

	for (size_t i = 0; i < flame->nr_frames; i++)
		if (flame->frames[i].layer)
			layer_of[i] = flame_frame(&layers, flame->frames[i].layer, FRAME_USER);
	array_for_each(stack, flame->stacks, layers.nr_frames ? flame->nr_stacks : 0) {
		uint32_t *frames __free = xcalloc(stack->depth, sizeof(*frames));
		size_t depth = 0;

		array_for_each(frame, stack->frames, stack->depth)
			if (flame->frames[*frame].layer)
				frames[depth++] = layer_of[*frame];
		if (depth)
			flame_add(&layers, frames, depth, stack->weight);
	}
	return layers;
}

/* Folded text does not keep the kind of a mark, so only the name is compared. */
static bool marks_missing_frames(const struct frame *frame)
{
	return !strcmp(frame->name, FRAME_CUT) || !strcmp(frame->name, FRAME_LOST) ||
	       !strcmp(frame->name, FRAME_SHORT_WAITS);
}

struct inside_weights split_by_function(const struct flame *flame, const char *pattern)
{
	bool *matches __free = xcalloc(flame->nr_frames, sizeof(*matches));
	bool *is_mark __free = xcalloc(flame->nr_frames, sizeof(*is_mark));
	struct inside_weights weights = { 0 };

	for (size_t i = 0; i < flame->nr_frames; i++) {
		matches[i] = !strcmp(pattern, flame->frames[i].name) ||
			     !fnmatch(pattern, flame->frames[i].name, 0);
		is_mark[i] = marks_missing_frames(&flame->frames[i]);
	}
	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		bool is_inside = false, is_partial = false;

		array_for_each(frame, stack->frames, stack->depth) {
			is_inside |= matches[*frame];
			is_partial |= is_mark[*frame];
		}
		if (is_inside)
			weights.inside += stack->weight.total;
		else if (is_partial)
			weights.unknown += stack->weight.total;
		else
			weights.elsewhere += stack->weight.total;
	}
	return weights;
}
