// SPDX-License-Identifier: GPL-2.0
#include "compile/generator.h"

#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"

#define ANY_REGISTER OT_TEXT_REGISTERS

struct ot_operand variables_take(struct variables *variables)
{
	return operand_at(variables->space, variables->next++);
}

static const struct known *find_known(const struct generator *generator, const struct node *node,
				      bool is_text)
{
	array_for_each(known, generator->known, generator->known_count)
		if (known->node == node && known->is_text == is_text)
			return known;
	return NULL;
}

static void remember(struct generator *generator, struct known known)
{
	*array_push(generator->known, generator->known_count) = known;
}

/* Paths join at a label, so what was learnt since @known_count is not known on all of them. */
static void join(struct generator *generator, unsigned int label, size_t known_count)
{
	assembler_place(generator->as, label);
	generator->known_count = known_count;
}

static struct ot_operand compute(struct generator *generator, enum ot_op op, struct ot_operand a,
				 struct ot_operand b)
{
	return assembler_compute(generator->as, insn_binary(op, a, b));
}

static bool is_single(unsigned int failures)
{
	return !(failures & (failures - 1));
}

static void expect_failure(struct generator *generator, enum ot_loss loss)
{
	assembler_move(generator->as, generator->deferral.status, operand_constant(1 + loss));
}

static struct ot_operand compute_fallible(struct generator *generator, struct ot_insn insn,
					  enum ot_loss loss)
{
	insn.branch = generator->deferral.label;
	if (!is_single(generator->deferral.failures))
		expect_failure(generator, loss);
	return assembler_compute(generator->as, insn);
}

static bool is_saved(const struct generator *generator, const struct node *node)
{
	return generator->first && node->needs == NEEDS_FIRST;
}

/* Computes the node in the first program. @deferred: its failure only sets the status. */
static struct saved save(struct generator *first, const struct node *node, bool deferred)
{
	struct saved saved = { .node = node, .value = variables_take(first->variables) };
	size_t known_count = first->known_count;

	if (deferred) {
		saved.status = variables_take(first->variables);
		first->deferral = (struct deferral){ assembler_label(first->as), node->failures,
						     saved.status };
		if (is_single(node->failures))
			expect_failure(first, __builtin_ctz(node->failures));
	}
	assembler_move(first->as, saved.value, generate_value(first, node));
	if (deferred) {
		assembler_move(first->as, saved.status, operand_constant(0));
		join(first, first->deferral.label, known_count);
		first->deferral = (struct deferral){ 0 };
	}
	return saved;
}

/*
 * A value that the last program may skip must not end the call by failing; a full table is a loss
 * either way. Thread variables may be in use by an open span, so they are never left half written.
 */
static bool must_defer(const struct generator *generator, const struct node *node)
{
	if (generator->variables->space == OT_THREAD)
		return node->failures;
	return generator->is_guarded && node->failures & ~(1U << OT_LOSS_TABLE_FULL);
}

static struct saved find_saved(struct generator *generator, const struct node *node)
{
	struct variables *variables = generator->variables;
	struct saved fresh;

	array_for_each(saved, variables->saved, variables->saved_count)
		if (saved->node == node)
			return *saved;
	fresh = save(generator->first, node, must_defer(generator, node));
	*array_push(variables->saved, variables->saved_count) = fresh;
	return fresh;
}

static struct ot_operand restore(struct generator *generator, const struct node *node)
{
	struct saved saved = find_saved(generator, node);

	for (unsigned int loss = 0; loss < OT_LOSSES; loss++)
		if (node->failures & 1U << loss)
			assembler_jump_if(generator->as, saved.status, range_only(1 + loss),
					  LABEL_LOSE(loss));
	return saved.value;
}

static unsigned int claim_text_register(struct generator *generator, unsigned int index)
{
	if (index == ANY_REGISTER) {
		index = generator->next_text++ % OT_TEXT_REGISTERS;
		index = MAX(index, generator->pinned_texts);
	}
	array_for_each(known, generator->known, generator->known_count)
		if (known->is_text && known->value.index == index)
			known->node = NULL;
	return index;
}

