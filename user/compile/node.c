// SPDX-License-Identifier: GPL-2.0
/* The pool, the leaves, memory and arithmetic. */
#include "compile/node.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static int compare_nodes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct node));
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static const void *intern(void **tree, const void *item, size_t size,
			  int (*compare)(const void *, const void *))
{
	void *copy = memcpy(xcalloc(1, size), item, size);
	void **found = tsearch(copy, tree, compare);

	if (!found)
		abort();
	if (*found != copy)
		free(copy);
	return *found;
}

void pool_free(struct pool *pool)
{
	tdestroy(pool->nodes, free);
	tdestroy(pool->texts, free);
}

const char *pool_text(struct pool *pool, const char *text)
{
	return intern(&pool->texts, text, strlen(text) + 1, compare_texts);
}

static const struct node *pool_node(struct pool *pool, const struct node *node)
{
	return intern(&pool->nodes, node, sizeof(*node), compare_nodes);
}

const struct node *node_make(struct pool *pool, struct node node)
{
	for (size_t i = 0; i < ARRAY_SIZE(node.child) && node.child[i]; i++) {
		node.needs |= node.child[i]->needs;
		node.failures |= node.child[i]->failures;
	}
	return pool_node(pool, &node);
}

const struct node *node_constant(struct pool *pool, int64_t value)
{
	return node_make(pool,
			 (struct node){ .kind = NODE_CONSTANT, .number = value, .bits = value });
}

const struct node *node_operand(struct pool *pool, struct ot_operand operand, unsigned int needs)
{
	if (operand.space == OT_CONST)
		return node_constant(pool, operand.mask);
	return node_make(pool, (struct node){ .kind = NODE_OPERAND,
					      .operand = operand,
					      .needs = needs,
					      .bits = operand.mask });
}

const struct node *node_task(struct pool *pool, enum ot_task_value value, unsigned int needs)
{
	return node_make(pool, (struct node){ .kind = NODE_TASK,
					      .aux = value,
					      .needs = needs,
					      .bits = UINT64_MAX });
}

const struct node *node_stack(struct pool *pool, enum ot_stack stack, unsigned int needs)
{
	return node_make(pool, (struct node){ .kind = NODE_STACK,
					      .aux = stack,
					      .needs = needs,
					      .failures = 1 << OT_LOSS_TABLE_FULL,
					      .bits = UINT64_MAX });
}

const struct node *node_comm(struct pool *pool, unsigned int needs)
{
	return node_make(pool, (struct node){ .kind = NODE_COMM,
					      .needs = needs,
					      .failures = 1 << OT_LOSS_TABLE_FULL,
					      .bits = UINT64_MAX });
}

static bool has_constant(const struct node *node, enum ot_op op)
{
	return node->kind == NODE_BINARY && node->aux == op &&
	       node->child[1]->kind == NODE_CONSTANT;
}

/* Memory changes, so it is read last unless its address is known only at entry. */
const struct node *node_load(struct pool *pool, const struct node *address, unsigned int size)
{
	bool displaced = has_constant(address, OT_OP_ADD);

	return node_make(pool,
			 (struct node){ .kind = NODE_LOAD,
					.aux = size,
					.number = displaced ? address->child[1]->number : 0,
					.needs = address->needs ? 0 : NEEDS_LAST,
					.failures = 1 << OT_LOSS_UNREADABLE,
					.bits = size_mask(size),
					.child = { displaced ? address->child[0] : address } });
}

const struct node *node_string(struct pool *pool, const struct node *address,
			       const struct node *length, unsigned int cut)
{
	return node_make(pool, (struct node){ .kind = NODE_STRING,
					      .number = cut,
					      .needs = address->needs ? 0 : NEEDS_LAST,
					      .failures = 1 << OT_LOSS_TABLE_FULL,
					      .bits = UINT64_MAX,
					      .child = { address, length } });
}

const struct node *node_match(struct pool *pool, const struct node *string, enum ot_match how,
			      const char *pattern)
{
	struct node match = { .kind = NODE_MATCH,
			      .aux = how,
			      .needs = string->needs,
			      .failures = string->failures & ~(1U << OT_LOSS_TABLE_FULL),
			      .bits = 1,
			      .pattern = pool_text(pool, pattern),
			      .child = { string } };

	if (!*pattern && how != OT_MATCH_EQUAL)
		return node_constant(pool, 1);
	if (string->kind == NODE_STRING)
		match.failures |= 1 << OT_LOSS_UNREADABLE;
	return pool_node(pool, &match);
}

const struct node *node_pin(struct pool *pool, const struct node *child, unsigned int needs,
			    const char *name)
{
	struct node pin = { .kind = NODE_PIN,
			    .failures = child->failures | 1 << OT_LOSS_UNREADABLE,
			    .bits = UINT64_MAX,
			    .pattern = pool_text(pool, name),
			    .child = { child } };

	if (node_is_string(child))
		pin = *child;
	pin.needs = needs;
	return pool_node(pool, &pin);
}

/* Not for a divisor of 0. */
static int64_t calculate(enum ot_op op, uint64_t a, uint64_t b)
{
	switch (op) {
	case OT_OP_ADD:
		return a + b;
	case OT_OP_SUB:
		return a - b;
	case OT_OP_MUL:
		return a * b;
	case OT_OP_DIV:
		return b == UINT64_MAX ? (int64_t)-a : (int64_t)a / (int64_t)b;
	case OT_OP_MOD:
		return b == UINT64_MAX ? 0 : (int64_t)a % (int64_t)b;
	case OT_OP_AND:
		return a & b;
	case OT_OP_OR:
		return a | b;
	case OT_OP_XOR:
		return a ^ b;
	case OT_OP_SHL:
		return a << b % 64;
	default:
		return a >> b % 64;
	}
}

