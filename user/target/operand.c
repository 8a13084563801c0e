// SPDX-License-Identifier: GPL-2.0
#include "target/operand.h"

#include <asm/ptrace.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "target/image.h"
#include "target/symbol.h"
#include "util/alloc.h"

#define MALFORMED "its form is not understood"

/* Each parse_ function gives NULL, or the reason why the operand is unavailable. */
struct parser {
	const char *at;
	struct binary *binary;
	struct operand operand;
	uint64_t sum; /* of the terms, wrapping as the processor does */
	bool has_address; /* one term is an address in the file */
};

static bool take(struct parser *parser, char wanted)
{
	if (*parser->at != wanted)
		return false;
	parser->at++;
	return true;
}

static const char *parse_size(struct parser *parser)
{
	const char *at = parser->at + (*parser->at == '-');

	parser->operand.size = sizeof(uint64_t);
	/* The oldest notes give no size. */
	if (!strchr(at, '@'))
		return NULL;
	if (!strncmp(at + strspn(at, "0123456789"), "f@", 2))
		return "it is a floating-point number";
	if (!strchr("1248", *at) || at[1] != '@')
		return "its size is not 1, 2, 4 or 8 bytes";
	parser->operand.is_signed = at != parser->at;
	parser->operand.size = *at - '0';
	parser->at = at + 2;
	return NULL;
}

static const char *parse_register(struct parser *parser, struct cpu_register *found)
{
	const char *name;

	if (!take(parser, '%'))
		return MALFORMED;
	for (name = parser->at; isalnum((unsigned char)*parser->at);)
		parser->at++;
	if (*parser->at == ':')
		return "it is relative to a segment register";
	if (!register_find(name, parser->at - name, found))
		return "it is not in a general-purpose register";
	return NULL;
}

static const char *parse_symbol(struct parser *parser)
{
	const char *start = parser->at;
	char *name __free = NULL;
	struct symbol variable;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '.')
		parser->at++;
	if (parser->at == start || parser->has_address)
		return MALFORMED;
	name = xstrndup(start, parser->at - start);
	if (!symbol_defined(parser->binary, name))
		return "it names a variable that the symbol tables lack";
	if (symbol_find_data(parser->binary, name, &variable) || variable.kind != SYMBOL_DATA)
		return "it names something other than one ordinary variable";
	parser->sum += variable.value;
	parser->has_address = true;
	return NULL;
}

/* Numbers and at most one symbol, joined by + and -. */
static const char *parse_sum(struct parser *parser)
{
	do {
		bool negative = take(parser, '-');
		uint64_t number;
		char *end;

		if (!isdigit((unsigned char)*parser->at)) {
			const char *reason = negative ? MALFORMED : parse_symbol(parser);

			if (reason)
				return reason;
			continue;
		}
		errno = 0;
		number = strtoull(parser->at, &end, 0);
		if (errno)
			return MALFORMED;
		parser->at = end;
		parser->sum += negative ? -number : number;
	} while (take(parser, '+') || *parser->at == '-');
	return NULL;
}

/* What follows the bracket in (base), (base,index,scale) or (,index,scale). */
static const char *parse_registers(struct parser *parser)
{
	struct operand *operand = &parser->operand;
	const char *reason = *parser->at == ',' ? NULL : parse_register(parser, &operand->base);

	if (!reason && take(parser, ',')) {
		reason = parse_register(parser, &operand->index);
		operand->scale = 1;
		if (!reason && take(parser, ',')) {
			if (!*parser->at || !strchr("1248", *parser->at))
				return MALFORMED;
			operand->scale = *parser->at++ - '0';
		}
	}
	if (reason)
		return reason;
	if (operand->base.size % sizeof(uint64_t) || operand->index.size % sizeof(uint64_t))
		return "its address is narrower than 64 bits";
	return take(parser, ')') ? NULL : MALFORMED;
}

static bool is_rip(struct cpu_register found)
{
	return found.size && found.offset == offsetof(struct pt_regs, rip);
}

static uint64_t extend(uint64_t value, const struct operand *operand)
{
	unsigned int spare = 64 - 8 * operand->size;

	value <<= spare;
	return operand->is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

static const char *parse_place(struct parser *parser, uint64_t address)
{
	struct operand *operand = &parser->operand;
	const char *reason;

	if (*parser->at == '%') {
		operand->kind = OPERAND_REGISTER;
		return parse_register(parser, &operand->base);
	}
	operand->kind = take(parser, '$') ? OPERAND_CONSTANT : OPERAND_MEMORY;
	reason = *parser->at == '(' && operand->kind == OPERAND_MEMORY ? NULL : parse_sum(parser);
	if (!reason && operand->kind == OPERAND_MEMORY && take(parser, '('))
		reason = parse_registers(parser);
	if (reason)
		return reason;
	if (is_rip(operand->base) || is_rip(operand->index)) {
		if (!parser->has_address || operand->index.size)
			return MALFORMED;
		operand->kind = OPERAND_SITE_RELATIVE;
		operand->base = (struct cpu_register){ 0 };
		parser->sum -= address;
	} else if (parser->has_address && parser->binary->image->header->e_type != ET_EXEC) {
		return "it holds a fixed address in position-independent code";
	}
	if (operand->kind == OPERAND_CONSTANT)
		parser->sum = extend(parser->sum, operand);
	operand->value = (int64_t)parser->sum;
	return NULL;
}

struct operand operand_parse(const char *text, struct binary *binary, uint64_t address)
{
	struct parser parser = { .at = text, .binary = binary };
	const char *reason = parse_size(&parser);

	if (!reason)
		reason = parse_place(&parser, address);
	if (!reason && *parser.at)
		reason = MALFORMED;
	if (reason)
		return (struct operand){ .size = parser.operand.size, .reason = reason };
	return parser.operand;
}
