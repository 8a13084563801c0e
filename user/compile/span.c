// SPDX-License-Identifier: GPL-2.0
#include "compile/span.h"

const struct definition span_latency = { .name = "latency",
					 .when = WHEN_EXIT,
					 .operand = { OT_TEMP, NAMED_TEMPS - 1, UINT64_MAX },
					 .shown.is_time = true };

struct span span_make(struct variables *variables)
{
	struct span span;

	span.depth = variables_take(variables);
	span.timed = variables_take(variables);
	span.start = variables_take(variables);
	return span;
}

void span_enter(const struct span *span, struct assembler *as)
{
	assembler_store(as, span->depth, insn_binary(OT_OP_ADD, span->depth, operand_constant(1)));
}

void span_begin(const struct span *span, struct assembler *as)
{
	unsigned int displaces = assembler_label(as);

	assembler_store(as, span->start, insn_task(OT_TASK_NOW));
	assembler_jump_if(as, span->timed, range_outside(range_only(0)), displaces);
	assembler_move(as, span->timed, span->depth);
	assembler_jump(as, LABEL_END);
	assembler_place(as, displaces);
	assembler_move(as, span->timed, span->depth);
	assembler_jump(as, LABEL_LOSE(OT_LOSS_NO_RETURN));
}

void span_end(const struct span *span, struct assembler *as)
{
	struct ot_operand is_timed, now;

	assembler_jump_if(as, span->depth, range_only(0), LABEL_LOSE(OT_LOSS_UNPAIRED));
	is_timed = assembler_compute(as, insn_binary(OT_OP_EQUAL, span->depth, span->timed));
	assembler_store(as, span->depth, insn_binary(OT_OP_SUB, span->depth, operand_constant(1)));
	assembler_jump_if(as, is_timed, range_only(0), LABEL_END);
	now = assembler_compute(as, insn_task(OT_TASK_NOW));
	assembler_move(as, span->timed, operand_constant(0));
	assembler_store(as, span_latency.operand, insn_binary(OT_OP_SUB, now, span->start));
	assembler_jump_if(as, span_latency.operand, range_between(INT64_MIN, -1),
			  LABEL_LOSE(OT_LOSS_CLOCK));
}
