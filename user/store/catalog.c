// SPDX-License-Identifier: GPL-2.0
/*
 * A file is this recorder's if it belongs to this user, its contents name this host, and it has the
 * name that the recorder gave to those contents. A renamed copy thus belongs to the user.
 */
#include "store/catalog.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/file.h"
#include "store/names.h"
#include "store/recording.h"
#include "store/source.h"
#include "util/prefix.h"

/* A file without an origin row does not store the number that follows its timestamp. */
#define MAX_INFERRED_NUMBER 9

static const struct period all_time = { 0, LATEST_MS };

static bool has_generated_name(const struct catalog_file *file, const char *host,
			       const char *suffix, unsigned int max_number)
{
	for (unsigned int number = 1; number <= max_number; number++) {
		char *name __free = store_name(host, file->began_ms, number, suffix);

		if (!strcmp(name, basename(file->path)))
			return true;
	}
	return false;
}

static void read_recording_row(struct source *source, const char *host, struct catalog_file *file)
{
	struct rows rows __rows =
		rows_within(source, all_time, "host, boot_id, began_ms", "recording", "");

	if (!rows_next(&rows))
		return;
	file->is_own = !strcmp(row_string(&rows, 0), host);
	file->is_from_this_boot = !strcmp(row_string(&rows, 1), store_get_boot_id().text);
	file->began_ms = file->ended_ms = row_integer(&rows, 2, 0, LATEST_MS);
}

static void extend_to_coverage(void *context, const struct stored_coverage *coverage)
{
	struct catalog_file *file = context;

	file->ended_ms = MAX(file->ended_ms, coverage->period.to_ms);
}

static void read_origin_row(struct source *source, const char *host, struct catalog_file *file)
{
	struct rows rows __rows = { 0 };

	if (source_has_table(source, "origin")) {
		rows = rows_within(source, all_time, "file_name, uptime_ms, retention_ms", "origin",
				   "");
		if (rows_next(&rows)) {
			file->is_own &= !strcmp(row_string(&rows, 0), basename(file->path));
			file->uptime_ms = row_integer(&rows, 1, 0, LATEST_MS);
			file->retention_end_ms = row_integer(&rows, 2, -LATEST_MS, 2 * LATEST_MS) +
						 file->ended_ms - file->began_ms;
			return;
		}
	}
	file->is_own &= has_generated_name(file, host, STORE_SUFFIX, MAX_INFERRED_NUMBER);
	file->retention_end_ms = file->ended_ms;
}

/* Returns false if the file cannot be read now. */
static bool inspect_recording(struct catalog_file *file, const char *host)
{
	struct source *source = source_open(file->path, NULL);
	bool is_readable;

	file->is_recording = true;
	read_recording_row(source, host, file);
	store_read_coverage(source, all_time, extend_to_coverage, file);
	read_origin_row(source, host, file);
	is_readable = !source->failure;
	source_close(&source);
	return is_readable;
}

static bool inspect_csv(struct catalog_file *file, const char *host, const char *suffix)
{
	int64_t first_row_ms;

	if (!csv_read_first_time(file->path, suffix, &first_row_ms))
		return false;
	file->retention_end_ms = file->ended_ms = file->began_ms + MS_PER_HOUR;
	file->is_own = file->began_ms == store_hour_of(file->began_ms) &&
		       has_generated_name(file, host, suffix, 1) &&
		       first_row_ms >= file->began_ms - STRAY_MS &&
		       first_row_ms <= file->ended_ms + STRAY_MS;
	return true;
}

static bool inspect_file(struct catalog_file *file, const char *host)
{
	const char *suffix = store_name_parse(basename(file->path), &file->began_ms);
	char *prefix __free = suffix ? store_name(host, file->began_ms, 1, "") : NULL;

	file->uptime_ms = -1;
	if (!prefix || !starts_with(basename(file->path), prefix))
		return false;
	return strcmp(suffix, STORE_SUFFIX) ? inspect_csv(file, host, suffix) :
					      inspect_recording(file, host);
}

static bool copy_if_unchanged(const struct catalog *previous, const struct index *by_inode,
			      struct catalog_file *file)
{
	size_t cursor = 0, index;

	while (index_next(by_inode, file->status.st_ino, &cursor, &index)) {
		struct catalog_file known = previous->files[index];

		if (strcmp(known.path, file->path) != 0 ||
		    known.status.st_size != file->status.st_size ||
		    memcmp(&known.status.st_ctim, &file->status.st_ctim, sizeof(struct timespec)) !=
			    0)
			continue;
		known.path = file->path;
		*file = known;
		return true;
	}
	return false;
}

static void finish_and_measure(struct catalog_file *file)
{
	char *wal_path __free = xasprintf("%s-wal", file->path);
	struct stat wal;
	sqlite3 *db;

	file->bytes = file->status.st_size;
	if (!file->is_recording || lstat(wal_path, &wal))
		return;
	db = store_file_write(file->path);
	if (db)
		store_file_finish(db);
	if (!lstat(file->path, &file->status))
		file->bytes = file->status.st_size + (lstat(wal_path, &wal) ? 0 : wal.st_size);
}

void catalog_refresh(struct catalog *catalog, const struct folder *directory, const char *host,
		     const char *live_path)
{
	struct catalog previous __attribute__((cleanup(catalog_free))) = *catalog;
	DIR *entries = opendir(directory->path);
	struct index by_inode __index = { 0 };
	const struct dirent *entry;

	*catalog = (struct catalog){ 0 };
	if (!entries)
		return;
	for (size_t i = 0; i < previous.file_count; i++)
		index_add(&by_inode, previous.files[i].status.st_ino, i);
	while ((entry = readdir(entries))) {
		struct catalog_file file = { .path = xasprintf("%s/%s", directory->path,
							       entry->d_name) };

		if ((live_path && !strcmp(file.path, live_path)) ||
		    lstat(file.path, &file.status) || !S_ISREG(file.status.st_mode) ||
		    file.status.st_uid != geteuid() ||
		    !(copy_if_unchanged(&previous, &by_inode, &file) ||
		      inspect_file(&file, host))) {
			free(file.path);
			continue;
		}
		if (file.is_own)
			finish_and_measure(&file);
		*array_push(catalog->files, catalog->file_count) = file;
	}
	closedir(entries);
}

void catalog_free(struct catalog *catalog)
{
	array_for_each(file, catalog->files, catalog->file_count)
		free(file->path);
	free(catalog->files);
	*catalog = (struct catalog){ 0 };
}
