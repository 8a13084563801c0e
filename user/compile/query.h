/* SPDX-License-Identifier: GPL-2.0 */
/* From a filter, keys and a value to the programs of one site and the table that they fill. */
#ifndef ORACTL_COMPILE_QUERY_H
#define ORACTL_COMPILE_QUERY_H

#include "compile/scope.h"

#define EXPRESSION_MAX_LENGTH 2048
#define EXPRESSION_MAX_DEPTH 48
#define QUERY_MAX_KEYS OT_MAX_OPERANDS /* of an event; a table takes OT_MAX_COLUMNS */

/* One program while it is being built. */
struct stage {
	struct assembler as;
	enum ot_phase phase;
	bool is_first, is_last; /* both, unless the site is paired; the last one records */
	unsigned int out_of_range; /* a prelude may set it: where RECORD goes on a bad key */
	struct generator *generator; /* private to compile/ */
};

/*
 * For hooks: jumps unless the condition holds, and also if it reads memory that is not there. Where
 * it compares memory with a variable, a match of zeros does not count.
 */
int stage_check(struct stage *stage, const char *condition, unsigned int label);

/* For hooks: code for an expression at this point of the program. Text gives its id. */
int stage_evaluate(struct stage *stage, const char *expression, struct ot_operand *value);

/* Each is optional, and is called for each stage. An empty program costs nothing. */
struct query_hooks {
	int (*prelude)(struct stage *stage, void *context); /* before the filter */
	/* In the last stage alone: emits its own code in place of the instruction that records. */
	int (*record)(struct stage *stage, const struct ot_insn *insn, void *context);
	/* In the last stage alone, after the instruction that records or emits. */
	int (*recorded)(struct stage *stage, const struct ot_insn *insn, void *context);
	int (*epilogue)(struct stage *stage, void *context); /* past the end: reached by labels */
	void *context;
	unsigned int thread_vars; /* how many of the first free ones are the caller's */
};

struct query {
	const char *precondition, *where; /* both must hold; each may be NULL */
	const char *keys[QUERY_MAX_KEYS]; /* each names its column */
	size_t key_count;
	const char *value; /* NULL for OT_TABLE_COUNT and events */
	enum ot_table_kind kind;
	unsigned int table; /* its index in the probe, or the kind of the event */
	bool emits; /* events that carry the keys, in place of a table */
	bool has_quota;
	uint64_t notify_ns; /* if not 0, a longer latency raises a notice too; not for events */
	bool paired; /* even if no name asks for it */
	struct query_hooks hooks;
};

enum pairing {
	PAIRING_CALL, /* entry, and exit if the query needs it */
	PAIRING_REQUEST, /* origin and exit */
	/*
	 * The entry program is for one site and the exit program for the entry of another. They
	 * share thread variables, and the query's scope gains latency.
	 */
	PAIRING_APART,
};

/* Where an event carries a key. */
struct event_field {
	struct ot_column column;
	bool is_text; /* .index counts the event's texts, else its values */
	bool is_time;
	unsigned int index;
};

struct compiled {
	struct program programs[OT_PHASES];
	struct ot_table_spec table; /* its name, kind, flags, columns and a scale of 1 */
	struct event_field fields[QUERY_MAX_KEYS]; /* beside the query's keys, if it emits */
	unsigned int thread_vars, frame_vars; /* as in struct ot_probe_spec */
	char **literals; /* texts that need a label: LABEL_SET_LITERALS, by literal_value() */
	size_t literal_count;
};

int64_t literal_value(const char *text);

/* Give @compiled to compiled_free() whether or not this succeeded. */
int query_compile(const struct query *query, const struct scope *scope, enum pairing pairing,
		  struct compiled *compiled);
void compiled_free(struct compiled *compiled);

/* Whether the query has the name, itself or through a definition. @scope may be NULL. */
bool query_uses(const struct query *query, const struct scope *scope, const char *name);

/* The length of the first expression in a list: up to a comma outside brackets and quotes. */
size_t expression_length(const char *list);

/* The value of an expression without names, such as 2 * 1024 or 10ms. */
int expression_constant(const char *expression, int64_t *value);

#endif
