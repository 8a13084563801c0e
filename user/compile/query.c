// SPDX-License-Identifier: GPL-2.0
#include "compile/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile/generator.h"
#include "compile/parser.h"
#include "compile/span.h"
#include "util/alloc.h"

struct compilation {
	const struct query *query;
	enum pairing pairing;
	struct compiled *compiled;
	struct unit unit;
	const struct node *condition;
	struct term keys[QUERY_MAX_KEYS], value, latency;
	struct stage stages[2], *first, *last;
	struct generator generators[2];
	struct variables variables;
	struct span span;
};

static bool generate_expect(struct generator *generator, const struct node *load,
			    const struct node *expected)
{
	struct ot_insn insn = { .op = OT_OP_EXPECT,
				.count = 2,
				.branch = generator->deferral.label };

	if (load->kind != NODE_LOAD)
		return false;
	insn.aux = load->aux;
	insn.imm = load->number;
	insn.operand[0] = generate_value(generator, load->child[0]);
	insn.operand[1] = generate_value(generator, expected);
	assembler_emit(generator->as, insn);
	return true;
}

static void generate_check(struct generator *generator, const struct node *node)
{
	const struct node *a = node->child[0], *b = node->child[1];

	if (node->kind == NODE_AND_THEN) {
		generate_check(generator, a);
		generate_check(generator, b);
	} else if (node->kind != NODE_BINARY || node->aux != OT_OP_EQUAL ||
		   !(generate_expect(generator, a, b) || generate_expect(generator, b, a))) {
		generate_jump(generator, node, false, generator->deferral.label);
	}
}

int stage_check(struct stage *stage, const char *condition, unsigned int label)
{
	struct generator *generator = stage->generator;
	struct term term;

	if (parse_number(generator->unit, condition, &term))
		return -1;
	generator->deferral = (struct deferral){ .label = label };
	generate_check(generator, term.node);
	generator->deferral = (struct deferral){ 0 };
	return 0;
}

int stage_evaluate(struct stage *stage, const char *expression, struct ot_operand *value)
{
	struct term term;

	if (parse_key(stage->generator->unit, expression, &term))
		return -1;
	*value = generate_value(stage->generator, term.node);
	return 0;
}

static int parse_query(struct compilation *c)
{
	const struct query *query = c->query;
	const char *conditions[] = { query->precondition, query->where };
	struct pool *pool = &c->unit.pool;
	struct term term;

	if (!query->emits && query->key_count > OT_MAX_COLUMNS)
		return fail("a table has at most %d keys, and this one would have %zu",
			    OT_MAX_COLUMNS, query->key_count);
	c->condition = node_constant(pool, 1);
	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++) {
		if (!conditions[i])
			continue;
		if (parse_number(&c->unit, conditions[i], &term))
			return -1;
		c->condition = node_logic(pool, NODE_AND_THEN, c->condition, term.node);
	}
	if (query->notify_ns && parse_number(&c->unit, "latency", &c->latency))
		return fail("--notify needs something that has a latency: %s", error_text());
	for (size_t i = 0; i < query->key_count; i++)
		if (parse_key(&c->unit, query->keys[i], &c->keys[i]))
			return -1;
	return parse_number(&c->unit, query->value ?: "0", &c->value);
}

static void set_stages(struct compilation *c)
{
	const struct query_hooks *hooks = &c->query->hooks;
	bool paired = c->pairing != PAIRING_CALL || c->query->paired || c->unit.needs_exit;

	if (c->pairing == PAIRING_APART)
		c->variables =
			(struct variables){ .space = OT_THREAD,
					    .next = OT_THREAD_FIRST_FREE + hooks->thread_vars };
	else
		c->variables = (struct variables){ .space = OT_FRAME };
	for (size_t i = 0; i < ARRAY_SIZE(c->stages); i++) {
		c->generators[i] = (struct generator){ .as = &c->stages[i].as,
						       .unit = &c->unit,
						       .variables = &c->variables };
		c->stages[i].generator = &c->generators[i];
	}
	c->first = &c->stages[0];
	c->last = &c->stages[paired];
	c->first->is_first = c->last->is_last = true;
	c->last->phase = OT_PHASE_EXIT;
	c->first->phase = c->pairing == PAIRING_REQUEST ? OT_PHASE_ORIGIN : OT_PHASE_ENTRY;
	c->generators[1].first = &c->generators[0];
}

