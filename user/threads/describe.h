/* SPDX-License-Identifier: GPL-2.0 */
/* Private to threads/: makes samples of the threads that a census found changed. */
#ifndef ORACTL_THREADS_DESCRIBE_H
#define ORACTL_THREADS_DESCRIBE_H

#include "threads/activity.h"
#include "threads/homes.h"
#include "threads/peek.h"
#include "threads/selection.h"

/* Zero it for a new thread. */
struct known_thread {
	struct ot_census_entry seen; /* as the census had it */
	bool is_settled; /* the sample holds for as long as that stays the same */
	bool is_selected;
	uint64_t take; /* the last that saw it */
	struct thread_sample sample; /* in the describer's texts */
	/* The describer's own. */
	struct ot_census_entry thread; /* with what was read since */
	enum program_kind program;
	bool has_place, is_second_look, has_link, has_activity;
	struct oracle_link link;
};

/* Set the first three members, zero the rest, and call describer_start(). */
struct describer {
	const struct thread_selection *selection;
	uint32_t columns;
	struct homes homes;
	struct ot_census_filter filter; /* the threads that may turn out to be selected */
	struct text_pool texts;
	struct index users; /* by uid, the id of the name */
	struct peekers *peekers;
	uint32_t hidden;
	uint64_t late_reads;
};

void describer_start(struct describer *describer);

/* Reads what must be read at once. Gives false if the thread cannot be selected, which ends it. */
bool describe_begin(struct describer *describer, struct known_thread *known,
		    const struct ot_census_entry *seen);

/* Completes the threads at these positions. */
void describe_finish(struct describer *describer, struct known_thread *threads,
		     const uint32_t *positions, size_t count);

/* No known thread may outlive this. */
void describer_forget_texts(struct describer *describer);
void describer_free(struct describer *describer);

/* Between describe.c and describe_memory.c: cmdline, and Oracle's columns and activity. */
void describe_from_memory(struct describer *describer, struct known_thread *threads,
			  const uint32_t *positions, size_t count);

static inline void describe_cell(struct describer *describer, struct known_thread *known,
				 enum thread_column column, const char *text)
{
	known->sample.cells[column] = text_pool_add(&describer->texts, text);
}

static inline const char *described_cell(const struct describer *describer,
					 const struct known_thread *known,
					 enum thread_column column)
{
	return text_pool_get(&describer->texts, known->sample.cells[column]);
}

#endif
