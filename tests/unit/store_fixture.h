/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of user/store/ share: a folder for each test, ticks, and queries. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/file.h"
#include "store/names.h"
#include "store/store.h"
#include "util/units.h"

#include "report_harness.h"

#define NINE_O_CLOCK 1896080400000LL /* 2030-01-31T09:00:00Z */
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, make_scratch, remove_scratch)
#define assert_ok(call) assert_string_equal((call) ? error_text() : "", "")

static char scratch[64], folder[80];

static inline __printf_like(1, 2) void shell(const char *format, ...)
{
	char *command __free = NULL;
	va_list args;

	va_start(args, format);
	command = xvasprintf(format, args);
	va_end(args);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

/* In memory, since each finished file is synced. */
static inline int make_scratch(void **state __attribute__((unused)))
{
	snprintf(scratch, sizeof(scratch), "/dev/shm/oratrace-store-XXXXXX");
	snprintf(folder, sizeof(folder), "%s/a?b#c%%41", mkdtemp(scratch));
	return 0;
}

static inline int remove_scratch(void **state __attribute__((unused)))
{
	shell("rm -rf %s", scratch);
	return 0;
}

static inline struct store *open_store(struct store_options options)
{
	struct store *store;

	options.folder = folder;
	options.host = "db1";
	store = store_open(&options);
	assert_ok(!store);
	return store;
}

/* Thread N runs the statement "sql FIRST+N". */
static inline void add_tick(struct store *store, int64_t time_ms, unsigned int threads,
			    unsigned int first)
{
	struct thread_sample *samples __free = xcalloc(threads, sizeof(*samples));
	struct text_pool texts __text_pool = { 0 };

	for (unsigned int i = 0; i < threads; i++) {
		char *sql __free = xasprintf("sql %u", first + i);

		samples[i].cells[THREAD_PID] = samples[i].cells[THREAD_TID] = 100 + i;
		samples[i].cells[THREAD_STATE] = text_pool_add(&texts, "R");
		samples[i].cells[THREAD_SQL] = text_pool_add(&texts, sql);
	}
	store_add_tick(store,
		       &(struct store_tick){ .snapshot = { time_ms * NS_PER_MS, NS_PER_SECOND,
							   samples, threads, 500 },
					     .texts = &texts,
					     .sampler = "proc" });
}

/* The rows as sqlite3 prints them, each ending in a line feed. It lasts until the next query. */
static inline const char *query_files(const char *pattern, const char *sql)
{
	static char *text;
	size_t length;
	glob_t paths;
	FILE *out;

	free(text);
	out = open_memstream(&text, &length);
	glob(pattern, 0, NULL, &paths);
	array_for_each(path, paths.gl_pathv, paths.gl_pathc) {
		sqlite3 *db = store_file_read(*path);
		sqlite3_stmt *rows;

		assert_ok(!db);
		if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL))
			fail_msg("%s", sqlite3_errmsg(db));
		while (sqlite3_step(rows) == SQLITE_ROW)
			for (int i = 0; i < sqlite3_column_count(rows); i++)
				fprintf(out, "%s%c",
					(const char *)sqlite3_column_text(rows, i) ?: "",
					i + 1 < sqlite3_column_count(rows) ? '|' : '\n');
		assert_int_equal(sqlite3_finalize(rows), SQLITE_OK);
		sqlite3_close(db);
	}
	globfree(&paths);
	fclose(out);
	return text;
}

/* Of each recording in the folder, in the order of their names. */
static inline const char *query(const char *sql)
{
	char *pattern __free = xasprintf("%s/*.db", folder);

	return query_files(pattern, sql);
}

#define assert_query(sql, rows) assert_string_equal(query(sql), rows)

/* The folder's files, each followed by a space. It lasts until the next call. */
static inline const char *list_folder(uint64_t *bytes)
{
	char *pattern __free = xasprintf("%s/*", folder);
	static char *text;
	size_t length;
	glob_t paths;
	FILE *out;

	free(text);
	out = open_memstream(&text, &length);
	glob(pattern, 0, NULL, &paths);
	array_for_each(path, paths.gl_pathv, paths.gl_pathc) {
		struct stat status;

		fprintf(out, "%s ", basename(*path));
		if (bytes && !stat(*path, &status))
			*bytes += status.st_size;
	}
	globfree(&paths);
	fclose(out);
	return text;
}

#endif
