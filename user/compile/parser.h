/* SPDX-License-Identifier: GPL-2.0 */
/* Private to compile/: from text to nodes. */
#ifndef ORACTL_COMPILE_PARSER_H
#define ORACTL_COMPILE_PARSER_H

#include "compile/lexer.h"
#include "compile/node.h"

/* A node, with what is known of it only from how it was written. */
struct term {
	const struct node *node;
	const char *start; /* in the expression */
	struct presentation shown;
	const char *literal; /* if it is a string in quotes */
	const struct definition *definition; /* if it is just that name */
};

/* What the expressions of one site share. Set the first two members, and zero the rest. */
struct unit {
	const struct scope *scope;
	bool pins_entry; /* entry values must give the same exit program at every site */
	bool needs_exit;
	struct pool pool;
	struct expansion {
		const struct definition *definition;
		struct term term; /* without a node while it is being parsed */
	} *expansions;
	size_t expansion_count;
	const char **literals; /* those that may become keys */
	size_t literal_count;
	unsigned int depth;
};

struct parser {
	struct unit *unit;
	struct pool *pool;
	const char *expression;
	struct token token;
	enum when registers; /* when they are read */
};

#define fail_at(parser, at, ...) (error_record_at((parser)->expression, (at), __VA_ARGS__), -1)

void unit_free(struct unit *unit);

/* parser.c: the grammar */
int parse_term(struct unit *unit, const char *expression, enum when registers, struct term *term);
int parse_number(struct unit *unit, const char *expression, struct term *term);
int parse_key(struct unit *unit, const char *expression, struct term *term);
int term_need_number(const struct parser *parser, const struct term *term);

static inline bool term_is_quoted(const struct term *term)
{
	return term->shown.label_set == LABEL_SET_LITERALS;
}

static inline bool term_is_text(const struct term *term)
{
	return term->shown.type == OT_COLUMN_TEXT || term_is_quoted(term);
}

/* names.c: names and registers */
int term_of_name(struct parser *parser, const struct token *name, struct term *term);
int term_of_register(struct parser *parser, const struct token *name, struct term *term);

/* builtins.c: functions, casts and tests of text */
#define MAX_ARGUMENTS 2

struct integer_type {
	unsigned int size;
	bool is_signed;
};

bool integer_type_find(const struct token *name, struct integer_type *type);
void term_cast(struct pool *pool, struct integer_type type, struct term *term);
int term_of_call(struct parser *parser, const struct token *name, const struct term *arguments,
		 size_t count, struct term *term);
int term_of_match(struct parser *parser, enum ot_match how, const struct term *text,
		  const struct term *pattern, struct term *term);

#endif
