/* SPDX-License-Identifier: GPL-2.0 */
/* From a thread's registers and a copy of the top of its stack to the chain of its callers. */
#ifndef ORACTL_SYMBOLS_UNWIND_H
#define ORACTL_SYMBOLS_UNWIND_H

#include <stddef.h>

#include "oratrace/stacks.h"
#include "symbols/space.h"

/* Registers are indexed by their DWARF numbers. */
enum unwind_register {
	UNWIND_BP = OT_DWARF_BP,
	UNWIND_SP = OT_DWARF_SP,
	UNWIND_IP = OT_DWARF_REGISTER_COUNT,
	UNWIND_REGISTERS
};

struct unwind_sample {
	uint64_t registers[UNWIND_REGISTERS]; /* 0 for one that was not captured */
	const void *stack; /* the bytes from registers[UNWIND_SP] upwards */
	size_t size;
	/* These are optional: see struct ot_stack_copy. */
	uint64_t initial_sp, interrupted_sp;
	size_t interrupted_offset;
};

/* Returns false if @sample does not contain the word at @address. */
bool unwind_read_word(const struct unwind_sample *sample, uint64_t address, uint64_t *value);

/*
 * Follows call frame information, and frame pointers where there is none. Gives the number of
 * @addresses, innermost first and ready for space_name(): return addresses have 1 taken off.
 * @is_cut tells that the outermost frame was not reached.
 */
size_t unwind(struct space *space, const struct unwind_sample *sample, uint64_t *addresses,
	      size_t limit, bool *is_cut);

#endif
