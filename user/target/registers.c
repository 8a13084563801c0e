// SPDX-License-Identifier: GPL-2.0
#include "target/registers.h"

#include <asm/ptrace.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"

#define PLACE(name) offsetof(struct pt_regs, name)

static const struct cpu_register forms[] = {
	{ .size = 8 }, { .size = 4 }, { .size = 2 }, { .size = 1 }, { .size = 1, .shift = 8 },
};

static const struct {
	uint8_t offset;
	const char *names[ARRAY_SIZE(forms)];
} registers[] = {
	{ PLACE(rax), { "rax", "eax", "ax", "al", "ah" } },
	{ PLACE(rbx), { "rbx", "ebx", "bx", "bl", "bh" } },
	{ PLACE(rcx), { "rcx", "ecx", "cx", "cl", "ch" } },
	{ PLACE(rdx), { "rdx", "edx", "dx", "dl", "dh" } },
	{ PLACE(rsi), { "rsi", "esi", "si", "sil" } },
	{ PLACE(rdi), { "rdi", "edi", "di", "dil" } },
	{ PLACE(rbp), { "rbp", "ebp", "bp", "bpl" } },
	{ PLACE(rsp), { "rsp", "esp", "sp", "spl" } },
	{ PLACE(r8), { "r8", "r8d", "r8w", "r8b" } },
	{ PLACE(r9), { "r9", "r9d", "r9w", "r9b" } },
	{ PLACE(r10), { "r10", "r10d", "r10w", "r10b" } },
	{ PLACE(r11), { "r11", "r11d", "r11w", "r11b" } },
	{ PLACE(r12), { "r12", "r12d", "r12w", "r12b" } },
	{ PLACE(r13), { "r13", "r13d", "r13w", "r13b" } },
	{ PLACE(r14), { "r14", "r14d", "r14w", "r14b" } },
	{ PLACE(r15), { "r15", "r15d", "r15w", "r15b" } },
	{ PLACE(rip), { "rip" } },
};

bool register_find(const char *name, size_t length, struct cpu_register *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
			const char *known = registers[i].names[form];

			if (known && strlen(known) == length && !strncasecmp(known, name, length)) {
				*found = forms[form];
				found->offset = registers[i].offset;
				return true;
			}
		}
	}
	return false;
}
