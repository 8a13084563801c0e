/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: a file that is being read. Nothing in it is trusted. After the first failure
 * there are no more rows, and a value that was refused reads as a harmless one.
 */
#ifndef ORACTL_STORE_SOURCE_H
#define ORACTL_STORE_SOURCE_H

#include <sqlite3.h>

#include "store/read.h"
#include "util/alloc.h"

#define LATEST_MS 7258118400000 /* the year 2200 */
#define STRAY_MS 60000 /* how far a row may lie outside its file's bounds, or its name's hour */
#define LONGEST_ROW_MS 86400000 /* the time that one row stands for */
#define MOST_EVENTS (1LL << 50)

/* The rows of a table by their ids, so items[0] is all zero. Empty until it is needed. */
#define BY_ID(type)           \
	struct {              \
		type *items;  \
		size_t count; \
	}

struct source {
	sqlite3 *db;
	const char *path;
	char *failure;
	struct period bounds; /* of its samples and notices */
	struct text_pool *pool;
	int64_t bytes; /* with its -wal */
	int64_t work_left; /* of this query */
	BY_ID(uint32_t) texts; /* their ids in the pool */
	BY_ID(struct thread_sample) threads, activities; /* each has its own columns alone */
	BY_ID(struct stored_call) calls;
	BY_ID(struct stored_series) series;
	/* What a selection makes of each of these. */
	const struct thread_selection *selection;
	bool *wants_thread, *wants_activity, *wants_sql;
};

/* Never NULL: see .failure. The path must outlast it. */
struct source *source_open(const char *path, struct text_pool *pool);
void source_close(struct source **pointer);

/* A row whose middle lies just outside the file's bounds counts at the nearest one. */
struct period source_with_strays(const struct source *source, struct period period);

/* For a table that files of earlier releases lack. */
bool source_has_table(struct source *source, const char *name);

void source_load_texts(struct source *source);

struct rows {
	struct source *source;
	const char *table;
	sqlite3_stmt *statement;
};

/* "SELECT @columns FROM @table @rest", in which ?1 and ?2 are the ends of the period. */
struct rows rows_within(struct source *source, struct period period, const char *columns,
			const char *table, const char *rest);

/* The columns, and after them the id, of the rows in the order of their ids. */
struct rows rows_by_id(struct source *source, const char *columns, const char *table);

bool rows_next(struct rows *rows);

/* For rows_by_id(): the next row must have this id. */
bool rows_next_id(struct rows *rows, size_t id);

void rows_end(struct rows *rows);
#define __rows __attribute__((cleanup(rows_end)))

void rows_refuse(struct rows *rows, int column);

/* NULL reads as 0. */
int64_t row_integer(struct rows *rows, int column, int64_t least, int64_t greatest);

/* These last until the next row. NULL reads as "". A list is long, and is never shown. */
const char *row_string(struct rows *rows, int column);
const char *row_list(struct rows *rows, int column);

/* The pool's id of the text that the column names. The texts must be loaded. */
uint32_t row_text(struct rows *rows, int column);

/* For JSON lists without spaces, as list.h writes them. Each gives NULL if it is not there. */
static inline const char *list_number(const char *at, uint64_t *number)
{
	const char *start = at;
	uint64_t value = 0;

	for (; (unsigned char)(*at - '0') < 10; at++)
		value = value * 10 + (*at - '0');
	*number = value;
	return at > start && at - start < 16 ? at : NULL;
}

/* @at is on the bracket or comma before the triple. */
static inline const char *list_triple(const char *at, uint64_t triple[3])
{
	if ((at[0] != '[' && at[0] != ',') || at[1] != '[')
		return NULL;
	at++;
	for (int i = 0; i < 3; i++) {
		at = list_number(at + 1, &triple[i]);
		if (!at || *at != (i < 2 ? ',' : ']'))
			return NULL;
	}
	return at + 1;
}

/* Whether nothing is left of a list but its end. */
static inline bool list_is_over(const char *at)
{
	at += at[0] == '[';
	return at[0] == ']' && !at[1];
}

#endif
