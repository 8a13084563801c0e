// SPDX-License-Identifier: GPL-2.0
#include "store/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/file.h"
#include "store/names.h"

/* Beyond these, known rows are forgotten, and stored again under new ids when they come back. */
#define MOST_KNOWN_BYTES (3 << 20)
#define MOST_KNOWN_ROWS 65000

struct prepared {
	const char *sql;
	sqlite3_stmt *statement;
};

struct known_row {
	int64_t id;
	uint32_t dictionary;
	uint32_t size;
	char key[];
};

static char *unused_path(const struct folder *folder, const char *host, int64_t began_ms)
{
	for (unsigned int number = 1;; number++) {
		char *name __free = store_name(host, began_ms, number, STORE_SUFFIX);
		char *path = xasprintf("%s/%s", folder->path, name);

		if (access(path, F_OK))
			return path;
		free(path);
	}
}

/* It gets its name only once it is whole, so a reader never meets half a schema. */
static int make_file(const struct folder *folder, const char *path,
		     const struct store_origin *origin)
{
	char *draft __free = xasprintf("%s/.new", folder->path);
	int fd = folder_open_file(folder, draft, O_WRONLY | O_TRUNC);

	if (fd < 0)
		return -1;
	close(fd);
	if (!store_file_format(draft, basename(path), origin)) {
		if (!rename(draft, path))
			return 0;
		error_record("cannot write %s: %s", path, strerror(errno));
	}
	unlink(draft);
	return -1;
}

struct recording *recording_create(const struct folder *folder, const struct store_origin *origin)
{
	char *path __free = unused_path(folder, origin->host, origin->began_ms);
	struct recording *recording;
	sqlite3 *db;

	if (make_file(folder, path, origin))
		return NULL;
	db = store_file_write(path);
	if (!db) {
		store_file_delete(path);
		return NULL;
	}
	recording = xcalloc(1, sizeof(*recording));
	recording->db = db;
	recording->path = xstrdup(path);
	recording->began_ms = origin->began_ms;
	recording->known = xrealloc(NULL, MOST_KNOWN_BYTES, 1);
	return recording;
}

void recording_finish(struct recording **pointer)
{
	struct recording *recording = *pointer;

	if (!recording)
		return;
	array_for_each(prepared, recording->statements, recording->nr_statements)
		sqlite3_finalize(prepared->statement);
	sqlite3_exec(recording->db, "ROLLBACK", NULL, NULL, NULL);
	store_file_finish(recording->db);
	index_free(&recording->known_index);
	free(recording->known);
	free(recording->statements);
	free(recording->failure);
	free(recording->path);
	free(recording);
	*pointer = NULL;
}

static void note_failure(struct recording *recording)
{
	if (recording->failure)
		return;
	store_file_fail(recording->db, "write", recording->path);
	recording->failure = xstrdup(error_text());
}

static sqlite3_stmt *statement_of(struct recording *recording, const char *sql)
{
	sqlite3_stmt *statement;

	array_for_each(prepared, recording->statements, recording->nr_statements)
		if (prepared->sql == sql)
			return prepared->statement;
	if (sqlite3_prepare_v2(recording->db, sql, -1, &statement, NULL)) {
		note_failure(recording);
		return NULL;
	}
	*array_push(recording->statements, recording->nr_statements) =
		(struct prepared){ sql, statement };
	return statement;
}

static void bind_value(sqlite3_stmt *statement, int position, const struct value *value)
{
	switch (value->type) {
	case VALUE_INTEGER:
		sqlite3_bind_int64(statement, position, value->integer);
		break;
	case VALUE_REAL:
		sqlite3_bind_double(statement, position, value->real);
		break;
	case VALUE_TEXT:
		sqlite3_bind_text(statement, position, value->text, -1, SQLITE_STATIC);
		break;
	default:
		sqlite3_bind_null(statement, position);
	}
}

bool recording_next_row(struct recording *recording, sqlite3_stmt *statement)
{
	int result = sqlite3_step(statement);

	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		note_failure(recording);
	sqlite3_reset(statement);
	return false;
}

static sqlite3_stmt *start(struct recording *recording, const char *sql, const struct value *values,
			   size_t count)
{
	sqlite3_stmt *statement = recording->failure ? NULL : statement_of(recording, sql);

	if (!statement)
		return NULL;
	for (size_t i = 0; i < count; i++)
		bind_value(statement, (int)i + 1, &values[i]);
	return recording_next_row(recording, statement) ? statement : NULL;
}

sqlite3_stmt *recording_query(struct recording *recording, const char *sql,
			      const struct value *values, size_t count)
{
	if (sqlite3_get_autocommit(recording->db))
		start(recording, "BEGIN", NULL, 0);
	return start(recording, sql, values, count);
}

int recording_commit(struct recording *recording)
{
	if (!sqlite3_get_autocommit(recording->db))
		start(recording, "COMMIT", NULL, 0);
	return recording->failure ? fail("%s", recording->failure) : 0;
}

static void remember(struct recording *recording, uint64_t hash, const struct known_row *head,
		     const void *key)
{
	size_t size = (sizeof(*head) + head->size + 7) & ~7UL;

	if (recording->known_size + size > MOST_KNOWN_BYTES ||
	    recording->known_index.count >= MOST_KNOWN_ROWS) {
		index_free(&recording->known_index);
		recording->known_size = 0;
	}
	if (size > MOST_KNOWN_BYTES)
		return;
	index_add(&recording->known_index, hash, recording->known_size);
	memcpy(mempcpy(recording->known + recording->known_size, head, sizeof(*head)), key,
	       head->size);
	recording->known_size += size;
}

bool recording_intern(struct recording *recording, enum dictionary dictionary, const void *key,
		      size_t size, int64_t *id)
{
	uint64_t hash = index_hash(key, size) + dictionary;
	size_t cursor = 0, at;

	while (index_next(&recording->known_index, hash, &cursor, &at)) {
		const struct known_row *row = (const void *)(recording->known + at);

		if (row->dictionary == dictionary && row->size == size &&
		    !memcmp(row->key, key, size)) {
			*id = row->id;
			return false;
		}
	}
	*id = ++recording->last_id[dictionary];
	remember(recording, hash, &(struct known_row){ *id, dictionary, size }, key);
	return true;
}

int64_t recording_row(struct recording *recording, enum dictionary dictionary, const char *insert,
		      const int64_t *columns, size_t count)
{
	struct value values[1 + MAX_ROW_IDS];
	int64_t id;

	if (!recording_intern(recording, dictionary, columns, count * sizeof(*columns), &id))
		return id;
	values[0] = integer(id);
	for (size_t i = 0; i < count; i++)
		values[1 + i] = nonzero(columns[i]);
	recording_query(recording, insert, values, 1 + count);
	return id;
}

int64_t recording_text(struct recording *recording, const char *text)
{
	int64_t id = 0;

	if (text && recording_intern(recording, DICTIONARY_TEXTS, text, strlen(text), &id))
		recording_run(recording, "INSERT INTO texts VALUES (?, ?)", integer(id),
			      string(text));
	return id;
}
