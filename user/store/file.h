/* SPDX-License-Identifier: GPL-2.0 */
/* One recording as an SQLite database: its version, and the ways to open it. */
#ifndef ORACTL_STORE_FILE_H
#define ORACTL_STORE_FILE_H

#include <sqlite3.h>
#include <stdint.h>

#include "util/units.h"

#define STORE_APPLICATION_ID 0x6f727472 /* "ortr" */
#define STORE_VERSION 1

extern const char *const store_table_kinds[]; /* by enum ot_table_kind */

/*
 * Opens a recording that is finished, live, left by a kill, or copied with or without its -wal,
 * and needs no right to write. A read transaction is open, so all queries see one moment. Refuses
 * other files and newer versions. Give the result to sqlite3_close().
 */
sqlite3 *store_file_read(const char *path);

/* Empty if the kernel does not provide one. */
struct shown store_get_boot_id(void);

/* As the tables recording and origin describe them. */
struct store_origin {
	const char *host;
	int64_t began_ms, uptime_ms, retention_ms;
};

/* For the writer. Makes the empty file at @path a recording that will be named @file_name. */
int store_file_format(const char *path, const char *file_name, const struct store_origin *origin);
sqlite3 *store_file_write(const char *path);

/* Folds the -wal in and closes. With a reader attached it only closes, and can be done again. */
void store_file_finish(sqlite3 *db);

/* With its -wal and -shm. */
void store_file_delete(const char *path);

/* Records why the last call on the database failed, and gives -1. */
int store_file_fail(sqlite3 *db, const char *action, const char *path);

#endif
