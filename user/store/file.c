// SPDX-License-Identifier: GPL-2.0
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/embed.h"
#include "util/file.h"

#define READER_PATIENCE_MS 5000
#define HEADER_SIZE 20
#define HEADER_READ_VERSION 19 /* 2 in a file that uses a -wal */
#define BOOT_ID_LENGTH 36

EMBED_TEXT(store_schema, "store/schema.sql");

int store_file_fail(sqlite3 *db, const char *action, const char *path)
{
	int code = sqlite3_errcode(db), cause = sqlite3_system_errno(db);

	if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
		return fail("cannot %s %s: %s (%s)", action, path, sqlite3_errmsg(db),
			    strerror(cause));
	return fail("cannot %s %s: %s", action, path, sqlite3_errmsg(db));
}

static int execute(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

static bool has_sibling(const char *path, const char *suffix)
{
	char *sibling __free = xasprintf("%s%s", path, suffix);

	return !access(sibling, F_OK);
}

static char *uri_of(const char *path, const char *parameters)
{
	char *uri = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&uri, &length));

	fputs("file:", out);
	for (; *path; path++)
		fprintf(out, strchr("%?#", *path) ? "%%%02x" : "%c", *path);
	fprintf(out, "?%s", parameters);
	fclose(out);
	return checked_allocation(uri);
}

static int read_header(const char *path, unsigned char header[HEADER_SIZE])
{
	int fd __close = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail("cannot read %s: %s%s", path, strerror(errno),
			    errno == EACCES ? " (recordings are for their owner and group)" : "");
	if (!S_ISREG(status.st_mode) || read(fd, header, HEADER_SIZE) != HEADER_SIZE ||
	    memcmp(header, "SQLite format 3", sizeof("SQLite format 3")) != 0)
		return fail("%s is not a recording: it is no SQLite file", path);
	return 0;
}

static int read_pragma(sqlite3 *db, const char *sql, int *value)
{
	sqlite3_stmt *statement;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL))
		return -1;
	if (sqlite3_step(statement) == SQLITE_ROW)
		*value = sqlite3_column_int(statement, 0);
	return sqlite3_finalize(statement);
}

static int check_version(sqlite3 *db, const char *path)
{
	int application = 0, version = 0;

	if (read_pragma(db, "PRAGMA application_id", &application) ||
	    read_pragma(db, "PRAGMA user_version", &version))
		return store_file_fail(db, "read", path);
	if (application != STORE_APPLICATION_ID || version < 1)
		return fail("%s is not a recording: oractl record did not write it", path);
	if (version > STORE_VERSION)
		return fail(
			"%s is a recording of version %d, and this oractl reads up to version %d: "
			"use a later oractl",
			path, version, STORE_VERSION);
	return 0;
}

/*
 * SQLite would make a missing -wal or -shm, which a reader may not or should not do. Either is
 * missing only where no recorder writes, so such a copy is read without shared memory and locks.
 */
sqlite3 *store_file_read(const char *path)
{
	char *real __free = realpath(path, NULL), *uri __free = NULL;
	const char *parameters = "mode=ro", *prologue = "BEGIN";
	unsigned char header[HEADER_SIZE];
	sqlite3 *db;

	if (read_header(path, header))
		return NULL;
	if (header[HEADER_READ_VERSION] == 2 && !has_sibling(real ?: path, "-wal")) {
		parameters = "immutable=1";
	} else if (header[HEADER_READ_VERSION] == 2 && !has_sibling(real ?: path, "-shm")) {
		parameters = "vfs=unix-none";
		prologue = "PRAGMA locking_mode = EXCLUSIVE; BEGIN";
	}
	uri = uri_of(real ?: path, parameters);
	if (sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
			    NULL) ||
	    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) ||
	    sqlite3_busy_timeout(db, READER_PATIENCE_MS) || execute(db, prologue))
		store_file_fail(db, "read", path);
	else if (!check_version(db, path))
		return db;
	sqlite3_close(db);
	return NULL;
}

static sqlite3 *open_to_write(const char *path, const char *prologue)
{
	sqlite3 *db;

	if (!sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) &&
	    !execute(db, prologue))
		return db;
	store_file_fail(db, "write", path);
	sqlite3_close(db);
	return NULL;
}

struct shown store_get_boot_id(void)
{
	struct shown boot_id = { "" };

	file_read_prefix("/proc/sys/kernel/random/boot_id", boot_id.text, BOOT_ID_LENGTH);
	return boot_id;
}

static char *format_origin_sql(const char *file_name, const struct store_origin *origin)
{
	time_t seconds = origin->began_ms / 1000;
	struct utsname system;
	struct tm local;

	uname(&system);
	tzset();
	localtime_r(&seconds, &local);
	return checked_allocation(sqlite3_mprintf(
		"INSERT INTO recording VALUES (%Q, %Q, %Q, %ld, %Q, %lld, %ld);"
		"INSERT INTO origin VALUES (%Q, %lld, %lld);"
		"PRAGMA application_id = %d; PRAGMA user_version = %d",
		origin->host, store_get_boot_id().text, system.release,
		sysconf(_SC_NPROCESSORS_ONLN), ORATRACE_VERSION, (long long)origin->began_ms,
		local.tm_gmtoff, file_name, (long long)origin->uptime_ms,
		(long long)origin->retention_ms, STORE_APPLICATION_ID, STORE_VERSION));
}

int store_file_format(const char *path, const char *file_name, const struct store_origin *origin)
{
	sqlite3 *db = open_to_write(path, "PRAGMA journal_mode = OFF; BEGIN");
	char *row = format_origin_sql(file_name, origin);
	int result = db ? 0 : -1;

	if (db && (execute(db, store_schema) || execute(db, row) ||
		   execute(db, "COMMIT; PRAGMA journal_mode = WAL")))
		result = store_file_fail(db, "write", path);
	sqlite3_free(row);
	sqlite3_close(db);
	return result;
}

/* A commit waits for no disk: it is safe from a kill at once, and from a crash at a checkpoint. */
sqlite3 *store_file_write(const char *path)
{
	return open_to_write(path, "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;"
				   "PRAGMA journal_size_limit = 0; PRAGMA cache_size = -512;"
				   "SELECT 1 FROM recording");
}

/* With no journal: one that a kill left behind would keep out all readers who cannot write. */
void store_file_finish(sqlite3 *db)
{
	sqlite3_wal_checkpoint(db, NULL);
	execute(db, "PRAGMA journal_mode = OFF");
	sqlite3_close(db);
}

void store_file_delete(const char *path)
{
	char *wal __free = xasprintf("%s-wal", path), *shm __free = xasprintf("%s-shm", path);

	unlink(path);
	unlink(wal);
	unlink(shm);
}
