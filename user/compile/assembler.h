/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds one program. Nothing fails before assembler_finish(), which drops needless instructions,
 * packs the temporaries, sets OT_INSN_LAST and checks the limits.
 */
#ifndef ORACTL_COMPILE_ASSEMBLER_H
#define ORACTL_COMPILE_ASSEMBLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "oratrace/abi.h"

/* A program that would do nothing has no instructions. */
struct program {
	struct ot_insn *insns;
	size_t count;
};

/* These labels need no placing. */
enum {
	LABEL_NONE,
	LABEL_END, /* the program ends */
	LABEL_DECLINE, /* so does the tracing of this call */
	LABEL_FIRST_LOSS,
	LABEL_FIRST_FREE = LABEL_FIRST_LOSS + OT_LOSSES
};

#define LABEL_LOSE(loss) (LABEL_FIRST_LOSS + (loss))

/*
 * assembler_temp() never gives the temporaries below this, so a scope can name them beforehand.
 * PAIRING_APART takes the last of them.
 */
#define NAMED_TEMPS 8

/* Zero it first. */
struct assembler {
	struct step *steps;
	size_t count;
	unsigned int labels, temps;
};

/* The values from .from to .from + .span, which may wrap around. */
struct range {
	uint64_t from, span;
};

static inline struct range range_between(int64_t least, int64_t greatest)
{
	return (struct range){ least, (uint64_t)greatest - (uint64_t)least };
}

static inline struct range range_only(int64_t value)
{
	return range_between(value, value);
}

/* Not for the range of all values. */
static inline struct range range_outside(struct range range)
{
	return (struct range){ range.from + range.span + 1, ~range.span - 1 };
}

static inline bool range_holds(struct range range, uint64_t value)
{
	return value - range.from <= range.span;
}

static inline struct ot_operand operand_at(enum ot_space space, unsigned int index)
{
	return (struct ot_operand){ space, index, UINT64_MAX };
}

static inline struct ot_operand operand_constant(int64_t value)
{
	return (struct ot_operand){ OT_CONST, 0, value };
}

static inline struct ot_operand operand_masked(struct ot_operand operand, uint64_t mask)
{
	operand.mask &= mask;
	return operand;
}

unsigned int assembler_label(struct assembler *as);
void assembler_place(struct assembler *as, unsigned int label);
struct ot_operand assembler_temp(struct assembler *as);

/* In @insn, .branch is a label, and .count must be set. This one is for those without a result. */
void assembler_emit(struct assembler *as, struct ot_insn insn);
void assembler_store(struct assembler *as, struct ot_operand result, struct ot_insn insn);

/* Gives the result, in a new temporary. */
struct ot_operand assembler_compute(struct assembler *as, struct ot_insn insn);

static inline struct ot_insn insn_binary(enum ot_op op, struct ot_operand a, struct ot_operand b)
{
	return (struct ot_insn){ .op = op, .count = 2, .operand = { a, b } };
}

static inline struct ot_insn insn_load(unsigned int size, struct ot_operand base, int64_t offset)
{
	return (struct ot_insn){
		.op = OT_OP_LOAD, .aux = size, .count = 1, .imm = offset, .operand = { base }
	};
}

static inline struct ot_insn insn_task(enum ot_task_value value)
{
	return (struct ot_insn){ .op = OT_OP_TASK, .aux = value };
}

void assembler_move(struct assembler *as, struct ot_operand result, struct ot_operand value);
void assembler_jump_if(struct assembler *as, struct ot_operand value, struct range range,
		       unsigned int label);

/* A jump to one of the ready-made labels costs nothing. */
void assembler_jump(struct assembler *as, unsigned int label);

/* Whether so much was emitted that assembler_finish() is sure to fail. */
bool assembler_is_full(const struct assembler *as);

/* Both leave the assembler empty. */
int assembler_finish(struct assembler *as, struct program *program);
void assembler_discard(struct assembler *as);

/* Turns no program into one that does nothing, where the module needs one to be there. */
void program_ensure(struct program *program);
struct program program_copy(const struct program *program);

/* Frees a site's programs. */
void programs_free(struct program programs[OT_PHASES]);

#endif
