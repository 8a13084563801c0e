// SPDX-License-Identifier: GPL-2.0
#include "stacks/trail.h"

#include <string.h>

#include "symbols/unwind.h"

/* Whether the call frame information agrees that the return address is on top of the stack. */
static bool top_is_caller(struct space *space, const struct ot_user_stack *stack)
{
	const struct unwind_sample sample = {
		.registers = { [UNWIND_IP] = stack->ip, [UNWIND_SP] = 1ULL << 32 },
		.stack = &stack->top,
		.size = sizeof(stack->top),
	};
	uint64_t addresses[2];
	bool is_cut;

	return stack->top & OT_TOP_IS_CALLER ||
	       (stack->top && unwind(space, &sample, addresses, 2, &is_cut) == 2);
}

void trail_read(struct probe_spaces *spaces, const struct report_text *text, struct trail *trail)
{
	const struct ot_user_stack *stack = (const struct ot_user_stack *)text->bytes;
	size_t callers = (text->length - sizeof(*stack)) / sizeof(stack->caller[0]);

	trail->space = probe_space(spaces, stack->space);
	trail->is_cut = text->flags & (OT_TEXT_CUT | OT_TEXT_UNREADABLE);
	trail->address[0] = stack->ip;
	trail->depth = 1;
	if (top_is_caller(trail->space, stack))
		trail->address[trail->depth++] = (stack->top & ~OT_TOP_IS_CALLER) - 1;
	for (size_t i = 0; i < callers; i++) {
		/* A chain that broke off may have strayed into data first. */
		if (text->flags & OT_TEXT_UNREADABLE &&
		    !space_covers(trail->space, stack->caller[i]) &&
		    !space_name(trail->space, stack->caller[i]).is_jit)
			break;
		trail->address[trail->depth++] = stack->caller[i] - 1;
	}
}

void trail_end_at_main(struct trail *trail)
{
	for (size_t depth = trail->depth; depth; depth--) {
		if (!strcmp(space_name(trail->space, trail->address[depth - 1]).text, "main")) {
			trail->depth = depth;
			trail->is_cut = false;
			return;
		}
	}
}

static void add_name(struct stack_names *names, const char *name, enum frame_kind kind)
{
	names->frame[names->depth].name = name;
	names->frame[names->depth++].kind = kind;
}

/* These give whether the stack is cut. */
static bool name_user(struct probe_spaces *spaces, const struct report_text *text,
		      struct stack_names *names)
{
	struct trail trail;

	if (text->length < sizeof(struct ot_user_stack))
		return false;
	trail_read(spaces, text, &trail);
	trail_end_at_main(&trail);
	for (size_t i = 0; i < trail.depth; i++) {
		struct code_name name = space_name(trail.space, trail.address[i]);

		add_name(names, name.text, name.is_jit ? FRAME_JIT : FRAME_USER);
	}
	return trail.is_cut;
}

static bool name_kernel(struct probe_spaces *spaces, const struct report_text *text,
			struct stack_names *names)
{
	const uint64_t *addresses = (const uint64_t *)text->bytes;

	for (size_t i = 0; i < text->length / sizeof(*addresses); i++)
		add_name(names, probe_kernel_name(spaces, addresses[i] - 1), FRAME_KERNEL);
	return text->flags & OT_TEXT_CUT;
}

void stack_name(struct probe_spaces *spaces, const struct report_text *text,
		struct stack_names *names)
{
	names->depth = 0;
	if ((text->flags & OT_TEXT_USER_STACK ? name_user : name_kernel)(spaces, text, names))
		add_name(names, FRAME_CUT, FRAME_KEY);
}
