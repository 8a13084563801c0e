/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the file that is being written. */
#ifndef ORACTL_STORE_RECORDING_H
#define ORACTL_STORE_RECORDING_H

#include <sqlite3.h>

#include "store/file.h"
#include "store/folder.h"
#include "store/split.h"
#include "util/alloc.h"
#include "util/units.h"

/* The tables whose rows are stored once, and then named by id. */
enum dictionary {
	DICTIONARY_TEXTS,
	DICTIONARY_THREADS,
	DICTIONARY_ACTIVITIES,
	DICTIONARY_CALLS,
	DICTIONARY_TABLES,
	DICTIONARY_SERIES,
	DICTIONARY_BOUNDS,
	DICTIONARIES
};

#define CSV_FILES 4
#define CSV_HISTOGRAMS 2 /* the index of that file */

struct recording {
	sqlite3 *db;
	char *path;
	int64_t began_ms, last_tick_ms;
	char *failure; /* the first; nothing is written after it */

	struct prepared *statements;
	size_t nr_statements;

	int64_t last_id[DICTIONARIES];
	char *known; /* struct known_row, one after another */
	size_t known_size;
	struct index known_index;

	struct coverage {
		int64_t from_ms, to_ms;
		bool from_module;
		uint32_t hidden;
	} coverage;
	int64_t csv_mark[CSV_FILES];
};

static inline int64_t ms_of(uint64_t ns)
{
	return (int64_t)(ns / NS_PER_MS);
}

static inline int64_t nearest_ms(uint64_t ns)
{
	return ms_of(ns + NS_PER_MS / 2);
}

struct recording *recording_create(const struct folder *folder, const struct store_origin *origin);

/* Drops what is not committed. */
void recording_finish(struct recording **pointer);

int recording_commit(struct recording *recording);

struct value {
	enum {
		VALUE_NULL,
		VALUE_INTEGER,
		VALUE_REAL,
		VALUE_TEXT
	} type;
	int64_t integer;
	double real;
	const char *text;
};

static inline struct value integer_if(bool is_known, int64_t integer)
{
	return (struct value){ .type = is_known ? VALUE_INTEGER : VALUE_NULL, .integer = integer };
}

static inline struct value integer(int64_t number)
{
	return integer_if(true, number);
}

static inline struct value nonzero(int64_t number)
{
	return integer_if(number, number);
}

static inline struct value string(const char *text)
{
	return (struct value){ .type = text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

/*
 * Gives the statement at its first row, to be reset by the caller, or NULL if there is none. The
 * SQL is a literal, and is prepared once. Texts must last as long as rows are read.
 */
sqlite3_stmt *recording_query(struct recording *recording, const char *sql,
			      const struct value *values, size_t count);
bool recording_next_row(struct recording *recording, sqlite3_stmt *statement);

#define recording_run(recording, sql, ...)                               \
	recording_query(recording, sql, (struct value[]){ __VA_ARGS__ }, \
			ARRAY_SIZE(((struct value[]){ __VA_ARGS__ })))

/* Gives true if the id is new, and then the caller inserts the row. */
bool recording_intern(struct recording *recording, enum dictionary dictionary, const void *key,
		      size_t size, int64_t *id);

/* The id of the row that has these columns after its id; one that is 0 is stored as NULL. */
#define MAX_ROW_IDS 9
int64_t recording_row(struct recording *recording, enum dictionary dictionary, const char *insert,
		      const int64_t *columns, size_t count);

/* 0 for NULL. */
int64_t recording_text(struct recording *recording, const char *text);

void recording_add_tick(struct recording *recording, const struct store_tick *tick);

/* These two add the share of the current part of @split. */
void recording_add_stacks(struct recording *recording, const struct flame *flame,
			  const struct split *split);
void recording_add_probe(struct recording *recording, const struct report_probe *probe,
			 const struct split *split);

/* Returns the start of the period that holds the middle of @part. */
static inline int64_t get_period_start(struct period part)
{
	return (part.from_ms + part.to_ms + 1) / 2 / STORE_PERIOD_MS * STORE_PERIOD_MS;
}

/*
 * Returns whether @suffix is that of an hourly CSV file and the file at @path has that file's
 * header. Stores the time of its first row in @time_ms, or 0 if it has none.
 */
bool csv_read_first_time(const char *path, const char *suffix, int64_t *time_ms);

/* Appends the newly committed rows to the hour's CSV files. Gives the bytes, or -1. */
int64_t recording_write_csv(struct recording *recording, const struct folder *folder,
			    const char *host, bool is_last);

#endif
