/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to compile/: expressions as graphs. The constructors fold what they can, and equal
 * expressions are one node. A read or division whose result cannot matter may be folded away.
 */
#ifndef ORACTL_COMPILE_NODE_H
#define ORACTL_COMPILE_NODE_H

#include "compile/scope.h"

enum node_kind {
	NODE_CONSTANT, /* .number */
	NODE_OPERAND, /* .operand */
	NODE_TASK, /* .aux */
	NODE_BINARY, /* enum ot_op .aux */
	NODE_SIGNED_SHIFT,
	NODE_EXTEND, /* from .aux bytes */
	NODE_LOAD, /* .aux bytes at the child + .number */
	NODE_IN_RANGE, /* .range */
	NODE_AND_THEN, /* of two truth values, like the next */
	NODE_OR_ELSE,
	NODE_SELECT,
	NODE_STRING, /* address and length, cut at .number; as a number it is its text id */
	NODE_COMM, /* likewise */
	NODE_STACK, /* the text id of enum ot_stack .aux */
	NODE_MATCH, /* enum ot_match .aux of .pattern */
	NODE_PIN, /* its child, hidden from folding, at the time that .needs gives */
};

/* Which of a paired site's programs a node's parts belong to. */
#define NEEDS_FIRST 0x1
#define NEEDS_LAST 0x2

/* Nodes are compared as bytes, so there is no padding. */
struct node {
	uint32_t kind, aux;
	uint32_t needs;
	uint32_t failures; /* a bit for each enum ot_loss */
	uint64_t bits; /* those that can be set in its value */
	int64_t number;
	struct range range;
	struct ot_operand operand;
	const char *pattern;
	const struct node *child[3];
};

/* Owns nodes and texts. Zero it first. */
struct pool {
	void *nodes, *texts;
};

void pool_free(struct pool *pool);
const char *pool_text(struct pool *pool, const char *text);

static inline uint64_t size_mask(unsigned int size)
{
	return UINT64_MAX >> (64 - 8 * size);
}

static inline bool node_is_string(const struct node *node)
{
	return node->kind == NODE_STRING || node->kind == NODE_COMM;
}

/* Adds the children's needs and failures, and folds nothing. */
const struct node *node_make(struct pool *pool, struct node node);

const struct node *node_constant(struct pool *pool, int64_t value);
const struct node *node_operand(struct pool *pool, struct ot_operand operand, unsigned int needs);
const struct node *node_task(struct pool *pool, enum ot_task_value value, unsigned int needs);
const struct node *node_comm(struct pool *pool, unsigned int needs);
const struct node *node_stack(struct pool *pool, enum ot_stack stack, unsigned int needs);
const struct node *node_load(struct pool *pool, const struct node *address, unsigned int size);
const struct node *node_string(struct pool *pool, const struct node *address,
			       const struct node *length, unsigned int cut);
const struct node *node_match(struct pool *pool, const struct node *string, enum ot_match how,
			      const char *pattern);

/* Pins of different names stay apart, and each is taken to be a read that may fail. */
const struct node *node_pin(struct pool *pool, const struct node *child, unsigned int needs,
			    const char *name);

/* From OT_OP_ADD to OT_OP_SHR. */
const struct node *node_arithmetic(struct pool *pool, enum ot_op op, const struct node *a,
				   const struct node *b);
const struct node *node_mask(struct pool *pool, const struct node *a, uint64_t mask);
const struct node *node_signed_shift(struct pool *pool, const struct node *a, const struct node *b);
const struct node *node_extend(struct pool *pool, const struct node *a, unsigned int size);

const struct node *node_in_range(struct pool *pool, const struct node *a, struct range range);
const struct node *node_not(struct pool *pool, const struct node *a);
const struct node *node_equal(struct pool *pool, const struct node *a, const struct node *b);
const struct node *node_less(struct pool *pool, const struct node *a, const struct node *b);

/* NODE_AND_THEN or NODE_OR_ELSE. */
const struct node *node_logic(struct pool *pool, enum node_kind kind, const struct node *a,
			      const struct node *b);
const struct node *node_select(struct pool *pool, const struct node *condition,
			       const struct node *a, const struct node *b);

#endif
