/* SPDX-License-Identifier: GPL-2.0 */
/* What one thread was doing at one moment, and the columns that say it. */
#ifndef ORACTL_THREADS_SAMPLE_H
#define ORACTL_THREADS_SAMPLE_H

#include "oratrace/census.h"
#include "threads/texts.h"
#include "util/units.h"

enum thread_column {
	THREAD_STATE, /* the kernel's letter, one of THREAD_STATES */
	THREAD_USER, /* the effective user's name, or the number if it has none */
	THREAD_COMM, /* as the kernel has it; a grouping folds its digits */
	THREAD_CMDLINE,
	THREAD_PID,
	THREAD_TID,
	THREAD_SYSCALL,
	THREAD_FILE, /* what the system call's descriptor is open on */
	THREAD_WCHAN,
	THREAD_KSTACK, /* functions joined by ';', outermost first */
	THREAD_WAIT, /* the best name there is: the event, ON_CPU, a lock, wchan, system call */
	THREAD_INSTANCE,
	THREAD_EVENT, /* Oracle's wait event, or ON_CPU for a session that is in none */
	THREAD_SID,
	THREAD_SERIAL,
	THREAD_DB_USER,
	THREAD_SQL, /* the sql_id, or the hash value where the layout has no more */
	THREAD_COLUMNS
};

#define THREAD_STATES OT_THREAD_STATES
#define ON_CPU "on CPU"

/* A set of columns is a mask of these. */
#define COLUMN_BIT(column) (1U << (column))
#define ALL_THREAD_COLUMNS (COLUMN_BIT(THREAD_COLUMNS) - 1)
#define SESSION_THREAD_COLUMNS (ALL_THREAD_COLUMNS & ~(COLUMN_BIT(THREAD_EVENT) - 1))

struct thread_sample {
	uint32_t cells[THREAD_COLUMNS]; /* a number, or the id of a text; 0 is no value */
	uint32_t wait_fingerprint; /* see struct session; recordings do not store it */
	bool is_active; /* working, or waiting for something other than work */
};

/* The threads that were selected at one moment. Each stands for weight_ns of its time. */
struct thread_snapshot {
	uint64_t time_ns; /* since 1970 */
	uint64_t weight_ns; /* measured on the monotonic clock, since the snapshot before */
	const struct thread_sample *samples;
	size_t count;
	size_t threads_seen; /* selected or not */
};

struct thread_column_info {
	const char *name; /* in --by, JSON and CSV */
	const char *title;
	bool is_number;
};

extern const struct thread_column_info thread_columns[THREAD_COLUMNS];

/* Unescaped; NULL for no value. A number is written into *room. */
const char *thread_cell_text(const struct text_pool *texts, enum thread_column column,
			     uint32_t cell, struct shown *room);

/* Columns in order, each at most once. */
struct column_list {
	enum thread_column items[THREAD_COLUMNS];
	size_t count;
	bool is_default; /* nobody asked for these */
};

/* By name or alias, in any letter case. Fails with the names that there are. */
int thread_column_find(const char *name, enum thread_column *column);

/* Appends those of "state, comm" that the list lacks. */
int column_list_parse(struct column_list *list, const char *text);
uint32_t column_list_mask(const struct column_list *list);

/* "syscall, file". Allocated. */
char *column_mask_names(uint32_t mask);

/* Each run of digits becomes '*', so that a pool of workers has one name. Allocated. */
char *fold_digits(const char *name);

#endif
