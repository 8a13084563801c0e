// SPDX-License-Identifier: GPL-2.0
/* Every instruction is paid for at every hit, so none stays that can go. */
#include "compile/step.h"
#include "util/alloc.h"

static bool is_idle(const struct step *step)
{
	return step->insn.op == OT_OP_NOP && !step_is_end(step);
}

static bool is_ending(const struct step *step)
{
	return step_is_end(step) || step->insn.op == OT_OP_DECLINE || step->insn.op == OT_OP_LOSE;
}

static bool always_jumps(const struct step *step)
{
	return step->insn.op == OT_OP_JUMP && step->insn.operand[1].mask == UINT64_MAX;
}

static bool may_fail(const struct step *step)
{
	enum ot_op op = step->insn.op;

	return op == OT_OP_DIV || op == OT_OP_MOD || op == OT_OP_LOAD || op == OT_OP_TEXT_KEEP ||
	       op == OT_OP_TEXT_MATCH;
}

static void count_reads(struct step *step, size_t *reads)
{
	array_for_each(operand, step_operands(step), step_operand_count(step))
		if (operand->space == OT_TEMP)
			reads[operand->index]++;
}

/* "t = ...; x = t" becomes "x = ...". A label between them would be a step of its own. */
static void fold_moves(struct assembler *as)
{
	size_t *reads __free = xcalloc(NAMED_TEMPS + as->temps, sizeof(*reads));

	array_for_each(step, as->steps, as->count)
		count_reads(step, reads);
	for (size_t i = as->count - 1; i; i--) {
		struct step *move = &as->steps[i], *source = move - 1;
		const struct ot_operand *from = &move->insn.operand[0];

		if (move->insn.op == OT_OP_MOVE && !move->insn.flags && from->space == OT_TEMP &&
		    from->mask == UINT64_MAX && reads[from->index] == 1 &&
		    source->result.space == OT_TEMP && source->result.index == from->index) {
			source->result = move->result;
			*move = (struct step){ 0 };
		}
	}
}

static bool is_needless(const struct step *step, size_t next, const size_t *reads)
{
	if (step->insn.op == OT_OP_JUMP)
		return step->insn.branch == next;
	return step->result.space == OT_TEMP && !reads[step->result.index] && !may_fail(step);
}

/* Goes backwards, so that all that follows a step is already as short as it gets. */
static void shorten_paths(struct assembler *as)
{
	size_t *reads __free = xcalloc(NAMED_TEMPS + as->temps, sizeof(*reads));
	size_t *leads_to __free = xcalloc(as->count + 1, sizeof(*leads_to));

	for (size_t i = as->count; i--;) {
		struct step *step = &as->steps[i];
		size_t next = leads_to[i + 1];

		if (step->insn.branch)
			step->insn.branch = leads_to[step->insn.branch];
		if (is_needless(step, next, reads))
			*step = (struct step){ 0 };
		else if (always_jumps(step) && is_ending(&as->steps[step->insn.branch]))
			*step = as->steps[step->insn.branch];

		if (is_idle(step))
			leads_to[i] = next;
		else
			leads_to[i] = always_jumps(step) ? step->insn.branch : i;
		if (leads_to[i] == i && !is_ending(step) && step->insn.op != OT_OP_JUMP &&
		    step_is_end(&as->steps[next]))
			step->insn.flags |= OT_INSN_LAST;
		count_reads(step, reads);
	}
}

static void drop_unreached(struct assembler *as)
{
	bool *reached __free = xcalloc(as->count + 1, sizeof(*reached));
	size_t *moved_to __free = xcalloc(as->count, sizeof(*moved_to));
	size_t kept = 0;

	reached[0] = true;
	for (size_t i = 0; i < as->count; i++) {
		const struct step *step = &as->steps[i];

		if (!reached[i])
			continue;
		reached[step->insn.branch] = true;
		if (!is_ending(step) && !always_jumps(step) && !(step->insn.flags & OT_INSN_LAST))
			reached[i + 1] = true;
		moved_to[i] = kept;
		if (!is_idle(step))
			as->steps[kept++] = *step;
	}
	as->count = kept;
	array_for_each(step, as->steps, as->count)
		step->insn.branch = moved_to[step->insn.branch];
}

/* A last jump ends the program when it is not taken, which saves both paths a closing NOP. */
static void end_at_jumps(struct assembler *as)
{
	for (size_t i = 0; i < as->count; i++) {
		struct ot_insn *insn = &as->steps[i].insn;
		struct range range = { insn->imm, insn->operand[1].mask };

		if (insn->op != OT_OP_JUMP || always_jumps(&as->steps[i]))
			continue;
		if (step_is_end(&as->steps[insn->branch])) {
			range = range_outside(range);
			insn->imm = range.from;
			insn->operand[1].mask = range.span;
			insn->branch = i + 1;
			insn->flags |= OT_INSN_LAST;
		} else if (step_is_end(&as->steps[i + 1])) {
			insn->flags |= OT_INSN_LAST;
		}
	}
}

/* Dropping unreached code can leave a jump to the next step, so this repeats. */
void steps_tidy(struct assembler *as)
{
	size_t before;

	fold_moves(as);
	do {
		before = as->count;
		shorten_paths(as);
		drop_unreached(as);
	} while (as->count < before);
	end_at_jumps(as);
	drop_unreached(as);
}
