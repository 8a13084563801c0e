/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to compile/: the time from one probe to another in the same thread. Beginnings and ends
 * nest like brackets. One span is timed at a time: a second one inside it takes its place, and the
 * first is counted as lost. That also covers a beginning whose end never comes.
 */
#ifndef ORACTL_COMPILE_SPAN_H
#define ORACTL_COMPILE_SPAN_H

#include "compile/generator.h"

struct span {
	struct ot_operand depth; /* beginnings less ends, also those that the filter left out */
	struct ot_operand timed; /* the depth of the one being timed, or 0 */
	struct ot_operand start;
};

extern const struct definition span_latency;

struct span span_make(struct variables *variables);

/* The beginning's program has span_enter(), the filter, the saving of values and span_begin(). */
void span_enter(const struct span *span, struct assembler *as);
void span_begin(const struct span *span, struct assembler *as);

/* Goes on, with span_latency set, only at the end of the span that is being timed. */
void span_end(const struct span *span, struct assembler *as);

#endif