/*
 * Emits the parts of an && chain that belong to this stage. One that may fail stays behind those
 * before it, which may be what guards it. @waiting: one of them had to wait for the last stage.
 */
static void filter(struct stage *stage, const struct node *node, unsigned int label, bool *waiting)
{
	bool is_late;

	if (assembler_is_full(&stage->as))
		return;
	if (node->kind == NODE_AND_THEN) {
		filter(stage, node->child[0], label, waiting);
		filter(stage, node->child[1], label, waiting);
		return;
	}
	is_late = node->needs & NEEDS_LAST || (node->failures && *waiting);
	*waiting |= is_late;
	if (is_late ? stage->is_last : stage->is_first)
		generate_jump(stage->generator, node, false, label);
}

static int open_stage(struct compilation *c, struct stage *stage)
{
	const struct query_hooks *hooks = &c->query->hooks;
	bool declines = !stage->is_last && c->pairing != PAIRING_APART;
	bool waiting = false;

	if (hooks->prelude && hooks->prelude(stage, hooks->context))
		return -1;
	stage->generator->is_guarded |= stage->as.count > 0;
	filter(stage, c->condition, declines ? LABEL_DECLINE : LABEL_END, &waiting);
	return 0;
}

static int close_stage(struct compilation *c, struct stage *stage)
{
	const struct query_hooks *hooks = &c->query->hooks;

	assembler_jump(&stage->as, LABEL_END);
	stage->generator->known_count = 0;
	if (hooks->epilogue && hooks->epilogue(stage, hooks->context))
		return -1;
	return assembler_finish(&stage->as, &c->compiled->programs[stage->phase]);
}

static struct ot_column column_of(const char *name, const struct presentation *shown)
{
	struct ot_column column = { .type = shown->type,
				    .flags = shown->flags,
				    .label_set = shown->label_set,
				    .least = shown->least,
				    .greatest = shown->greatest };

	snprintf(column.name, sizeof(column.name), "%s", name);
	snprintf(column.label_name, sizeof(column.label_name), "%s", shown->label_name ?: "");
	return column;
}

static struct ot_insn prepare_record(struct compilation *c)
{
	const struct query *query = c->query;
	struct ot_table_spec *table = &c->compiled->table;
	struct generator *generator = c->last->generator;
	struct ot_insn insn = { .op = OT_OP_RECORD,
				.aux = query->table,
				.count = 1 + query->key_count,
				.branch = c->last->out_of_range };

	snprintf(table->name, sizeof(table->name), "%s", query->value ?: "count");
	table->kind = query->kind;
	table->flags = c->value.shown.is_time ? OT_TABLE_TIME : 0;
	table->nr_columns = query->key_count;
	table->scale = 1;
	insn.operand[0] = generate_value(generator, c->value.node);
	for (size_t i = 0; i < query->key_count; i++) {
		table->column[i] = column_of(query->keys[i], &c->keys[i].shown);
		insn.operand[1 + i] = generate_value(generator, c->keys[i].node);
	}
	return insn;
}

/* Texts come last, since computing a value may need a text register. */
static struct ot_insn prepare_event(struct compilation *c)
{
	const struct query *query = c->query;
	struct generator *generator = c->last->generator;
	struct event_field *fields = c->compiled->fields;
	struct ot_insn insn = { .op = OT_OP_EMIT, .imm = query->table };
	unsigned int texts = 0;

	for (size_t i = 0; i < query->key_count; i++) {
		const struct term *key = &c->keys[i];

		fields[i].column = column_of(query->keys[i], &key->shown);
		fields[i].is_time = key->shown.is_time;
		fields[i].is_text =
			texts < OT_TEXT_REGISTERS && generator_can_emit_text(generator, key->node);
		texts += fields[i].is_text;
		if (!fields[i].is_text) {
			fields[i].index = insn.count;
			insn.operand[insn.count++] = generate_value(generator, key->node);
		}
	}
	for (size_t i = 0; i < query->key_count; i++)
		if (fields[i].is_text)
			fields[i].index = generate_event_text(generator, c->keys[i].node);
	insn.aux = (1U << texts) - 1;
	return insn;
}