static unsigned int generate_text(struct generator *generator, const struct node *node,
				  unsigned int index)
{
	const struct known *known = find_known(generator, node, true);
	struct ot_insn insn = { .op = OT_OP_TEXT_COMM };

	if (known && (index == ANY_REGISTER || index == known->value.index))
		return known->value.index;
	if (node->kind == NODE_STRING) {
		struct ot_operand address = generate_value(generator, node->child[0]);

		insn = insn_binary(OT_OP_TEXT_READ, address,
				   generate_value(generator, node->child[1]));
		insn.imm = node->number;
	} else if (node->kind == NODE_STACK) {
		insn = (struct ot_insn){ .op = OT_OP_TEXT_STACK, .imm = node->aux };
	}
	insn.aux = claim_text_register(generator, index);
	assembler_emit(generator->as, insn);
	remember(generator, (struct known){ node, { .index = insn.aux }, true });
	return insn.aux;
}

bool generator_can_emit_text(const struct generator *generator, const struct node *node)
{
	return node_is_string(node) && !is_saved(generator, node) &&
	       generator->pinned_texts < OT_TEXT_REGISTERS;
}

unsigned int generate_event_text(struct generator *generator, const struct node *node)
{
	generate_text(generator, node, generator->pinned_texts);
	return generator->pinned_texts++;
}

static struct ot_operand generate_text_id(struct generator *generator, const struct node *node)
{
	struct ot_insn insn = { .op = OT_OP_TEXT_KEEP,
				.aux = generate_text(generator, node, ANY_REGISTER) };

	return compute_fallible(generator, insn, OT_LOSS_TABLE_FULL);
}

static struct ot_operand generate_match(struct generator *generator, const struct node *node)
{
	struct ot_insn insn = { .op = OT_OP_TEXT_MATCH,
				.aux = generate_text(generator, node->child[0], ANY_REGISTER),
				.count = strlen(node->pattern),
				.imm = node->aux };

	memcpy(insn.pattern, node->pattern, insn.count);
	return compute_fallible(generator, insn, OT_LOSS_UNREADABLE);
}

static bool is_mask(const struct node *node)
{
	return node->kind == NODE_BINARY && node->aux == OT_OP_AND &&
	       node->child[1]->kind == NODE_CONSTANT;
}

static struct ot_operand generate_binary(struct generator *generator, const struct node *node)
{
	struct ot_operand a = generate_value(generator, node->child[0]);
	struct ot_operand b = generate_value(generator, node->child[1]);

	if (is_mask(node))
		return operand_masked(a, b.mask);
	if ((node->aux == OT_OP_DIV || node->aux == OT_OP_MOD) && (b.space != OT_CONST || !b.mask))
		return compute_fallible(generator, insn_binary(node->aux, a, b), OT_LOSS_DIVISION);
	return compute(generator, node->aux, a, b);
}

/* The module shifts zeros in; taking the shifted sign away twice copies it upwards. */
static struct ot_operand generate_signed_shift(struct generator *generator, const struct node *node)
{
	struct ot_operand a = generate_value(generator, node->child[0]);
	struct ot_operand by = generate_value(generator, node->child[1]);
	struct ot_operand shifted = compute(generator, OT_OP_SHR, a, by), sign;

	if (by.space == OT_CONST) {
		unsigned int bits = 64 - by.mask % 64;

		if (bits == 8 || bits == 16 || bits == 32)
			return assembler_compute(generator->as,
						 (struct ot_insn){ .op = OT_OP_EXTEND,
								   .aux = bits / 8,
								   .count = 1,
								   .operand = { shifted } });
		sign = operand_constant(1ULL << (bits - 1));
	} else {
		sign = compute(generator, OT_OP_SHR, operand_constant(INT64_MIN), by);
	}
	return compute(generator, OT_OP_SUB, compute(generator, OT_OP_XOR, shifted, sign), sign);
}

/* Whether its value takes no instruction. */
static bool is_at_hand(const struct generator *generator, const struct node *node)
{
	if (is_mask(node))
		return is_at_hand(generator, node->child[0]);
	return node->kind == NODE_CONSTANT || node->kind == NODE_OPERAND ||
	       find_known(generator, node, false);
}

static struct ot_operand generate_select(struct generator *generator, const struct node *condition,
					 const struct node *a, const struct node *b)
{
	struct assembler *as = generator->as;
	unsigned int other = assembler_label(as), done = assembler_label(as);
	struct ot_operand result = assembler_temp(as);
	size_t known_count = generator->known_count;

	if (is_at_hand(generator, b) || is_at_hand(generator, a)) {
		bool sense = !is_at_hand(generator, b);

		assembler_move(as, result, generate_value(generator, sense ? a : b));
		generate_jump(generator, condition, sense, done);
		assembler_move(as, result, generate_value(generator, sense ? b : a));
	} else {
		generate_jump(generator, condition, false, other);
		assembler_move(as, result, generate_value(generator, a));
		assembler_jump(as, done);
		join(generator, other, known_count);
		assembler_move(as, result, generate_value(generator, b));
	}
	join(generator, done, known_count);
	return result;
}

