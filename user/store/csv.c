// SPDX-License-Identifier: GPL-2.0
/* The hourly CSV files. Their rows come from the recording's views, so the two always agree. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "store/names.h"
#include "store/recording.h"
#include "util/escape.h"
#include "util/file.h"
#include "util/prefix.h"

/* Each query gives a rising mark, then time_ms. ?1 is the last mark written. */
#define FIRST_FIELD 2

#define SAMPLE_COLUMNS                                                                       \
	"weight_ms,pid,tid,user,comm,cmdline,state,syscall,file,wchan,kstack,wait,instance," \
	"sid,serial,db_user,event,sql"
#define STACK_COLUMNS "pid,samples,stack"
#define HISTOGRAM_COLUMNS "probe,table_name,key,unit,count,sum,min,max,p50,p99"
#define NOTICE_COLUMNS "kind,probe,pid,latency_ns,message"
#define HEADER(columns) "time," columns "\n"

static const struct csv_file {
	const char *suffix, *header, *query;
} csv_files[CSV_FILES] = {
	{ ".samples" CSV_SUFFIX, HEADER(SAMPLE_COLUMNS),
	  "SELECT time_ms, time_ms, " SAMPLE_COLUMNS " FROM samples WHERE time_ms > ?1" },
	{ ".stacks" CSV_SUFFIX, HEADER(STACK_COLUMNS),
	  "SELECT period, time_ms, " STACK_COLUMNS " FROM stacks WHERE period > ?1" },
	[CSV_HISTOGRAMS] = { ".histograms" CSV_SUFFIX, HEADER(HISTOGRAM_COLUMNS),
			     "SELECT time_ms, time_ms, " HISTOGRAM_COLUMNS
			     " FROM histograms WHERE time_ms > ?1"
			     " AND (?2 OR time_ms < (SELECT max(time_ms) FROM probe_periods))" },
	{ ".notices" CSV_SUFFIX, HEADER(NOTICE_COLUMNS),
	  "SELECT id, time_ms, " NOTICE_COLUMNS " FROM notices WHERE id > ?1" },
};

bool csv_read_first_time(const char *path, const char *suffix, int64_t *time_ms)
{
	char prefix[sizeof(HEADER(SAMPLE_COLUMNS) "2030-01-31T09:00:00")] = "";
	struct tm utc = { 0 };

	array_for_each(file, csv_files, CSV_FILES) {
		if (strcmp(suffix, file->suffix) != 0)
			continue;
		file_read_prefix(path, prefix, sizeof(prefix) - 1);
		if (!starts_with(prefix, file->header))
			return false;
		*time_ms = strptime(prefix + strlen(file->header), "%Y-%m-%dT%H:%M:%S", &utc) ?
				   (int64_t)timegm(&utc) * 1000 :
				   0;
		return true;
	}
	return false;
}

/* A kill in the middle of a write leaves part of a row. Fields hold no raw line ends. */
static off_t end_of_whole_rows(int fd)
{
	off_t end = lseek(fd, 0, SEEK_END);
	char last;

	while (end > 0 && pread(fd, &last, 1, end - 1) == 1 && last != '\n')
		end--;
	return end;
}

static void put_row(FILE *out, sqlite3_stmt *rows)
{
	fputs(show_time(sqlite3_column_int64(rows, 1) * NS_PER_MS).text, out);
	for (int i = FIRST_FIELD; i < sqlite3_column_count(rows); i++) {
		bool is_text = sqlite3_column_type(rows, i) == SQLITE_TEXT;
		const char *value = (const char *)sqlite3_column_text(rows, i) ?: "";
		char *escaped __free = is_text ? escape_csv(value, strlen(value)) : NULL;

		fputc(',', out);
		fputs(escaped ?: value, out);
	}
	fputc('\n', out);
}

static int64_t append(struct recording *recording, int fd, const char *path, const char *header,
		      sqlite3_stmt *rows, int64_t *mark)
{
	off_t start = end_of_whole_rows(fd);
	char *text __free = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&text, &length));
	int64_t last;

	if (!start)
		fputs(header, out);
	do {
		put_row(out, rows);
		last = sqlite3_column_int64(rows, 0);
	} while (recording_next_row(recording, rows));
	fclose(out);
	errno = ENOSPC; /* the cause of a short write */
	if (ftruncate(fd, start) || pwrite(fd, text, length, start) != (ssize_t)length) {
		error_record("cannot write %s: %s", path, strerror(errno));
		return ftruncate(fd, start) ? fail("%s; its last row is cut", error_text()) : -1;
	}
	*mark = last;
	return (int64_t)length;
}

int64_t recording_write_csv(struct recording *recording, const struct folder *folder,
			    const char *host, bool is_last)
{
	int64_t total = 0;

	for (size_t i = 0; i < CSV_FILES; i++) {
		int64_t *mark = &recording->csv_mark[i], written;
		sqlite3_stmt *rows = recording_run(recording, csv_files[i].query, integer(*mark),
						   integer(is_last));
		char *name __free = NULL, *path __free = NULL;
		int fd __close = -1;

		if (!rows)
			continue;
		name = store_name(host, store_hour_of(recording->began_ms), 1, csv_files[i].suffix);
		path = xasprintf("%s/%s", folder->path, name);
		fd = folder_open_file(folder, path, O_RDWR);
		written =
			fd < 0 ? -1 : append(recording, fd, path, csv_files[i].header, rows, mark);
		sqlite3_reset(rows);
		if (written < 0)
			return -1;
		total += written;
	}
	return recording_commit(recording) ?: total;
}
