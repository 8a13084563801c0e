/* SPDX-License-Identifier: GPL-2.0 */
/* The module's stacks, as addresses and as names. */
#ifndef ORACTL_STACKS_TRAIL_H
#define ORACTL_STACKS_TRAIL_H

#include "flame/model.h"
#include "oratrace/stacks.h"
#include "report/model.h"
#include "stacks/spaces.h"

#define MAX_TRAIL (OT_MAX_TEXT / sizeof(uint64_t))
#define FRAME_CLIPPED "[clipped]"

/* A user stack, innermost first, with addresses ready for space_name(). */
struct trail {
	struct space *space;
	size_t depth;
	bool is_cut;
	uint64_t address[MAX_TRAIL];
};

static inline bool text_is_stack(const struct report_text *text)
{
	return text->bytes && text->flags & (OT_TEXT_KERNEL_STACK | OT_TEXT_USER_STACK);
}

/* By frame pointers. The text is a user stack that is not empty. */
void trail_read(struct probe_spaces *spaces, const struct report_text *text, struct trail *trail);

/* Leaves out what started main(), which frame pointers cannot follow, and other unwinders can. */
void trail_end_at_main(struct trail *trail);

struct stack_names {
	size_t depth;
	struct {
		const char *name; /* it lives as long as the spaces */
		enum frame_kind kind;
	} frame[MAX_TRAIL + 1];
};

/* Any stack, innermost first. One that lacks its outer end ends in FRAME_CUT. */
void stack_name(struct probe_spaces *spaces, const struct report_text *text,
		struct stack_names *names);

#endif
