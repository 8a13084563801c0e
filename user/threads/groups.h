/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up weighted samples by some columns, and ranks the groups by their average of threads. */
#ifndef ORACTL_THREADS_GROUPS_H
#define ORACTL_THREADS_GROUPS_H

#include <stdio.h>

#include "report/format.h"
#include "threads/sample.h"
#include "util/json.h"
#include "util/units.h"

struct thread_group {
	uint64_t weight_ns;
	uint32_t key[]; /* a cell for each column of .by, in that order */
};

/* Set texts and by, and zero the rest. Digits in comm are folded, unless pid or tid is in .by. */
struct thread_groups {
	struct text_pool *texts; /* the samples'; it gains the folded names */
	struct column_list by;
	uint64_t sampled_ns; /* of all snapshots, empty ones too: averages are over it */
	uint64_t snapshots;
	uint64_t weight_ns; /* of all rows */
	char *rows;
	size_t count, row_size;
	struct index index;
	uint32_t *folded; /* by the id of a comm */
	size_t folded_count;
};

static inline struct thread_group *groups_row(const struct thread_groups *groups, size_t position)
{
	return (struct thread_group *)(groups->rows + position * groups->row_size);
}

#define groups_for_each(row, groups, first_rows)                            \
	for (const struct thread_group *row = (const void *)(groups)->rows; \
	     row && row < groups_row(groups, first_rows);                   \
	     row = (const void *)((const char *)row + (groups)->row_size))

/* Gives the row's position, which holds until groups_rank(). The caller adds to sampled_ns. */
size_t groups_add(struct thread_groups *groups, const struct thread_sample *sample,
		  uint64_t weight_ns);

/* The position of the sample's row, or .count if there is none. */
size_t groups_find(struct thread_groups *groups, const struct thread_sample *sample);

/* Its samples, and its time. */
void groups_add_snapshot(struct thread_groups *groups, const struct thread_snapshot *snapshot);

/* Takes out the row whose cells are all empty. The last row takes its place. */
void groups_drop_empty(struct thread_groups *groups);

/* Sorts the rows, heaviest first. More may be added afterwards. */
void groups_rank(struct thread_groups *groups);

/* The same for the first rows alone. The others follow in any order. */
void groups_rank_top(struct thread_groups *groups, size_t top);

double groups_average(const struct thread_groups *groups, uint64_t weight_ns);

/* The row's value in column by.items[position], unescaped; NULL for none. A number is in *room. */
const char *groups_cell(const struct thread_groups *groups, const struct thread_group *row,
			size_t position, struct shown *room);

/* Keeps texts and by, so that it can start afresh. Call it before the pool is emptied. */
void groups_free(struct thread_groups *groups);
#define __thread_groups __attribute__((cleanup(groups_free)))

struct groups_report {
	FILE *out;
	enum format format;
	size_t top; /* 0 is a screenful of text, and all of JSON and CSV; SIZE_MAX is all */
	uint64_t from_ns, to_ns; /* since 1970 */
	const char *source; /* "module", "proc", "recording" */
	const char *heading; /* if set, text begins with it, and gives no time or source */
	uint32_t hidden; /* as in struct sampler_status */
	size_t written; /* reports so far: CSV has one header */
	/* If set, adds the caller's own members to the JSON object. */
	void (*add_members)(struct json *json, void *context);
	void *context;
};

/* Ranks the rows and writes them. */
void groups_write(struct thread_groups *groups, struct groups_report *report);

#endif
