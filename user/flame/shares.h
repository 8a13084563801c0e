/* SPDX-License-Identifier: GPL-2.0 */
/* How a flame's weight divides among its frames. */
#ifndef ORACTL_FLAME_SHARES_H
#define ORACTL_FLAME_SHARES_H

#include "flame/model.h"

struct share {
	const struct frame *frame;
	uint64_t self; /* where it is the innermost function */
	uint64_t total; /* where it is on the stack, however many times */
};

/* Of every frame that has weight, greatest self first. Allocated. */
struct share *shares_of_frames(const struct flame *flame, size_t *count);

/* A flame whose frames are the layers of this one's, without the stacks that have none. */
struct flame shares_by_layer(const struct flame *flame);

struct inside_weights {
	uint64_t inside; /* stacks that contain the function */
	uint64_t elsewhere; /* whole stacks that do not */
	uint64_t unknown; /* stacks whose missing frames may have contained it */
};

/* Splits the flame's total by a function's name or glob. */
struct inside_weights split_by_function(const struct flame *flame, const char *pattern);

static inline uint64_t share_inside(const struct flame *flame, const char *pattern)
{
	return split_by_function(flame, pattern).inside;
}

#endif