static int notify_if_slow(struct compilation *c, const struct ot_insn *record)
{
	struct ot_insn insn = { .op = OT_OP_NOTICE,
				.aux = record->aux,
				.count = record->count + 1 };

	insn.operand[0] = generate_value(c->last->generator, c->latency.node);
	assembler_jump_if(&c->last->as, insn.operand[0],
			  range_between(INT64_MIN, (int64_t)c->query->notify_ns), LABEL_END);
	if (stage_evaluate(c->last, "pid", &insn.operand[1]))
		return -1;
	memcpy(&insn.operand[2], &record->operand[1], c->query->key_count * sizeof(*insn.operand));
	assembler_emit(&c->last->as, insn);
	return 0;
}

static int count_variables(struct compilation *c)
{
	struct compiled *compiled = c->compiled;

	compiled->thread_vars = c->query->hooks.thread_vars;
	if (c->variables.space == OT_THREAD)
		compiled->thread_vars = c->variables.next - OT_THREAD_FIRST_FREE;
	else
		compiled->frame_vars = c->variables.next;
	if (OT_THREAD_FIRST_FREE + compiled->thread_vars > OT_MAX_THREAD_VARS ||
	    compiled->frame_vars > OT_MAX_FRAME_VARS)
		return fail(
			"the expressions keep more values from the beginning to the end than there is room for; simplify them");
	return 0;
}

static int generate(struct compilation *c)
{
	bool apart = c->pairing == PAIRING_APART, paired = c->first != c->last;
	struct ot_insn insn;

	if (apart) {
		c->span = span_make(&c->variables);
		span_enter(&c->span, &c->first->as);
		span_end(&c->span, &c->last->as);
	}
	if (open_stage(c, c->first) || (paired && open_stage(c, c->last)))
		return -1;
	insn = c->query->emits ? prepare_event(c) : prepare_record(c);
	if (c->query->has_quota)
		assembler_emit(&c->last->as, (struct ot_insn){ .op = OT_OP_QUOTA });
	if (!c->query->hooks.record)
		assembler_emit(&c->last->as, insn);
	else if (c->query->hooks.record(c->last, &insn, c->query->hooks.context))
		return -1;
	if (c->query->hooks.recorded &&
	    c->query->hooks.recorded(c->last, &insn, c->query->hooks.context))
		return -1;
	if (c->query->notify_ns && notify_if_slow(c, &insn))
		return -1;
	if (apart)
		span_begin(&c->span, &c->first->as);
	if (close_stage(c, c->last) || (paired && close_stage(c, c->first)))
		return -1;
	program_ensure(&c->compiled->programs[c->last->phase]);
	return count_variables(c);
}

int query_compile(const struct query *query, const struct scope *scope, enum pairing pairing,
		  struct compiled *compiled)
{
	const struct scope with_latency = { .outer = scope,
					    .definitions = &span_latency,
					    .count = 1 };
	bool apart = pairing == PAIRING_APART;
	struct compilation c = { .query = query,
				 .pairing = pairing,
				 .compiled = compiled,
				 .unit = { .scope = apart ? &with_latency : scope,
					   .pins_entry = apart } };
	int result;

	*compiled = (struct compiled){ 0 };
	result = parse_query(&c);
	if (!result) {
		set_stages(&c);
		result = generate(&c);
	}
	array_for_each(literal, c.unit.literals, c.unit.literal_count)
		*array_push(compiled->literals, compiled->literal_count) = xstrdup(*literal);
	for (size_t i = 0; i < ARRAY_SIZE(c.stages); i++) {
		assembler_discard(&c.stages[i].as);
		free(c.generators[i].known);
	}
	free(c.variables.saved);
	unit_free(&c.unit);
	return result;
}

void compiled_free(struct compiled *compiled)
{
	programs_free(compiled->programs);
	array_for_each(literal, compiled->literals, compiled->literal_count)
		free(*literal);
	free(compiled->literals);
	*compiled = (struct compiled){ 0 };
}
