/* SPDX-License-Identifier: GPL-2.0 */
/* Private to the assembler: an instruction whose temporaries are not yet packed. */
#ifndef ORACTL_COMPILE_STEP_H
#define ORACTL_COMPILE_STEP_H

#include "compile/assembler.h"

struct step {
	struct ot_insn insn;
	struct ot_operand result; /* in OT_CONST if it has none */
	unsigned int label; /* placed here, on a NOP */
};

static inline struct ot_operand *step_operands(struct step *step)
{
	return step->insn.operand;
}

static inline size_t step_operand_count(const struct step *step)
{
	return step->insn.op == OT_OP_TEXT_MATCH ? 0 : step->insn.count;
}

static inline bool step_is_end(const struct step *step)
{
	return step->insn.op == OT_OP_NOP && step->insn.flags & OT_INSN_LAST;
}

/* Drops what need not run. Branches must be indexes, and the last step must end the program. */
void steps_tidy(struct assembler *as);

#endif
