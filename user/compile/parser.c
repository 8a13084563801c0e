// SPDX-License-Identifier: GPL-2.0
#include "compile/parser.h"

#include <stdlib.h>
#include <string.h>

#include "compile/query.h"
#include "oratrace/names.h"
#include "util/alloc.h"

enum operator_kind {
	ARITHMETIC,
	SHIFT_RIGHT,
	EQUALITY,
	ORDER,
	LOGIC,
};

/* A comparison is == or <, perhaps with its sides swapped or its result negated. */
static const struct infix {
	const char *symbol;
	unsigned int precedence;
	enum operator_kind kind;
	unsigned int op;
	bool swapped, negated;
} operators[] = {
	{ "||", 1, LOGIC, .op = NODE_OR_ELSE },
	{ "&&", 2, LOGIC, .op = NODE_AND_THEN },
	{ "|", 3, ARITHMETIC, .op = OT_OP_OR },
	{ "^", 4, ARITHMETIC, .op = OT_OP_XOR },
	{ "&", 5, ARITHMETIC, .op = OT_OP_AND },
	{ "==", 6, EQUALITY, .negated = false },
	{ "!=", 6, EQUALITY, .negated = true },
	{ "<", 7, ORDER, .swapped = false },
	{ ">", 7, ORDER, .swapped = true },
	{ ">=", 7, ORDER, .negated = true },
	{ "<=", 7, ORDER, .swapped = true, .negated = true },
	{ "<<", 8, ARITHMETIC, .op = OT_OP_SHL },
	{ ">>", 8, SHIFT_RIGHT, .op = OT_OP_SHR },
	{ "+", 9, ARITHMETIC, .op = OT_OP_ADD },
	{ "-", 9, ARITHMETIC, .op = OT_OP_SUB },
	{ "*", 10, ARITHMETIC, .op = OT_OP_MUL },
	{ "/", 10, ARITHMETIC, .op = OT_OP_DIV },
	{ "%", 10, ARITHMETIC, .op = OT_OP_MOD },
};

static int parse_choice(struct parser *parser, struct term *term);
static int parse_unary(struct parser *parser, struct term *term);

int64_t literal_value(const char *text)
{
	return ot_text_id(text, strlen(text), 0);
}

void unit_free(struct unit *unit)
{
	pool_free(&unit->pool);
	free(unit->expansions);
	free(unit->literals);
}

static struct token take(struct parser *parser)
{
	struct token token = parser->token;

	parser->token = token_after(&token);
	return token;
}

static bool accept(struct parser *parser, const char *word)
{
	if (!token_is(&parser->token, word))
		return false;
	take(parser);
	return true;
}

static int fail_expected(const struct parser *parser, const char *wanted)
{
	const struct token *token = &parser->token;

	if (token->kind == TOKEN_INVALID)
		return fail_at(parser, token->start, "%s", token->complaint);
	if (token_is(token, "and") || token_is(token, "or"))
		return fail_at(parser, token->start, "write && for and, and || for or");
	if (token->kind == TOKEN_END)
		return fail_at(parser, token->start, "expected %s, but the expression ends",
			       wanted);
	return fail_at(parser, token->start, "expected %s", wanted);
}

static int expect(struct parser *parser, const char *symbol)
{
	return accept(parser, symbol) ? 0 : fail_expected(parser, symbol);
}

int term_need_number(const struct parser *parser, const struct term *term)
{
	if (term_is_text(term))
		return fail_at(
			parser, term->start,
			"this is text, where a number is needed; test text with ==, !=, contains() or startswith()");
	return 0;
}

static void keep_literal(struct unit *unit, const struct term *term)
{
	if (term->literal)
		*array_push(unit->literals, unit->literal_count) = term->literal;
}

/* Every recursion of the grammar passes through here. */
static int nest(struct parser *parser, int (*parse)(struct parser *, struct term *),
		struct term *term)
{
	int result;

	if (parser->unit->depth == EXPRESSION_MAX_DEPTH)
		return fail_at(parser, parser->token.start,
			       "the expression is nested more than %d deep", EXPRESSION_MAX_DEPTH);
	parser->unit->depth++;
	result = parse(parser, term);
	parser->unit->depth--;
	return result;
}

