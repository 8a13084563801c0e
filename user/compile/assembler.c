// SPDX-License-Identifier: GPL-2.0
#include "compile/assembler.h"

#include <stdlib.h>

#include "compile/step.h"
#include "util/alloc.h"

/* Labels, and what tidying drops, take steps too. */
#define MAX_STEPS (16 * OT_MAX_INSNS)

unsigned int assembler_label(struct assembler *as)
{
	return LABEL_FIRST_FREE + as->labels++;
}

struct ot_operand assembler_temp(struct assembler *as)
{
	return operand_at(OT_TEMP, NAMED_TEMPS + as->temps++);
}

static struct step *append(struct assembler *as, struct ot_insn insn)
{
	struct step *step = array_push(as->steps, as->count);

	step->insn = insn;
	return step;
}

void assembler_place(struct assembler *as, unsigned int label)
{
	append(as, (struct ot_insn){ .op = OT_OP_NOP })->label = label;
}

void assembler_emit(struct assembler *as, struct ot_insn insn)
{
	append(as, insn);
}

void assembler_store(struct assembler *as, struct ot_operand result, struct ot_insn insn)
{
	append(as, insn)->result = result;
}

struct ot_operand assembler_compute(struct assembler *as, struct ot_insn insn)
{
	struct ot_operand result = assembler_temp(as);

	assembler_store(as, result, insn);
	return result;
}

void assembler_move(struct assembler *as, struct ot_operand result, struct ot_operand value)
{
	assembler_store(as, result,
			(struct ot_insn){ .op = OT_OP_MOVE, .count = 1, .operand = { value } });
}

void assembler_jump_if(struct assembler *as, struct ot_operand value, struct range range,
		       unsigned int label)
{
	struct ot_insn insn = insn_binary(OT_OP_JUMP, value, operand_constant(range.span));

	if (value.space == OT_CONST) {
		if (!range_holds(range, value.mask))
			return;
		insn.operand[1] = operand_constant(-1);
	}
	insn.imm = range.from;
	insn.branch = label;
	append(as, insn);
}

void assembler_jump(struct assembler *as, unsigned int label)
{
	assembler_jump_if(as, operand_constant(0), range_only(0), label);
}

bool assembler_is_full(const struct assembler *as)
{
	return as->count > MAX_STEPS || as->labels > MAX_STEPS;
}

static void place_endings(struct assembler *as)
{
	assembler_place(as, LABEL_END);
	append(as, (struct ot_insn){ .op = OT_OP_NOP, .flags = OT_INSN_LAST });
	assembler_place(as, LABEL_DECLINE);
	append(as, (struct ot_insn){ .op = OT_OP_DECLINE });
	for (unsigned int loss = 0; loss < OT_LOSSES; loss++) {
		assembler_place(as, LABEL_LOSE(loss));
		append(as, (struct ot_insn){ .op = OT_OP_LOSE, .aux = loss });
	}
}

static int resolve_labels(struct assembler *as)
{
	size_t *place __free = xcalloc(LABEL_FIRST_FREE + as->labels, sizeof(*place));

	for (size_t i = as->count; i--;) {
		struct step *step = &as->steps[i];

		if (step->label)
			place[step->label] = i;
		if (!step->insn.branch)
			continue;
		step->insn.branch = place[step->insn.branch];
		if (!step->insn.branch)
			return fail("a program jumps to a label that does not follow the jump");
	}
	return 0;
}

/* A temporary is in use from its first mention to its last, since jumps go forward only. */
struct packing {
	struct lifetime {
		size_t end;
		unsigned int slot; /* plus 1 */
	} *temps;
	size_t busy_until[OT_TEMPS];
};

static int pack_operand(struct packing *packing, struct ot_operand *operand, size_t now)
{
	struct lifetime *temp;

	if (operand->space != OT_TEMP)
		return 0;
	temp = &packing->temps[operand->index];
	for (unsigned int slot = 0; !temp->slot && slot < OT_TEMPS; slot++) {
		if (packing->busy_until[slot] <= now) {
			packing->busy_until[slot] = temp->end;
			temp->slot = slot + 1;
		}
	}
	if (!temp->slot)
		return fail("the expressions need more than %d values at once; simplify them",
			    OT_TEMPS);
	operand->index = temp->slot - 1;
	return 0;
}

static int pack_temps(struct assembler *as)
{
	struct lifetime *temps __free = xcalloc(NAMED_TEMPS + as->temps, sizeof(*temps));
	struct packing packing = { .temps = temps };

	for (size_t i = 0; i < as->count; i++) {
		struct step *step = &as->steps[i];

		array_for_each(operand, step_operands(step), step_operand_count(step))
			if (operand->space == OT_TEMP)
				temps[operand->index].end = i + 1;
		if (step->result.space == OT_TEMP)
			temps[step->result.index].end = i + 1;
	}
	for (size_t i = 0; i < as->count; i++) {
		struct step *step = &as->steps[i];

		array_for_each(operand, step_operands(step), step_operand_count(step))
			if (pack_operand(&packing, operand, i))
				return -1;
		if (pack_operand(&packing, &step->result, i))
			return -1;
	}
	return 0;
}

static int fail_too_long(void)
{
	return fail("the expressions need more than %d instructions; simplify them", OT_MAX_INSNS);
}

static int check_limits(const struct assembler *as)
{
	size_t text_insns = 0;

	if (as->count > OT_MAX_INSNS)
		return fail_too_long();
	array_for_each(step, as->steps, as->count)
		text_insns += ot_insn_works_on_text(&step->insn);
	if (text_insns > OT_MAX_TEXT_INSNS)
		return fail("the expressions need more than %d operations on text; simplify them",
			    OT_MAX_TEXT_INSNS);
	return 0;
}

static int finish(struct assembler *as, struct program *program)
{
	if (assembler_is_full(as))
		return fail_too_long();
	place_endings(as);
	if (resolve_labels(as))
		return -1;
	steps_tidy(as);
	if (check_limits(as) || pack_temps(as))
		return -1;
	if (step_is_end(&as->steps[0]))
		return 0;
	array_for_each(step, as->steps, as->count) {
		step->insn.result_space = step->result.space;
		step->insn.result_index = step->result.index;
		*array_push(program->insns, program->count) = step->insn;
	}
	return 0;
}

int assembler_finish(struct assembler *as, struct program *program)
{
	int result;

	*program = (struct program){ 0 };
	result = finish(as, program);
	assembler_discard(as);
	return result;
}

void assembler_discard(struct assembler *as)
{
	free(as->steps);
	*as = (struct assembler){ 0 };
}

void program_ensure(struct program *program)
{
	if (!program->count)
		array_push(program->insns, program->count)->flags = OT_INSN_LAST;
}

struct program program_copy(const struct program *program)
{
	struct program copy = { 0 };

	array_for_each(insn, program->insns, program->count)
		*array_push(copy.insns, copy.count) = *insn;
	return copy;
}

void programs_free(struct program programs[OT_PHASES])
{
	for (int phase = 0; phase < OT_PHASES; phase++) {
		free(programs[phase].insns);
		programs[phase] = (struct program){ 0 };
	}
}