static struct ot_operand generate_truth(struct generator *generator, const struct node *node)
{
	static const struct node no = { .kind = NODE_CONSTANT };
	static const struct node yes = { .kind = NODE_CONSTANT, .number = 1 };

	return generate_select(generator, node, &yes, &no);
}

static struct ot_operand generate_range_value(struct generator *generator, const struct node *node)
{
	struct range range = node->range;
	uint64_t beyond = range.from + range.span + 1;
	struct ot_operand a;

	if (range.span && range.from != (uint64_t)INT64_MIN && beyond != (uint64_t)INT64_MIN)
		return generate_truth(generator, node);
	a = generate_value(generator, node->child[0]);
	if (!range.span)
		return compute(generator, OT_OP_EQUAL, a, operand_constant(range.from));
	if (range.from == (uint64_t)INT64_MIN)
		return compute(generator, OT_OP_LESS, a, operand_constant(beyond));
	return compute(generator, OT_OP_LESS, operand_constant(range.from - 1), a);
}

static struct ot_operand generate_unary(struct generator *generator, const struct node *node)
{
	struct ot_insn insn =
		insn_load(node->aux, generate_value(generator, node->child[0]), node->number);

	if (node->kind == NODE_LOAD)
		return compute_fallible(generator, insn, OT_LOSS_UNREADABLE);
	insn.op = OT_OP_EXTEND;
	return assembler_compute(generator->as, insn);
}

static struct ot_operand generate_afresh(struct generator *generator, const struct node *node)
{
	switch ((enum node_kind)node->kind) {
	case NODE_CONSTANT:
		return operand_constant(node->number);
	case NODE_OPERAND:
		return node->operand;
	case NODE_TASK:
		return assembler_compute(generator->as, insn_task(node->aux));
	case NODE_BINARY:
		return generate_binary(generator, node);
	case NODE_SIGNED_SHIFT:
		return generate_signed_shift(generator, node);
	case NODE_EXTEND:
	case NODE_LOAD:
		return generate_unary(generator, node);
	case NODE_IN_RANGE:
		return generate_range_value(generator, node);
	case NODE_AND_THEN:
	case NODE_OR_ELSE:
		return generate_truth(generator, node);
	case NODE_SELECT:
		return generate_select(generator, node->child[0], node->child[1], node->child[2]);
	case NODE_STRING:
	case NODE_COMM:
	case NODE_STACK:
		return generate_text_id(generator, node);
	case NODE_MATCH:
		return generate_match(generator, node);
	case NODE_PIN:
		break;
	}
	return generate_value(generator, node->child[0]);
}

struct ot_operand generate_value(struct generator *generator, const struct node *node)
{
	const struct known *known = find_known(generator, node, false);
	struct ot_operand value;

	if (known)
		return known->value;
	/* Definitions that use each other can make code grow faster than their text. */
	if (assembler_is_full(generator->as))
		return operand_constant(0);
	value = is_saved(generator, node) ? restore(generator, node) :
					    generate_afresh(generator, node);
	remember(generator, (struct known){ node, value, false });
	return value;
}

static void generate_logic(struct generator *generator, const struct node *node, bool sense,
			   unsigned int label)
{
	bool decisive = node->kind == NODE_OR_ELSE;
	size_t known_count = generator->known_count;
	unsigned int skip = sense == decisive ? label : assembler_label(generator->as);

	generate_jump(generator, node->child[0], decisive, skip);
	generate_jump(generator, node->child[1], sense, label);
	if (skip != label)
		join(generator, skip, known_count);
}

void generate_jump(struct generator *generator, const struct node *node, bool sense,
		   unsigned int label)
{
	struct range range = range_outside(range_only(0));

	if (assembler_is_full(generator->as))
		return;
	if (node->kind == NODE_AND_THEN || node->kind == NODE_OR_ELSE) {
		generate_logic(generator, node, sense, label);
		return;
	}
	if (node->kind == NODE_IN_RANGE) {
		range = node->range;
		node = node->child[0];
		/* A range on a truth value can only be its negation. */
		if (node->bits == 1) {
			generate_jump(generator, node, !sense, label);
			return;
		}
	}
	assembler_jump_if(generator->as, generate_value(generator, node),
			  sense ? range : range_outside(range), label);
	generator->is_guarded = true;
}
