// SPDX-License-Identifier: GPL-2.0
/* What names and registers stand for. */

#include "compile/parser.h"
#include "compile/query.h"
#include "target/registers.h"
#include "util/alloc.h"

static unsigned int needs_of(enum when when)
{
	if (when == WHEN_ANY)
		return 0;
	return when == WHEN_ENTRY ? NEEDS_FIRST : NEEDS_LAST;
}

int term_of_register(struct parser *parser, const struct token *name, struct term *term)
{
	struct pool *pool = parser->pool;
	struct cpu_register found;
	const struct node *word;

	if (!register_find(name->start, name->length, &found))
		return fail_at(
			parser, name->start,
			"there is no register %.*s; they have names such as rax, eax, ax, al, r8 and r8d",
			(int)name->length, name->start);
	for (const struct scope *scope = parser->unit->scope; scope; scope = scope->outer)
		if (scope->no_registers)
			return fail_at(parser, name->start, "registers are not available: %s",
				       scope->no_registers);
	word = node_operand(pool, operand_at(OT_REG, found.offset / sizeof(uint64_t)),
			    needs_of(parser->registers));
	word = node_arithmetic(pool, OT_OP_SHR, word, node_constant(pool, found.shift));
	term->node = node_mask(pool, word, size_mask(found.size));
	return 0;
}

/* Each definition is parsed once, however often it is used. */
static int expand(struct parser *parser, const struct token *name,
		  const struct definition *definition, struct term *term)
{
	struct unit *unit = parser->unit;
	size_t index = unit->expansion_count;

	array_for_each(known, unit->expansions, unit->expansion_count) {
		if (known->definition != definition)
			continue;
		if (!known->term.node)
			return fail_at(parser, name->start, "%s is defined by itself",
				       definition->name);
		*term = known->term;
		return 0;
	}
	array_push(unit->expansions, unit->expansion_count)->definition = definition;
	if (parse_term(unit, definition->text, definition->when ?: WHEN_ENTRY, term))
		return fail("in the definition of %s, %s", definition->name, error_text());
	unit->expansions[index].term = *term;
	return 0;
}

static int define(struct parser *parser, const struct token *name,
		  const struct definition *definition, struct term *term)
{
	unsigned int needs = needs_of(definition->when);

	switch (definition->kind) {
	case DEFINED_AS_OPERAND:
		term->node = node_operand(parser->pool, definition->operand, needs);
		return 0;
	case DEFINED_AS_TASK_VALUE:
		term->node = node_task(parser->pool, definition->task_value, needs);
		return 0;
	case DEFINED_AS_COMM:
		term->node = node_comm(parser->pool, needs);
		term->shown.type = OT_COLUMN_TEXT;
		return 0;
	case DEFINED_AS_STACK:
		term->node = node_stack(parser->pool, definition->stack, needs);
		term->shown.type = OT_COLUMN_TEXT;
		return 0;
	case DEFINED_AS_EXPRESSION:
		return expand(parser, name, definition, term);
	case DEFINED_AS_UNAVAILABLE:
		break;
	}
	return fail_at(parser, name->start, "%s is not available: %s", definition->name,
		       definition->text);
}

static int fail_unknown(const struct parser *parser, const struct token *name)
{
	char *unknown __free = xstrndup(name->start, name->length);
	char *advice __free = scope_advice(parser->unit->scope, unknown);

	return fail_at(parser, name->start, "unknown name %s%s", unknown, advice);
}

static bool is_plain(const struct presentation *shown)
{
	return !shown->type && !shown->label_set && !shown->greatest && !shown->is_time;
}

static bool needs_pin(const struct unit *unit, enum when when, const struct node *node)
{
	if (when == WHEN_ENTRY && unit->pins_entry)
		return true;
	return when != WHEN_ANY && node->kind != NODE_CONSTANT && node->needs != needs_of(when);
}

int term_of_name(struct parser *parser, const struct token *name, struct term *term)
{
	struct unit *unit = parser->unit;
	const struct definition *definition = scope_find(unit->scope, name->start, name->length);
	struct cpu_register found;

	if (!definition)
		return register_find(name->start, name->length, &found) ?
			       term_of_register(parser, name, term) :
			       fail_unknown(parser, name);
	if (define(parser, name, definition, term))
		return -1;
	if (needs_pin(unit, definition->when, term->node))
		term->node = node_pin(parser->pool, term->node, needs_of(definition->when),
				      definition->name);
	if (!is_plain(&definition->shown))
		term->shown = definition->shown;
	term->definition = definition;
	unit->needs_exit |= definition->when == WHEN_EXIT;
	return 0;
}

struct search {
	const struct scope *scope;
	const char *wanted;
	const char **pending; /* expressions, each once */
	size_t count;
};

static void search_later(struct search *search, const char *expression)
{
	array_for_each(known, search->pending, search->count)
		if (*known == expression)
			return;
	if (expression)
		*array_push(search->pending, search->count) = expression;
}

static bool search_in(struct search *search, const char *expression)
{
	for (struct token token = token_at(expression); token.kind != TOKEN_END;
	     token = token_after(&token)) {
		const struct definition *definition;

		if (token.kind != TOKEN_NAME)
			continue;
		if (token_is(&token, search->wanted))
			return true;
		definition = scope_find(search->scope, token.start, token.length);
		if (definition && definition->kind == DEFINED_AS_EXPRESSION)
			search_later(search, definition->text);
	}
	return false;
}

bool query_uses(const struct query *query, const struct scope *scope, const char *name)
{
	struct search search = { .scope = scope, .wanted = name };
	bool found = false;

	search_later(&search, query->precondition);
	search_later(&search, query->where);
	search_later(&search, query->value);
	for (size_t i = 0; i < query->key_count; i++)
		search_later(&search, query->keys[i]);
	for (size_t i = 0; !found && i < search.count; i++)
		found = search_in(&search, search.pending[i]);
	cleanup_memory(&search.pending);
	return found;
}
