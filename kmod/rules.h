/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding code without frame pointers, by the rules that oratrace/stacks.h describes. */
#ifndef OT_RULES_H
#define OT_RULES_H

#include "oratrace/stacks.h"

struct ot_probe;
struct task_struct;

/*
 * In a handler, with the task's memory loaded. Sets the stack's callers from @next on and moves
 * that along, and clears a top that they make needless. Gives the flags for how the walk ended.
 */
u32 ot_follow_rules(const struct ot_probe *probe, struct task_struct *task,
		    struct ot_user_stack *stack, u64 **next);

#endif
