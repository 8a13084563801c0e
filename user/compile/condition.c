// SPDX-License-Identifier: GPL-2.0
/* Comparisons and logic. Any comparison with a constant becomes a range, which is one jump. */
#include <sys/param.h>

#include "compile/node.h"

static int64_t least(struct range range)
{
	return range.from;
}

static int64_t greatest(struct range range)
{
	return range.from + range.span;
}

static bool wraps(struct range range)
{
	return greatest(range) < least(range);
}

static const struct node *plain_range(struct pool *pool, const struct node *a, struct range range)
{
	return node_make(
		pool,
		(struct node){ .kind = NODE_IN_RANGE, .range = range, .bits = 1, .child = { a } });
}

static const struct node *truth_in_range(struct pool *pool, const struct node *a,
					 struct range range)
{
	if (range_holds(range, 0) == range_holds(range, 1))
		return node_constant(pool, range_holds(range, 0));
	if (range_holds(range, 1))
		return a;
	if (a->kind == NODE_IN_RANGE)
		return node_in_range(pool, a->child[0], range_outside(a->range));
	return plain_range(pool, a, range_only(0));
}

/* Tests the low bytes as they are, in place of extending their sign first. */
static const struct node *narrow_in_range(struct pool *pool, const struct node *extend,
					  struct range range)
{
	int64_t mask = size_mask(extend->aux), top = mask / 2;
	int64_t from = MAX(least(range), -top - 1), to = MIN(greatest(range), top);

	if (wraps(range))
		return node_not(pool, narrow_in_range(pool, extend, range_outside(range)));
	if (from > to || to - from == mask)
		return node_constant(pool, from <= to);
	if (from < 0 && to >= 0)
		range = range_outside(range_between(to + 1, (from & mask) - 1));
	else
		range = range_between(from & mask, to & mask);
	return node_in_range(pool, node_mask(pool, extend->child[0], mask), range);
}

static bool covers(struct range range, uint64_t greatest_value)
{
	return range_holds(range, 0) && range.from + range.span >= greatest_value;
}

const struct node *node_in_range(struct pool *pool, const struct node *a, struct range range)
{
	if (a->kind == NODE_CONSTANT)
		return node_constant(pool, range_holds(range, a->number));
	if (range.span == UINT64_MAX || covers(range, a->bits))
		return node_constant(pool, 1);
	if (covers(range_outside(range), a->bits))
		return node_constant(pool, 0);
	if (a->bits == 1)
		return truth_in_range(pool, a, range);
	if (a->kind == NODE_EXTEND)
		return narrow_in_range(pool, a, range);
	if (a->kind == NODE_BINARY && a->aux == OT_OP_ADD && a->child[1]->kind == NODE_CONSTANT) {
		range.from -= a->child[1]->number;
		return node_in_range(pool, a->child[0], range);
	}
	return plain_range(pool, a, range);
}

const struct node *node_not(struct pool *pool, const struct node *a)
{
	return node_in_range(pool, a, range_only(0));
}

static const struct node *node_truth(struct pool *pool, const struct node *a)
{
	return node_in_range(pool, a, range_outside(range_only(0)));
}

static const struct node *comparison(struct pool *pool, enum ot_op op, const struct node *a,
				     const struct node *b)
{
	return node_make(
		pool,
		(struct node){ .kind = NODE_BINARY, .aux = op, .bits = 1, .child = { a, b } });
}

const struct node *node_equal(struct pool *pool, const struct node *a, const struct node *b)
{
	if (b->kind == NODE_CONSTANT)
		return node_in_range(pool, a, range_only(b->number));
	if (a->kind == NODE_CONSTANT)
		return node_equal(pool, b, a);
	return comparison(pool, OT_OP_EQUAL, a, b);
}

const struct node *node_less(struct pool *pool, const struct node *a, const struct node *b)
{
	if (b->kind == NODE_CONSTANT)
		return node_not(pool, node_in_range(pool, a, range_between(b->number, INT64_MAX)));
	if (a->kind == NODE_CONSTANT)
		return node_not(pool, node_in_range(pool, b, range_between(INT64_MIN, a->number)));
	return comparison(pool, OT_OP_LESS, a, b);
}

/* Two tests of one value, as in "x > 0 && x < 9", as one. Gives NULL for anything else. */
static const struct node *both_ranges(struct pool *pool, const struct node *a, const struct node *b)
{
	int64_t from = MAX(least(a->range), least(b->range));
	int64_t to = MIN(greatest(a->range), greatest(b->range));

	if (a->kind != NODE_IN_RANGE || b->kind != NODE_IN_RANGE || a->child[0] != b->child[0] ||
	    wraps(a->range) || wraps(b->range))
		return NULL;
	if (from > to)
		return node_constant(pool, 0);
	return node_in_range(pool, a->child[0], range_between(from, to));
}

const struct node *node_logic(struct pool *pool, enum node_kind kind, const struct node *a,
			      const struct node *b)
{
	bool is_or = kind == NODE_OR_ELSE;
	const struct node *merged;

	a = node_truth(pool, a);
	b = node_truth(pool, b);
	if (a->kind == NODE_CONSTANT)
		return a->number == is_or ? a : b;
	if (b->kind == NODE_CONSTANT)
		return b->number == is_or ? b : a;
	merged = is_or ? both_ranges(pool, node_not(pool, a), node_not(pool, b)) :
			 both_ranges(pool, a, b);
	if (merged)
		return is_or ? node_not(pool, merged) : merged;
	return node_make(pool, (struct node){ .kind = kind, .bits = 1, .child = { a, b } });
}

const struct node *node_select(struct pool *pool, const struct node *condition,
			       const struct node *a, const struct node *b)
{
	condition = node_truth(pool, condition);
	if (condition->kind == NODE_CONSTANT)
		return condition->number ? a : b;
	if (a == b)
		return a;
	return node_make(pool, (struct node){ .kind = NODE_SELECT,
					      .bits = a->bits | b->bits,
					      .child = { condition, a, b } });
}
