/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of a USDT site, which its note gives in assembler syntax: "-4@8(%rbp,%rax,2)". */
#ifndef ORACTL_TARGET_OPERAND_H
#define ORACTL_TARGET_OPERAND_H

#include "target/binary.h"
#include "target/registers.h"

enum operand_kind {
	OPERAND_UNAVAILABLE, /* see reason */
	OPERAND_CONSTANT, /* value, already cut to size and extended */
	OPERAND_REGISTER, /* base; the register may be narrower or wider than size */
	OPERAND_MEMORY, /* at base + index * scale + value; a register of size 0 is absent */
	OPERAND_SITE_RELATIVE, /* in memory at the site's run-time address (rip) + value */
};

struct operand {
	enum operand_kind kind;
	uint8_t size; /* 1, 2, 4 or 8 */
	bool is_signed;
	uint8_t scale;
	struct cpu_register base, index;
	int64_t value;
	const char *reason; /* static text */
};

/* Parses one operand of the site at @address. What it cannot understand is OPERAND_UNAVAILABLE. */
struct operand operand_parse(const char *text, struct binary *binary, uint64_t address);

#endif