static int parse_call(struct parser *parser, const struct token *name, struct term *term)
{
	struct term arguments[MAX_ARGUMENTS];
	size_t count = 0;

	do {
		if (nest(parser, parse_choice, &arguments[count++]))
			return -1;
	} while (count < MAX_ARGUMENTS && accept(parser, ","));
	return expect(parser, ")") ?: term_of_call(parser, name, arguments, count, term);
}

static void term_of_string(struct pool *pool, const struct token *token, struct term *term)
{
	char *text __free = token_string(token);

	term->literal = pool_text(pool, text);
	term->node = node_constant(pool, literal_value(text));
	term->shown.type = OT_COLUMN_NAMED;
	term->shown.label_set = LABEL_SET_LITERALS;
}

static int parse_primary(struct parser *parser, struct term *term)
{
	bool is_register = accept(parser, "%");
	struct token token = parser->token;

	if (is_register && token.kind != TOKEN_NAME)
		return fail_expected(parser, "a register, as in %rdi");
	if (accept(parser, "("))
		return nest(parser, parse_choice, term) ?: expect(parser, ")");
	if (token.kind != TOKEN_NAME && token.kind != TOKEN_NUMBER && token.kind != TOKEN_STRING)
		return fail_expected(parser, "a value");
	take(parser);
	if (is_register)
		return term_of_register(parser, &token, term);
	if (token.kind == TOKEN_NAME)
		return accept(parser, "(") ? parse_call(parser, &token, term) :
					     term_of_name(parser, &token, term);
	if (token.kind == TOKEN_STRING) {
		term_of_string(parser->pool, &token, term);
	} else {
		term->node = node_constant(parser->pool, token.number);
		term->shown.is_time = token.is_time;
	}
	return 0;
}

/* (int), (u32), (unsigned), (unsigned char) and so on. */
static bool accept_cast(struct parser *parser, struct integer_type *type)
{
	struct parser ahead = *parser;
	bool is_unsigned;

	if (!accept(&ahead, "("))
		return false;
	is_unsigned = accept(&ahead, "unsigned");
	if (integer_type_find(&ahead.token, type))
		take(&ahead);
	else if (is_unsigned)
		type->size = sizeof(int);
	else
		return false;
	if (!accept(&ahead, ")"))
		return false;
	if (is_unsigned)
		type->is_signed = false;
	*parser = ahead;
	return true;
}

static int parse_operand(struct parser *parser, struct term *term)
{
	return nest(parser, parse_unary, term) ?: term_need_number(parser, term);
}

static int parse_prefixed(struct parser *parser, struct term *term)
{
	char sign = *take(parser).start;
	struct pool *pool = parser->pool;
	struct term a;

	if (parse_operand(parser, &a))
		return -1;
	if (sign == '!')
		term->node = node_not(pool, a.node);
	else if (sign == '~')
		term->node = node_arithmetic(pool, OT_OP_XOR, a.node, node_constant(pool, -1));
	else
		term->node = node_arithmetic(pool, sign == '-' ? OT_OP_SUB : OT_OP_ADD,
					     node_constant(pool, 0), a.node);
	term->shown.is_time = a.shown.is_time && (sign == '-' || sign == '+');
	return 0;
}

static int parse_unary(struct parser *parser, struct term *term)
{
	const struct token first = parser->token;
	struct integer_type type;
	int result;

	*term = (struct term){ 0 };
	if (accept_cast(parser, &type)) {
		result = parse_operand(parser, term);
		if (!result)
			term_cast(parser->pool, type, term);
	} else if (first.kind == TOKEN_SYMBOL && first.length == 1 &&
		   strchr("+-!~", *first.start)) {
		result = parse_prefixed(parser, term);
	} else {
		result = parse_primary(parser, term);
	}
	term->start = first.start;
	return result;
}

static const struct node *combine_numbers(struct pool *pool, const struct infix *infix,
					  const struct term *a, const struct term *b)
{
	switch (infix->kind) {
	case LOGIC:
		return node_logic(pool, infix->op, a->node, b->node);
	case EQUALITY:
		return node_equal(pool, a->node, b->node);
	case ORDER:
		return infix->swapped ? node_less(pool, b->node, a->node) :
					node_less(pool, a->node, b->node);
	case SHIFT_RIGHT:
		if (a->shown.type != OT_COLUMN_UNSIGNED)
			return node_signed_shift(pool, a->node, b->node);
		break;
	case ARITHMETIC:
		break;
	}
	return node_arithmetic(pool, infix->op, a->node, b->node);
}

