// SPDX-License-Identifier: GPL-2.0
#include "store/source.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "store/file.h"

#define LONGEST_TEXT (64 << 10)
#define LONGEST_VALUE (16 << 20)
#define STEPS_PER_LOOK 10000
#define WORK_PER_BYTE 16 /* steps of SQLite, or bytes handed out */
#define WORK_AT_LEAST (16 << 20)

static void source_fail(struct source *source)
{
	if (!source->failure)
		source->failure = xstrdup(error_text());
}

/* A file can put a view, which is a program, under a table's name. */
static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *view)
{
	(void)context, (void)first, (void)second, (void)database;
	return !view && (action == SQLITE_SELECT || action == SQLITE_READ) ? SQLITE_OK :
									     SQLITE_DENY;
}

/* Pages that point at each other give rows without end. */
static int spend_steps(void *context)
{
	struct source *source = context;

	source->work_left -= STEPS_PER_LOOK;
	return source->work_left < 0;
}

static int64_t size_of(const char *path, const char *suffix)
{
	char *whole __free = xasprintf("%s%s", path, suffix);
	struct stat status;

	return stat(whole, &status) || status.st_size >> 48 ? 0 : status.st_size;
}

struct source *source_open(const char *path, struct text_pool *pool)
{
	struct source *source = xcalloc(1, sizeof(*source));
	sqlite3 *db = store_file_read(path);

	*source = (struct source){ .db = db, .path = path, .pool = pool };
	if (!db) {
		source_fail(source);
		return source;
	}
	source->bytes = size_of(path, "") + size_of(sqlite3_db_filename(db, "main"), "-wal");
	sqlite3_exec(db, "PRAGMA cell_size_check = ON; PRAGMA trusted_schema = OFF", NULL, NULL,
		     NULL);
	sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
	sqlite3_set_authorizer(db, authorize, NULL);
	sqlite3_progress_handler(db, STEPS_PER_LOOK, spend_steps, source);
	return source;
}

void source_close(struct source **pointer)
{
	struct source *source = *pointer;

	if (!source)
		return;
	sqlite3_close(source->db);
	free(source->failure);
	free(source->texts.items);
	free(source->threads.items);
	free(source->activities.items);
	free(source->calls.items);
	free(source->series.items);
	free(source->wants_thread);
	free(source->wants_activity);
	free(source->wants_sql);
	free(source);
	*pointer = NULL;
}

struct period source_with_strays(const struct source *source, struct period period)
{
	if (period.from_ms <= source->bounds.from_ms)
		period.from_ms = source->bounds.from_ms - STRAY_MS;
	if (period.to_ms >= source->bounds.to_ms)
		period.to_ms = source->bounds.to_ms + STRAY_MS;
	return period;
}

static void fail_to_read(const struct rows *rows, int code)
{
	struct source *source = rows->source;

	if (code == SQLITE_INTERRUPT)
		error_record("%s is damaged: its table %s gives more than the file can hold",
			     source->path, rows->table);
	else if (code == SQLITE_AUTH)
		error_record("%s is damaged: %s is no plain table", source->path, rows->table);
	else if (code == SQLITE_ERROR || code == SQLITE_CORRUPT || code == SQLITE_TOOBIG)
		error_record("%s is damaged in its table %s: %s", source->path, rows->table,
			     sqlite3_errmsg(source->db));
	else
		store_file_fail(source->db, "read", source->path);
	source_fail(source);
}

struct rows rows_within(struct source *source, struct period period, const char *columns,
			const char *table, const char *rest)
{
	char *sql __free = xasprintf("SELECT %s FROM %s %s", columns, table, rest);
	struct rows rows = { .source = source, .table = table };
	int code;

	if (source->failure)
		return rows;
	source->work_left = WORK_AT_LEAST + WORK_PER_BYTE * source->bytes;
	code = sqlite3_prepare_v2(source->db, sql, -1, &rows.statement, NULL);
	if (code) {
		fail_to_read(&rows, code);
	} else if (sqlite3_bind_parameter_count(rows.statement)) {
		sqlite3_bind_int64(rows.statement, 1, period.from_ms);
		sqlite3_bind_int64(rows.statement, 2, period.to_ms);
	}
	return rows;
}

struct rows rows_by_id(struct source *source, const char *columns, const char *table)
{
	char *with_id __free = xasprintf("%s, id", columns);

	return rows_within(source, (struct period){ 0 }, with_id, table, "ORDER BY rowid");
}

bool rows_next(struct rows *rows)
{
	int code;

	if (rows->source->failure)
		return false;
	code = rows->source->work_left < 0 ? SQLITE_INTERRUPT : sqlite3_step(rows->statement);
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		fail_to_read(rows, code);
	return code == SQLITE_ROW;
}

bool rows_next_id(struct rows *rows, size_t id)
{
	if (!rows_next(rows))
		return false;
	row_integer(rows, sqlite3_column_count(rows->statement) - 1, (int64_t)id, (int64_t)id);
	return !rows->source->failure;
}

void rows_end(struct rows *rows)
{
	sqlite3_finalize(rows->statement);
}

void rows_refuse(struct rows *rows, int column)
{
	if (rows->source->failure)
		return;
	error_record("%s is damaged: %s.%s has a value that no recorder writes", rows->source->path,
		     rows->table, sqlite3_column_name(rows->statement, column));
	source_fail(rows->source);
}

int64_t row_integer(struct rows *rows, int column, int64_t least, int64_t greatest)
{
	int type = sqlite3_column_type(rows->statement, column);
	int64_t value = sqlite3_column_int64(rows->statement, column);

	if ((type == SQLITE_INTEGER || type == SQLITE_NULL) && value >= least && value <= greatest)
		return value;
	rows_refuse(rows, column);
	return least;
}

const char *row_list(struct rows *rows, int column)
{
	const char *text = (const char *)sqlite3_column_text(rows->statement, column);

	rows->source->work_left -= sqlite3_column_bytes(rows->statement, column);
	return text ?: "";
}

const char *row_string(struct rows *rows, int column)
{
	const char *text = row_list(rows, column);

	if (sqlite3_column_bytes(rows->statement, column) <= LONGEST_TEXT)
		return text;
	rows_refuse(rows, column);
	return "";
}

bool source_has_table(struct source *source, const char *name)
{
	char *condition __free = xasprintf("WHERE name = '%s'", name);
	struct rows rows __rows =
		rows_within(source, (struct period){ 0 }, "name", "sqlite_master", condition);

	return rows_next(&rows);
}

void source_load_texts(struct source *source)
{
	struct rows rows __rows = { 0 };

	if (source->texts.count)
		return;
	*array_push(source->texts.items, source->texts.count) = 0;
	rows = rows_by_id(source, "text", "texts");
	while (rows_next_id(&rows, source->texts.count))
		*array_push(source->texts.items, source->texts.count) =
			text_pool_add(source->pool, row_string(&rows, 0));
}

uint32_t row_text(struct rows *rows, int column)
{
	const struct source *source = rows->source;

	return source->texts.items[row_integer(rows, column, 0, (int64_t)source->texts.count - 1)];
}
