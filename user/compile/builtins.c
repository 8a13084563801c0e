// SPDX-License-Identifier: GPL-2.0
/* Functions, casts and tests of text. */
#include <string.h>

#include "compile/parser.h"
#include "compile/query.h"
#include "util/alloc.h"

#define DEFAULT_CUT 1024
#define UP_TO_NUL (-1)

static const struct {
	const char *name;
	struct integer_type type;
} integer_types[] = {
	{ "u8", { 1, false } },	  { "u16", { 2, false } }, { "u32", { 4, false } },
	{ "u64", { 8, false } },  { "s8", { 1, true } },   { "s16", { 2, true } },
	{ "s32", { 4, true } },	  { "s64", { 8, true } },  { "char", { 1, true } },
	{ "short", { 2, true } }, { "int", { 4, true } },  { "long", { 8, true } },
};

bool integer_type_find(const struct token *name, struct integer_type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(integer_types); i++) {
		if (token_is(name, integer_types[i].name)) {
			*type = integer_types[i].type;
			return true;
		}
	}
	return false;
}

void term_cast(struct pool *pool, struct integer_type type, struct term *term)
{
	*term = (struct term){
		.node = type.is_signed ? node_extend(pool, term->node, type.size) :
					 node_mask(pool, term->node, size_mask(type.size)),
		.shown.type = type.is_signed ? OT_COLUMN_SIGNED : OT_COLUMN_UNSIGNED,
	};
}

static bool text_matches(enum ot_match how, const char *text, const char *pattern)
{
	if (how == OT_MATCH_CONTAINS)
		return strstr(text, pattern);
	return !strncmp(text, pattern, strlen(pattern) + (how == OT_MATCH_EQUAL));
}

/* A value with names is tested by its number. */
static int match_names(struct parser *parser, enum ot_match how, const struct term *text,
		       const struct term *pattern, struct term *term)
{
	const struct definition *definition = text->definition;
	struct pool *pool = parser->pool;
	const struct node *value = text->node;

	term->node = node_constant(pool, 0);
	array_for_each(name, definition->names, definition->name_count)
		if (text_matches(how, name->text, pattern->literal))
			term->node =
				node_logic(pool, NODE_OR_ELSE, term->node,
					   node_in_range(pool, value, range_only(name->value)));
	/* The answer for func is a constant that differs between sites. */
	if (value->kind == NODE_PIN && definition->name_count == 1)
		term->node = node_pin(pool, term->node, value->needs, text->start);
	if (definition->name_count > 1 && term->node == node_constant(pool, 0))
		return fail_at(parser, pattern->start,
			       "%s is never that; it has values such as \"%s\" and \"%s\"",
			       definition->name, definition->names[0].text,
			       definition->names[1].text);
	return 0;
}

static const struct node *mask_text_id(struct pool *pool, const struct term *text)
{
	uint64_t mask = text->definition->text_id_mask;

	return mask ? node_arithmetic(pool, OT_OP_AND, text->node,
				      node_constant(pool, (int64_t)mask)) :
		      text->node;
}

int term_of_match(struct parser *parser, enum ot_match how, const struct term *text,
		  const struct term *pattern, struct term *term)
{
	struct pool *pool = parser->pool;

	if (!pattern->literal)
		return fail_at(parser, pattern->start,
			       "text can only be compared with a string in quotes");
	if (strlen(pattern->literal) > OT_MAX_PATTERN)
		return fail_at(parser, pattern->start,
			       "a string to compare with may have at most %d bytes",
			       OT_MAX_PATTERN);
	if (text->definition && text->definition->kind == DEFINED_AS_STACK)
		return fail_at(parser, text->start,
			       "a stack gets its names only in the report, so it cannot be tested");
	if (text->definition && text->definition->name_count)
		return match_names(parser, how, text, pattern, term);
	if (!term_is_text(text))
		return fail_at(
			parser, text->start,
			"this is a number, and cannot be compared with text; str() reads the text at an address");
	if (text->literal)
		term->node =
			node_constant(pool, text_matches(how, text->literal, pattern->literal));
	else if (node_is_string(text->node))
		term->node = node_match(pool, text->node, how, pattern->literal);
	else if (!text->definition || text->node->kind == NODE_SELECT)
		return fail_at(parser, text->start,
			       "text that ?: chose cannot be tested; test each side on its own");
	else if (how == OT_MATCH_EQUAL)
		term->node = node_in_range(
			pool, mask_text_id(pool, text),
			range_only((text->definition->text_id ?: literal_value)(pattern->literal)));
	else
		return fail_at(parser, text->start,
			       "%s can only be tested with == and !=", text->definition->name);
	return 0;
}