static int combine(struct parser *parser, const struct infix *infix, struct term *a,
		   const struct term *b)
{
	bool is_arithmetic = infix->kind == ARITHMETIC;
	struct term result = { .start = a->start };

	if (infix->kind == EQUALITY && (term_is_text(a) || term_is_text(b))) {
		if (term_of_match(parser, OT_MATCH_EQUAL, b->literal ? a : b, b->literal ? b : a,
				  &result))
			return -1;
	} else if (term_need_number(parser, a) || term_need_number(parser, b)) {
		return -1;
	} else if (is_arithmetic && (infix->op == OT_OP_DIV || infix->op == OT_OP_MOD) &&
		   *b->start == '0' && !b->node->number) {
		return fail_at(parser, b->start, "this divides by zero");
	} else {
		result.node = combine_numbers(parser->pool, infix, a, b);
	}
	if (infix->negated)
		result.node = node_not(parser->pool, result.node);
	if (is_arithmetic && (infix->op == OT_OP_ADD || infix->op == OT_OP_SUB))
		result.shown.is_time = a->shown.is_time || b->shown.is_time;
	*a = result;
	return 0;
}

static const struct infix *infix_at(const struct token *token)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (token_is(token, operators[i].symbol))
			return &operators[i];
	return NULL;
}

static int parse_binary(struct parser *parser, unsigned int above, struct term *term)
{
	const struct infix *infix;
	struct term right;

	if (parse_unary(parser, term))
		return -1;
	while ((infix = infix_at(&parser->token)) && infix->precedence > above) {
		take(parser);
		if (parse_binary(parser, infix->precedence, &right) ||
		    combine(parser, infix, term, &right))
			return -1;
	}
	return 0;
}

static int parse_choice(struct parser *parser, struct term *term)
{
	struct presentation shown = { 0 };
	struct term a, b;

	if (parse_binary(parser, 0, term))
		return -1;
	if (!accept(parser, "?"))
		return 0;
	if (term_need_number(parser, term) || nest(parser, parse_choice, &a) ||
	    expect(parser, ":") || nest(parser, parse_choice, &b))
		return -1;
	if (term_is_text(&a) != term_is_text(&b) || term_is_quoted(&a) != term_is_quoted(&b))
		return fail_at(
			parser, b.start,
			"both sides of ?: must be numbers, or both strings in quotes, or both traced text");
	keep_literal(parser->unit, &a);
	keep_literal(parser->unit, &b);
	if (term_is_quoted(&a))
		shown = a.shown;
	else if (a.shown.type == b.shown.type && a.shown.type != OT_COLUMN_NAMED)
		shown.type = a.shown.type;
	shown.is_time = a.shown.is_time || b.shown.is_time;
	*term = (struct term){ .node = node_select(parser->pool, term->node, a.node, b.node),
			       .start = term->start,
			       .shown = shown };
	return 0;
}

int parse_term(struct unit *unit, const char *expression, enum when registers, struct term *term)
{
	struct parser parser = { unit, &unit->pool, expression, token_at(expression), registers };

	if (strlen(expression) > EXPRESSION_MAX_LENGTH)
		return fail("an expression may have at most %d characters", EXPRESSION_MAX_LENGTH);
	if (nest(&parser, parse_choice, term))
		return -1;
	return parser.token.kind == TOKEN_END ? 0 : fail_expected(&parser, "an operator");
}

int parse_number(struct unit *unit, const char *expression, struct term *term)
{
	return parse_term(unit, expression, WHEN_ENTRY, term) ?:
		       term_need_number(&(struct parser){ .expression = expression }, term);
}

int parse_key(struct unit *unit, const char *expression, struct term *term)
{
	if (parse_term(unit, expression, WHEN_ENTRY, term))
		return -1;
	keep_literal(unit, term);
	return 0;
}

int expression_constant(const char *expression, int64_t *value)
{
	struct unit unit __attribute__((cleanup(unit_free))) = { 0 };
	struct term term;

	if (parse_number(&unit, expression, &term) || term.node->kind != NODE_CONSTANT)
		return fail("'%s' is not a number, such as 100, 0x40 or 10ms", expression);
	*value = term.node->number;
	return 0;
}
