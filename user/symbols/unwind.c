// SPDX-License-Identifier: GPL-2.0
/*
 * libdw reads the call frame information, once for each address of a file. Its own unwinder keeps
 * that for each process, and a database has thousands, so the rules are applied here.
 */
#include "symbols/unwind.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/file.h"

#define MAX_OPERANDS 8

struct walk {
	const struct unwind_sample *sample;
	uint64_t registers[UNWIND_REGISTERS];
	uint64_t frame_address;
	bool was_interrupted; /* so the instruction pointer is no return address */
	bool follows_frame_pointers;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_LOST,
};

static bool read_segment_word(const void *bytes, size_t size, uint64_t offset, uint64_t *value)
{
	if (size < sizeof(*value) || offset > size - sizeof(*value))
		return false;
	memcpy(value, (const char *)bytes + offset, sizeof(*value));
	return true;
}

bool unwind_read_word(const struct unwind_sample *sample, uint64_t address, uint64_t *value)
{
	size_t first_size = MIN(sample->interrupted_offset ?: sample->size, sample->size);

	return read_segment_word(sample->stack, first_size, address - sample->registers[UNWIND_SP],
				 value) ||
	       read_segment_word((const char *)sample->stack + first_size,
				 sample->size - first_size, address - sample->interrupted_sp,
				 value);
}

static bool read_stack(const struct walk *walk, uint64_t address, uint64_t *value)
{
	return unwind_read_word(walk->sample, address, value);
}

static bool is_callee_saved(uint64_t number)
{
	return number == OT_DWARF_BX || number == OT_DWARF_BP ||
	       (number >= OT_DWARF_R12 && number < OT_DWARF_REGISTER_COUNT);
}

static bool read_register(const struct walk *walk, uint64_t number, uint64_t plus, uint64_t *value)
{
	if (number >= UNWIND_REGISTERS || !(walk->was_interrupted || is_callee_saved(number) ||
					    number == UNWIND_SP || number == UNWIND_IP))
		return false;
	*value = walk->registers[number] + plus;
	return true;
}

/* Whether the operation is one that takes nothing from the stack, and its value. */
static bool produce(const struct walk *walk, const Dwarf_Op *op, uint64_t *value)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = walk->frame_address;
		return true;
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(walk, op->atom - DW_OP_breg0, op->number, value);
	case DW_OP_bregx:
		return read_register(walk, op->number, op->number2, value);
	default:
		return false;
	}
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* Knows what compilers, linkers (for the PLT) and the C library (for signals) write. */
static bool evaluate(const struct walk *walk, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
	uint64_t stack[MAX_OPERANDS];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (depth < MAX_OPERANDS && produce(walk, op, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || op->atom != DW_OP_deref ||
			 !read_stack(walk, stack[depth - 1], &stack[depth - 1]))
			return false;
	}
	if (depth)
		*result = stack[depth - 1];
	return depth;
}

static enum step recover(const struct walk *walk, Dwarf_Frame *frame, size_t which, uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	uint64_t address;
	size_t count;
	bool is_found;

	if (dwarf_frame_register(frame, (int)which, room, &ops, &count))
		return STEP_LOST;
	if (!count)
		return ops ? STEP_OUTERMOST : STEP_LOST;
	if (ops[0].atom == DW_OP_regx)
		is_found = read_register(walk, ops[0].number, 0, value);
	else if (ops[count - 1].atom == DW_OP_stack_value)
		is_found = evaluate(walk, ops, count - 1, value);
	else
		is_found = evaluate(walk, ops, count, &address) && read_stack(walk, address, value);
	return is_found ? STEP_TAKEN : STEP_LOST;
}

static enum step step_by_rules(struct walk *walk, Dwarf_Frame *frame)
{
	uint64_t caller[UNWIND_REGISTERS];
	bool is_signal = false;
	enum step step;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal) < 0 ||
	    dwarf_frame_cfa(frame, &ops, &count) ||
	    !evaluate(walk, ops, count, &walk->frame_address))
		return STEP_LOST;
	memcpy(caller, walk->registers, sizeof(caller));
	step = recover(walk, frame, UNWIND_IP, &caller[UNWIND_IP]);
	if (step != STEP_TAKEN)
		return step;
	/* One that is not found keeps its value: it was never saved, or has been popped again. */
	for (size_t i = 0; i < OT_DWARF_REGISTER_COUNT; i++)
		if (is_signal || is_callee_saved(i))
			recover(walk, frame, i, &caller[i]);
	caller[UNWIND_SP] = walk->frame_address;
	/*
	 * Frames must rise, except from an alternate signal stack. An interrupted frame is empty if
	 * it has popped its return address, as vfork() does.
	 */
	if (!is_signal && caller[UNWIND_SP] < walk->registers[UNWIND_SP] + !walk->was_interrupted)
		return STEP_LOST;
	memcpy(walk->registers, caller, sizeof(caller));
	walk->was_interrupted = is_signal;
	walk->follows_frame_pointers = false;
	return STEP_TAKEN;
}

static enum step step_by_frame_pointer(struct walk *walk)
{
	uint64_t *registers = walk->registers, base = registers[UNWIND_BP];

	/* Code that keeps no frame pointer may have 0 there for any reason. */
	if (!base && walk->follows_frame_pointers)
		return STEP_OUTERMOST;
	/* The dynamic linker's entry point has no call frame information. */
	if (registers[UNWIND_SP] == walk->sample->initial_sp)
		return STEP_OUTERMOST;
	if (base < registers[UNWIND_SP] || !read_stack(walk, base, &registers[UNWIND_BP]) ||
	    !read_stack(walk, base + sizeof(base), &registers[UNWIND_IP]))
		return STEP_LOST;
	registers[UNWIND_SP] = base + 2 * sizeof(base);
	walk->was_interrupted = false;
	walk->follows_frame_pointers = true;
	return STEP_TAKEN;
}

static enum step step_out(struct walk *walk, const struct space *space, uint64_t address)
{
	struct code_file *file = space_file_at(space, &address);
	Dwarf_Frame *frame = file ? file_frame_at(file, address) : NULL;

	return frame ? step_by_rules(walk, frame) : step_by_frame_pointer(walk);
}

size_t unwind(struct space *space, const struct unwind_sample *sample, uint64_t *addresses,
	      size_t limit, bool *is_cut)
{
	struct walk walk = { .sample = sample, .was_interrupted = true };
	enum step step = STEP_TAKEN;
	size_t count = 0;

	memcpy(walk.registers, sample->registers, sizeof(walk.registers));
	while (step == STEP_TAKEN && count < limit && walk.registers[UNWIND_IP]) {
		addresses[count] = walk.registers[UNWIND_IP] - !walk.was_interrupted;
		step = step_out(&walk, space, addresses[count++]);
	}
	*is_cut = step != STEP_OUTERMOST;
	return count;
}
