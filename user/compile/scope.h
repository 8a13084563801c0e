/* SPDX-License-Identifier: GPL-2.0 */
/* The names that an expression may use at a site. */
#ifndef ORACTL_COMPILE_SCOPE_H
#define ORACTL_COMPILE_SCOPE_H

#include "compile/assembler.h"

/* When a value can be had. At a site with one program, all but WHEN_EXIT mean that program. */
enum when {
	WHEN_ANY, /* for an expression: whenever its parts can */
	WHEN_ENTRY, /* saved for the exit program if that needs it */
	WHEN_EXIT, /* using it makes the site paired */
	WHEN_LAST, /* it changes, and counts as of the program that records */
};

enum definition_kind {
	DEFINED_AS_OPERAND,
	DEFINED_AS_EXPRESSION, /* .text; its registers are read at .when, by default at entry */
	DEFINED_AS_TASK_VALUE,
	DEFINED_AS_COMM,
	DEFINED_AS_STACK,
	DEFINED_AS_UNAVAILABLE, /* .text completes "NAME is not available: " */
};

enum label_set {
	LABEL_SET_FUNCTIONS = 1,
	LABEL_SET_LITERALS,
	LABEL_SET_IO_OPS,
	LABEL_SET_FIRST_FREE
};

struct named_value {
	int64_t value;
	const char *text;
};

/* How a value looks as a key; see struct ot_column. With OT_COLUMN_TEXT it is a text id. */
struct presentation {
	enum ot_column_type type;
	unsigned int flags;
	unsigned int label_set;
	const char *label_name;
	uint64_t least, greatest;
	bool is_time; /* in ns */
};

struct definition {
	const char *name;
	enum definition_kind kind;
	enum when when;
	struct ot_operand operand;
	enum ot_task_value task_value;
	enum ot_stack stack;
	const char *text;
	struct presentation shown; /* if all zero, an expression keeps its own */
	const struct named_value *names; /* lets it be compared with text, as in op == "read" */
	size_t name_count;
	int64_t (*text_id)(const char *text); /* if its ids are not those of ot_text_id() */
	uint64_t text_id_mask; /* if not 0, only these bits of an id identify its text */
};

/* A scope owns nothing. Its definitions hide the outer ones, also inside those. */
struct scope {
	const struct scope *outer;
	const struct definition *definitions;
	size_t count;
	const char *no_registers; /* why they cannot be used, if so */
	const char *no_memory; /* the same for reading memory */
};

const struct definition *scope_find(const struct scope *scope, const char *name, size_t length);

/* "; did you mean ...? The names here are ...". Allocated. */
char *scope_advice(const struct scope *scope, const char *unknown);

#endif
