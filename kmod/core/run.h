/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interpreter. The few steps that make up most programs have a fast path, inlined into each
 * handler. A fast path either succeeds or changes nothing, and then ot_step_run(), which defines
 * every operation, takes the step from the start.
 */
#ifndef OT_CORE_RUN_H
#define OT_CORE_RUN_H

#include "core/machine.h"

enum ot_path {
	OT_PATH_GENERAL,
	OT_PATH_OR, /* a move too, whose second operand reads as 0 */
	OT_PATH_JUMP,
	OT_PATH_LOAD,
	OT_PATH_EXPECT,
	OT_PATH_COUNT, /* from here on: a record with a short key */
	OT_PATH_BLOCKS,
	OT_PATH_HISTOGRAM,
};

struct ot_step {
	u32 path;
	u32 cells; /* the offset in the machine of the table's cells */
	union {
		u64 size_mask;
		u64 scale;
	};
	u64 stretch;
	const struct ot_step *next, *branch; /* as a next step, NULL is the end */
	struct ot_insn insn;
	u64 written; /* the verifier's */
};

enum ot_outcome {
	OT_DECLINED,
	OT_GO_ON,
	OT_BRANCH
};

/* Readies the steps of a verified program. */
void ot_steps_prepare(struct ot_step *steps, unsigned int count, const struct ot_store *store);
enum ot_outcome ot_step_run(struct ot_machine *machine, const struct ot_step *step);

static inline bool ot_always_jumps(const struct ot_insn *insn)
{
	return insn->op == OT_OP_JUMP && insn->operand[1].mask == ~0ULL;
}

/* Not an index, whose bounds a distribution's compiler would check again after the verifier. */
static __always_inline u64 *ot_space(const struct ot_machine *machine, u32 space)
{
	return *(machine->space + space);
}

static __always_inline u64 ot_operand_value(const struct ot_machine *machine,
					    const struct ot_operand *operand)
{
	return ot_space(machine, operand->space)[operand->index] & operand->mask;
}

static __always_inline u64 ot_operand(const struct ot_machine *machine, const struct ot_step *step,
				      unsigned int number)
{
	return ot_operand_value(machine, &step->insn.operand[number]);
}

static __always_inline u64 *ot_result(struct ot_machine *machine, const struct ot_step *step)
{
	return &ot_space(machine, step->insn.result_space)[step->insn.result_index];
}

static __always_inline bool ot_jump_taken(const struct ot_machine *machine,
					  const struct ot_step *step)
{
	return ot_operand(machine, step, 0) - step->insn.imm <= step->insn.operand[1].mask;
}

static __always_inline bool ot_as_expected(const struct ot_machine *machine,
					   const struct ot_step *step, u64 value)
{
	return likely(value) && likely(value == ot_operand(machine, step, 1));
}

static __always_inline struct ot_cell *ot_step_cell(struct ot_machine *machine,
						    const struct ot_step *step, u64 first,
						    u64 second)
{
	const struct ot_trie *cells = (const struct ot_trie *)((char *)machine + step->cells);
	const u64 key[OT_SHORT_KEY] = { first, second };

	return (struct ot_cell *)ot_trie_find(cells, key, OT_SHORT_KEY);
}

static __always_inline bool ot_try_record(struct ot_machine *machine, const struct ot_step *step)
{
	struct ot_cell *cell = ot_step_cell(machine, step, ot_operand(machine, step, 1),
					    ot_operand(machine, step, 2));
	u64 value = ot_operand(machine, step, 0);

	if (unlikely(!cell))
		return false;
	if (step->path == OT_PATH_HISTOGRAM)
		return ot_cell_try_histogram(cell, value * step->scale, step->stretch);
	/* New blocks are common, so they are not left to the general path. */
	if (step->path == OT_PATH_BLOCKS &&
	    unlikely(!ot_blocks_try_count(cell->blocks, &cell->tally, value)) &&
	    !ot_blocks_count(cell->blocks, &cell->tally, &machine->heap, value))
		return false;
	cell->count++;
	return true;
}

/* It reads a whole word whatever the size; at the end of a mapping the general path takes over. */
static __always_inline bool ot_try_load(const struct ot_step *step, u64 base, u64 *value)
{
	if (unlikely(!ot_user_word(base + step->insn.imm, value)))
		return false;
	*value &= step->size_mask;
	return true;
}

static __always_inline bool ot_try_read(struct ot_machine *machine, const struct ot_step *step)
{
	u64 value;

	if (!ot_try_load(step, ot_operand(machine, step, 0), &value))
		return false;
	if (step->path == OT_PATH_EXPECT)
		return ot_as_expected(machine, step, value);
	*ot_result(machine, step) = value;
	return true;
}

/*
 * Whether the usual way through a program is: load a pointer, expect one field behind it, and add
 * another to a histogram. ot_try_field_histogram() then does all four steps, or nothing.
 */
bool ot_is_field_histogram(const struct ot_step *first);

static __always_inline bool ot_try_field_histogram(struct ot_machine *machine,
						   const struct ot_step *first)
{
	const struct ot_step *record;
	u64 pointer, checked, value;
	struct ot_cell *cell;

	if (!ot_try_load(first, ot_operand(machine, first, 0), &pointer) ||
	    !ot_try_load(first + 1, pointer, &checked) ||
	    !ot_as_expected(machine, first + 1, checked) ||
	    !ot_try_load(first + 2, pointer, &value))
		return false;
	record = first[2].next;
	cell = ot_step_cell(machine, record, ot_operand(machine, record, 1), checked);
	return likely(cell) && ot_cell_try_histogram(cell, value * record->scale, record->stretch);
}

/*
 * Gives false if the program declined the call. in_task is a constant: whether the handler is
 * known to run in the task's own context, where its memory can be read directly.
 */
static __always_inline bool ot_run(struct ot_machine *machine, const struct ot_step *step,
				   bool in_task)
{
	do {
		enum ot_outcome outcome;

		if (step->path >= OT_PATH_COUNT) {
			if (likely(ot_try_record(machine, step))) {
				step = step->next;
				continue;
			}
		} else if (in_task && step->path >= OT_PATH_LOAD) {
			if (likely(ot_try_read(machine, step))) {
				step = step->next;
				continue;
			}
		} else if (step->path == OT_PATH_JUMP) {
			step = ot_jump_taken(machine, step) ? step->branch : step->next;
			continue;
		} else if (step->path == OT_PATH_OR) {
			*ot_result(machine, step) =
				ot_operand(machine, step, 0) | ot_operand(machine, step, 1);
			step = step->next;
			continue;
		}
		outcome = ot_step_run(machine, step);
		if (outcome == OT_DECLINED)
			return false;
		step = outcome == OT_BRANCH ? step->branch : step->next;
	} while (step);
	return true;
}

#endif
