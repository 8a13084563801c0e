/* SPDX-License-Identifier: GPL-2.0 */
/* Weighted stacks, whatever measured them. Equal frames and equal stacks are kept once. */
#ifndef ORACTL_FLAME_MODEL_H
#define ORACTL_FLAME_MODEL_H

#include <stdint.h>

#include "util/index.h"

/* The name of the key frame that stands for the missing outer end of a stack. */
#define FRAME_CUT "[cut]"
/* The only frame of the samples that the module could not keep. */
#define FRAME_LOST "[lost]"
/* The only frame of the waits that were too short to get a stack: TABLE_SHORT in brackets. */
#define FRAME_SHORT_WAITS "[short waits]"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_KEY, /* no function: a process name, a wait event, a statement, a mark */
	FRAME_KINDS
};

extern const char *const frame_kind_names[FRAME_KINDS];

struct frame {
	char *name; /* traced text */
	enum frame_kind kind;
	char *layer; /* the part of Oracle that it belongs to, or NULL */
};

struct weight {
	uint64_t total; /* in the flame's unit */
	/* If count is not 0, the total is that many durations: */
	uint64_t count;
	uint64_t least;
	uint64_t greatest;
};

struct flame_stack {
	uint32_t *frames; /* positions in flame.frames, outermost first */
	size_t depth;
	struct weight weight;
};

enum flame_unit {
	FLAME_SAMPLES,
	FLAME_NS,
};

/* All zero is an empty flame of samples. */
struct flame {
	/* For the caller to set; 0 or NULL if unknown. */
	enum flame_unit unit;
	const char *title; /* "On CPU" */
	uint64_t period_ns; /* the CPU time that one sample stands for */
	uint64_t start_ns; /* since 1970 */
	uint64_t elapsed_ns;
	bool has_others;
	uint64_t others; /* the weight of other processes, whose stacks were not taken */

	uint64_t total;
	struct frame *frames;
	size_t nr_frames;
	struct flame_stack *stacks;
	size_t nr_stacks;
	struct index frame_index, stack_index;
};

/* These give the frame's position, and copy the texts. */
uint32_t flame_frame(struct flame *flame, const char *name, enum frame_kind kind);
uint32_t flame_intern(struct flame *flame, const struct frame *frame);

/* Adds to the stack's weight. @frames are outermost first, at least one, and are copied. */
void flame_add(struct flame *flame, const uint32_t *frames, size_t depth, struct weight weight);

/* The positions of the stacks in the order of their frames' names, callers first. Allocated. */
size_t *flame_in_order(const struct flame *flame);

/* An empty flame with the same unit, title and times. */
struct flame flame_like(const struct flame *flame);

void flame_free(struct flame *flame);
#define __flame __attribute__((cleanup(flame_free)))

#endif
