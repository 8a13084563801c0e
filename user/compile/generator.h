/* SPDX-License-Identifier: GPL-2.0 */
/* Private to compile/: from nodes to instructions. */
#ifndef ORACTL_COMPILE_GENERATOR_H
#define ORACTL_COMPILE_GENERATOR_H

#include "compile/node.h"
#include "compile/query.h"

/* Where the first program of a paired site leaves values for the last. */
struct variables {
	enum ot_space space;
	unsigned int next;
	struct saved {
		const struct node *node;
		struct ot_operand value;
		struct ot_operand status; /* 0, or 1 + the enum ot_loss that kept the value away */
	} *saved;
	size_t saved_count;
};

struct generator {
	struct assembler *as;
	struct unit *unit;
	struct generator *first; /* in the last program of a paired site */
	struct variables *variables;
	bool is_guarded; /* what comes now may not be reached */

	/* What every path to this point has computed. */
	struct known {
		const struct node *node;
		struct ot_operand value; /* or the index of the text register */
		bool is_text;
	} *known;
	size_t known_count;
	unsigned int next_text, pinned_texts;

	/* While a value is being saved whose failure counts only if the value is used. */
	struct deferral {
		unsigned int label, failures;
		struct ot_operand status;
	} deferral;
};

struct ot_operand variables_take(struct variables *variables);

struct ot_operand generate_value(struct generator *generator, const struct node *node);

/* Jumps to @label if the node's truth is @sense. */
void generate_jump(struct generator *generator, const struct node *node, bool sense,
		   unsigned int label);

/* Whether generate_event_text() can be used: a saved text is a text id, and so a value. */
bool generator_can_emit_text(const struct generator *generator, const struct node *node);

/* Leaves the text in the next text register for good, and gives its index. */
unsigned int generate_event_text(struct generator *generator, const struct node *node);

#endif