static bool commutes(enum ot_op op)
{
	return op == OT_OP_ADD || op == OT_OP_MUL || op == OT_OP_AND || op == OT_OP_OR ||
	       op == OT_OP_XOR;
}

static bool divides(enum ot_op op)
{
	return op == OT_OP_DIV || op == OT_OP_MOD;
}

static uint64_t possible_bits(enum ot_op op, const struct node *a, const struct node *b)
{
	if (op == OT_OP_AND)
		return a->bits & b->bits;
	if (op == OT_OP_OR || op == OT_OP_XOR)
		return a->bits | b->bits;
	if ((op == OT_OP_SHL || op == OT_OP_SHR) && b->kind == NODE_CONSTANT)
		return calculate(op, a->bits, b->number);
	return UINT64_MAX;
}

static bool changes_nothing(enum ot_op op, const struct node *a, uint64_t b)
{
	if (op == OT_OP_AND)
		return !(a->bits & ~b);
	if (op == OT_OP_MUL || op == OT_OP_DIV)
		return b == 1;
	return !b && op != OT_OP_MOD;
}

/* A mask that hides the copies of the sign makes it needless to compute them. */
static const struct node *without_sign(struct pool *pool, const struct node *a, uint64_t mask)
{
	if (a->kind == NODE_EXTEND && !(mask & ~size_mask(a->aux)))
		return a->child[0];
	if (a->kind == NODE_SIGNED_SHIFT && a->child[1]->kind == NODE_CONSTANT &&
	    !(mask & ~calculate(OT_OP_SHR, UINT64_MAX, a->child[1]->number)))
		return node_arithmetic(pool, OT_OP_SHR, a->child[0], a->child[1]);
	return a;
}

/* Gives NULL if nothing folds. */
static const struct node *fold_constant(struct pool *pool, enum ot_op op, const struct node *a,
					int64_t b)
{
	if (divides(op) && !b)
		return NULL;
	if (a->kind == NODE_CONSTANT)
		return node_constant(pool, calculate(op, a->number, b));
	if (changes_nothing(op, a, b))
		return a;
	if (op == OT_OP_SUB)
		return node_arithmetic(pool, OT_OP_ADD, a, node_constant(pool, -(uint64_t)b));
	if (commutes(op) && has_constant(a, op))
		return node_arithmetic(pool, op, a->child[0],
				       node_constant(pool, calculate(op, a->child[1]->number, b)));
	if (op == OT_OP_AND && without_sign(pool, a, b) != a)
		return node_mask(pool, without_sign(pool, a, b), b);
	return NULL;
}

const struct node *node_arithmetic(struct pool *pool, enum ot_op op, const struct node *a,
				   const struct node *b)
{
	struct node node = {
		.kind = NODE_BINARY, .aux = op, .bits = possible_bits(op, a, b), .child = { a, b }
	};
	const struct node *folded;

	if (b->kind == NODE_CONSTANT) {
		folded = fold_constant(pool, op, a, b->number);
		if (folded)
			return folded;
	} else if (a->kind == NODE_CONSTANT && commutes(op)) {
		return node_arithmetic(pool, op, b, a);
	} else if (op == OT_OP_ADD && has_constant(a, op)) {
		/* The constant moves outwards, where a read or a comparison can absorb it. */
		return node_arithmetic(pool, op, node_arithmetic(pool, op, a->child[0], b),
				       a->child[1]);
	}
	if (!node.bits)
		return node_constant(pool, 0);
	if (divides(op) && (b->kind != NODE_CONSTANT || !b->number))
		node.failures = 1 << OT_LOSS_DIVISION;
	return node_make(pool, node);
}

const struct node *node_mask(struct pool *pool, const struct node *a, uint64_t mask)
{
	return node_arithmetic(pool, OT_OP_AND, a, node_constant(pool, mask));
}

const struct node *node_signed_shift(struct pool *pool, const struct node *a, const struct node *b)
{
	if (a->bits <= INT64_MAX)
		return node_arithmetic(pool, OT_OP_SHR, a, b);
	if (a->kind == NODE_CONSTANT && b->kind == NODE_CONSTANT)
		return node_constant(pool, ~calculate(OT_OP_SHR, ~a->number, b->number));
	return node_make(
		pool,
		(struct node){ .kind = NODE_SIGNED_SHIFT, .bits = UINT64_MAX, .child = { a, b } });
}

const struct node *node_extend(struct pool *pool, const struct node *a, unsigned int size)
{
	uint64_t mask = size_mask(size), sign = mask / 2 + 1;

	if (size == sizeof(uint64_t) || a->bits < sign ||
	    (a->kind == NODE_EXTEND && a->aux <= size))
		return a;
	if (a->kind == NODE_CONSTANT)
		return node_constant(pool, ((a->number & mask) ^ sign) - sign);
	return node_make(pool, (struct node){ .kind = NODE_EXTEND,
					      .aux = size,
					      .bits = UINT64_MAX,
					      .child = { without_sign(pool, a, mask) } });
}
