/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64 register names, as places in the kernel's struct pt_regs. */
#ifndef ORACTL_TARGET_REGISTERS_H
#define ORACTL_TARGET_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The value is the low @size bytes of (the 64-bit word at @offset) >> @shift. */
struct cpu_register {
	uint8_t offset; /* in bytes, a multiple of 8 */
	uint8_t size; /* 1, 2, 4 or 8 */
	uint8_t shift; /* 8 for ah, bh, ch and dh, else 0 */
};

/* Knows rax, eax, ax, al, ah, r8d, rip and so on, in any case, without the %. No error text. */
bool register_find(const char *name, size_t length, struct cpu_register *found);

#endif