static int need_address(const struct parser *parser, const struct term *address)
{
	for (const struct scope *scope = parser->unit->scope; scope; scope = scope->outer)
		if (scope->no_memory)
			return fail_at(parser, address->start, "memory cannot be read: %s",
				       scope->no_memory);
	return term_need_number(parser, address);
}

static int read_string(struct parser *parser, const struct term *address, const struct node *length,
		       unsigned int cut, struct term *term)
{
	if (need_address(parser, address))
		return -1;
	term->node = node_string(parser->pool, address->node, length, cut);
	term->shown.type = OT_COLUMN_TEXT;
	return 0;
}

static int call_str(struct parser *parser, const struct term *arguments, struct term *term)
{
	return read_string(parser, arguments, node_constant(parser->pool, UP_TO_NUL), DEFAULT_CUT,
			   term);
}

/* A negative length, such as a failed read() gives, is an empty text. */
static int call_str_with_length(struct parser *parser, const struct term *arguments,
				struct term *term)
{
	struct pool *pool = parser->pool;
	const struct node *zero = node_constant(pool, 0), *length = arguments[1].node;

	if (term_need_number(parser, &arguments[1]))
		return -1;
	length = node_select(pool, node_less(pool, length, zero), zero, length);
	return read_string(parser, arguments, length, OT_MAX_TEXT, term);
}

static int call_strn(struct parser *parser, const struct term *arguments, struct term *term)
{
	const struct node *cut = arguments[1].node;

	if (cut->kind != NODE_CONSTANT || cut->number < 1 || cut->number > OT_MAX_TEXT)
		return fail_at(parser, arguments[1].start,
			       "the limit of strn() is a constant from 1 to %d", OT_MAX_TEXT);
	return read_string(parser, arguments, node_constant(parser->pool, UP_TO_NUL), cut->number,
			   term);
}

static int call_contains(struct parser *parser, const struct term *arguments, struct term *term)
{
	return term_of_match(parser, OT_MATCH_CONTAINS, &arguments[0], &arguments[1], term);
}

static int call_startswith(struct parser *parser, const struct term *arguments, struct term *term)
{
	return term_of_match(parser, OT_MATCH_PREFIX, &arguments[0], &arguments[1], term);
}

static int call_hex(struct parser *parser, const struct term *arguments, struct term *term)
{
	term->node = arguments->node;
	term->shown.type = OT_COLUMN_HEX;
	return term_need_number(parser, arguments);
}

static const struct function {
	const char *name, *usage;
	size_t argument_count;
	int (*call)(struct parser *parser, const struct term *arguments, struct term *term);
} functions[] = {
	{ "str", "str(address)", 1, call_str },
	{ "str", "str(address, length)", 2, call_str_with_length },
	{ "strn", "strn(address, limit)", 2, call_strn },
	{ "contains", "contains(text, \"part\")", 2, call_contains },
	{ "startswith", "startswith(text, \"start\")", 2, call_startswith },
	{ "hex", "hex(number)", 1, call_hex },
};

static int read_integer(struct parser *parser, const struct token *name, struct integer_type type,
			const struct term *arguments, size_t count, struct term *term)
{
	if (name->length > strlen("u64") || token_is(name, "int"))
		return fail_at(parser, name->start,
			       "write (%.*s)x for a cast, or s%u(address) to read memory",
			       (int)name->length, name->start, 8 * type.size);
	if (count != 1)
		return fail_at(parser, name->start, "write %.*s(address)", (int)name->length,
			       name->start);
	if (need_address(parser, arguments))
		return -1;
	term->node = node_load(parser->pool, arguments->node, type.size);
	term_cast(parser->pool, type, term);
	return 0;
}

int term_of_call(struct parser *parser, const struct token *name, const struct term *arguments,
		 size_t count, struct term *term)
{
	struct integer_type type;
	const char *usage = NULL;

	if (integer_type_find(name, &type))
		return read_integer(parser, name, type, arguments, count, term);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (!token_is(name, functions[i].name))
			continue;
		if (count == functions[i].argument_count)
			return functions[i].call(parser, arguments, term);
		usage = functions[i].usage;
	}
	if (usage)
		return fail_at(parser, name->start, "write %s", usage);
	return fail_at(
		parser, name->start,
		"unknown function %.*s. There are u8, u16, u32, u64, s8, s16, s32, s64, str, strn, contains, startswith and hex",
		(int)name->length, name->start);
}
