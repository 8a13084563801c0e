// SPDX-License-Identifier: GPL-2.0
#include "flame/model.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

const char *const frame_kind_names[FRAME_KINDS] = {
	[FRAME_USER] = "user",
	[FRAME_KERNEL] = "kernel",
	[FRAME_JIT] = "jit",
	[FRAME_KEY] = "key",
};

static int compare_frames(const struct frame *a, const struct frame *b)
{
	return strcmp(a->name, b->name)		   ?:
		       (int)a->kind - (int)b->kind ?:
						     strcmp(a->layer ?: "", b->layer ?: "");
}

uint32_t flame_intern(struct flame *flame, const struct frame *frame)
{
	uint64_t hash = index_hash(frame->name, strlen(frame->name));
	size_t cursor = 0, position;

	if (frame->layer)
		hash += 3 * index_hash(frame->layer, strlen(frame->layer));
	while (index_next(&flame->frame_index, hash, &cursor, &position))
		if (!compare_frames(&flame->frames[position], frame))
			return position;
	index_add(&flame->frame_index, hash, flame->nr_frames);
	*array_push(flame->frames, flame->nr_frames) = (struct frame){
		.name = xstrdup(frame->name),
		.kind = frame->kind,
		.layer = frame->layer ? xstrdup(frame->layer) : NULL,
	};
	return flame->nr_frames - 1;
}

uint32_t flame_frame(struct flame *flame, const char *name, enum frame_kind kind)
{
	return flame_intern(flame, &(struct frame){ .name = (char *)name, .kind = kind });
}

static struct flame_stack *intern_stack(struct flame *flame, const uint32_t *frames, size_t depth)
{
	size_t size = depth * sizeof(*frames), cursor = 0, position;
	uint64_t hash = index_hash(frames, size);
	struct flame_stack *stack;

	while (index_next(&flame->stack_index, hash, &cursor, &position)) {
		stack = &flame->stacks[position];
		if (stack->depth == depth && !memcmp(stack->frames, frames, size))
			return stack;
	}
	index_add(&flame->stack_index, hash, flame->nr_stacks);
	stack = array_push(flame->stacks, flame->nr_stacks);
	stack->frames = memcpy(xrealloc(NULL, size, 1), frames, size);
	stack->depth = depth;
	return stack;
}

void flame_add(struct flame *flame, const uint32_t *frames, size_t depth, struct weight weight)
{
	struct weight *sum;

	if (!weight.total && !weight.count)
		return;
	sum = &intern_stack(flame, frames, depth)->weight;
	if (weight.count && (!sum->count || weight.least < sum->least))
		sum->least = weight.least;
	if (weight.count && weight.greatest > sum->greatest)
		sum->greatest = weight.greatest;
	sum->count += weight.count;
	sum->total += weight.total;
	flame->total += weight.total;
}

static int by_frames(const void *left, const void *right, void *context)
{
	const struct flame *flame = context;
	const struct flame_stack *a = &flame->stacks[*(const size_t *)left];
	const struct flame_stack *b = &flame->stacks[*(const size_t *)right];

	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i] != b->frames[i])
			return compare_frames(&flame->frames[a->frames[i]],
					      &flame->frames[b->frames[i]]);
	return (a->depth > b->depth) - (a->depth < b->depth);
}

size_t *flame_in_order(const struct flame *flame)
{
	size_t *order = xcalloc(flame->nr_stacks, sizeof(*order));

	for (size_t i = 0; i < flame->nr_stacks; i++)
		order[i] = i;
	qsort_r(order, flame->nr_stacks, sizeof(*order), by_frames, (void *)flame);
	return order;
}

struct flame flame_like(const struct flame *flame)
{
	return (struct flame){
		.unit = flame->unit,
		.title = flame->title,
		.period_ns = flame->period_ns,
		.start_ns = flame->start_ns,
		.elapsed_ns = flame->elapsed_ns,
		.has_others = flame->has_others,
		.others = flame->others,
	};
}

void flame_free(struct flame *flame)
{
	array_for_each(frame, flame->frames, flame->nr_frames) {
		free(frame->name);
		free(frame->layer);
	}
	array_for_each(stack, flame->stacks, flame->nr_stacks)
		free(stack->frames);
	free(flame->frames);
	free(flame->stacks);
	index_free(&flame->frame_index);
	index_free(&flame->stack_index);
	*flame = (struct flame){ 0 };
}
