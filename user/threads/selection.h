/* SPDX-License-Identifier: GPL-2.0 */
/* Which threads count. It is decided from a sample alone, so it serves recordings too. */
#ifndef ORACTL_THREADS_SELECTION_H
#define ORACTL_THREADS_SELECTION_H

#include "threads/sample.h"

/* Bit N of a set of states is letter N of THREAD_STATES. */
#define ALL_THREAD_STATES OT_STATE_BITS
#define ACTIVE_THREADS (ALL_THREAD_STATES + 1) /* in whatever state */

struct thread_condition {
	enum thread_column column;
	char *value; /* NULL asks for a cell without a value */
	bool is_glob;
};

/*
 * All zero selects the active threads. A thread must have one of the states, one of the patterns,
 * and in each column that has conditions, one of those.
 */
struct thread_selection {
	uint32_t states;
	char **patterns; /* globs to be found in comm or cmdline, in any letter case */
	size_t pattern_count;
	struct thread_condition *conditions;
	size_t condition_count;
};

/* "R,D", "RD", "sleeping", "active" or "all". */
int selection_add_states(struct thread_selection *selection, const char *text);
void selection_add_pattern(struct thread_selection *selection, const char *pattern);

/*
 * The value as a report shows it, so a comm may be folded; a number is in decimal. To drill down
 * add the cells of a row, and to come back up drop as many.
 */
void selection_add_value(struct thread_selection *selection, enum thread_column column,
			 const char *value);
void selection_drop_last(struct thread_selection *selection);

/* "COLUMN=GLOB", in any letter case. */
int selection_add_match(struct thread_selection *selection, const char *text);

/* The columns that selection_accepts() reads. */
uint32_t selection_columns(const struct thread_selection *selection);

/* Never 0. */
uint32_t selection_states(const struct thread_selection *selection);

bool selection_accepts(const struct thread_selection *selection, const struct text_pool *texts,
		       const struct thread_sample *sample);

/* By these columns alone. The patterns go with comm. */
bool selection_accepts_part(const struct thread_selection *selection, const struct text_pool *texts,
			    const struct thread_sample *sample, uint32_t columns);

/* By the conditions on one column alone. The value is NULL for none. */
bool selection_accepts_value(const struct thread_selection *selection, enum thread_column column,
			     const char *value);

void selection_free(struct thread_selection *selection);

#endif
