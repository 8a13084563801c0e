/* SPDX-License-Identifier: GPL-2.0 */
/* Private to target/: what the kernel's uprobes make of x86-64 code. */
#ifndef ORACTL_TARGET_INSTRUCTION_H
#define ORACTL_TARGET_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why the instruction at @code cannot be probed, or NULL if it can. */
const char *instruction_refusal(const uint8_t *code, size_t size);

/* Decodes from the start of @code, and fails unless an instruction starts at @offset. */
int instruction_check_boundary(const uint8_t *code, size_t size, size_t offset);

enum jump {
	JUMP_NONE,
	JUMP_POSSIBLE, /* some bytes look like one, but the code could not be decoded that far */
	JUMP_FOUND,
};

/* Whether a direct jump in @code leads to @offset. */
enum jump instruction_find_jump(const uint8_t *code, size_t size, size_t offset);

/* Whether a direct jump or call in @code leads to @offset, which may be outside it or wrap. */
bool instruction_has_branch(const uint8_t *code, size_t size, size_t offset);

/*
 * Whether @code, which starts at the address @start, loads the constant @address into a register.
 */
bool instruction_loads_address(const uint8_t *code, size_t size, uint64_t start, uint64_t address);

#endif
