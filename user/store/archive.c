// SPDX-License-Identifier: GPL-2.0
#include "store/archive.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "store/names.h"
#include "store/source.h"
#include "util/file.h"

#define MOST_CPUS (1 << 20)
#define MOST_FAILURES 16 /* a damaged file has good parts, but is not worth trying for ever */

struct archive_file {
	char *path;
	struct period bounds; /* by its name, until it has been looked into */
	enum {
		FILE_UNSEEN,
		FILE_GOOD,
		FILE_UNWANTED
	} state;
	char *host, *boot_id;
	int64_t began_ms;
	unsigned int cpus, failures;
	char *failure; /* the first */
	struct source *source; /* while the next slice may want it */
};

/* A name is believed only in a folder, which may hold a year of files. */
static void add_file(struct archive *archive, const char *path, bool believe_name)
{
	struct archive_file *file = array_push(archive->files, archive->nr_files);
	int64_t began_ms;

	file->path = xstrdup(path);
	file->bounds = (struct period){ 0, LATEST_MS };
	if (believe_name && store_name_parse(basename(path), &began_ms))
		file->bounds = (struct period){ began_ms - STRAY_MS,
						store_hour_of(began_ms) + MS_PER_HOUR + STRAY_MS };
}

static int is_recording(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && suffix && !strcasecmp(suffix, STORE_SUFFIX);
}

static int fail_to_list(const char *path)
{
	return fail("cannot read %s: %s%s", path, strerror(errno),
		    errno == EACCES ? " (recordings are for their owner and group)" : "");
}

int archive_add(struct archive *archive, const char *path)
{
	struct dirent **entries __free = NULL;
	const char *suffix = strrchr(path, '.') ?: "";
	struct stat status;
	int count;

	if (stat(path, &status))
		return fail_to_list(path);
	if (!S_ISDIR(status.st_mode)) {
		/* A shell's * brings these along. */
		if (strcmp(suffix, STORE_SUFFIX "-wal") != 0 &&
		    strcmp(suffix, STORE_SUFFIX "-shm") != 0)
			add_file(archive, path, false);
		return 0;
	}
	count = scandir(path, &entries, is_recording, alphasort);
	if (count < 0)
		return fail_to_list(path);
	array_for_each(entry, entries, count) {
		char *whole __free = xasprintf("%s/%s", path, (*entry)->d_name);

		add_file(archive, whole, true);
		free(*entry);
	}
	return count ? 0 : fail("%s holds no recording; oractl record makes them", path);
}

bool archive_has_file(const struct archive *archive, const char *path)
{
	array_for_each(file, archive->files, archive->nr_files)
		if (file_is_same(file->path, path))
			return true;
	return false;
}

static void note_failure(struct archive_file *file)
{
	if (!file->source->failure)
		return;
	if (!file->failures++)
		file->failure = xstrdup(file->source->failure);
	source_close(&file->source);
}

static void tell_problem(struct archive *archive, struct archive_file *file)
{
	if (file->failure)
		*array_push(archive->problems, archive->nr_problems) = file->failure;
	file->failure = NULL;
}

static void read_heading(struct archive_file *file)
{
	struct rows rows __rows = rows_within(file->source, file->bounds,
					      "host, boot_id, cpus, began_ms", "recording", "");

	if (!rows_next(&rows)) {
		rows_refuse(&rows, 0);
		return;
	}
	file->host = xstrdup(row_string(&rows, 0));
	file->boot_id = xstrdup(row_string(&rows, 1));
	file->cpus = row_integer(&rows, 2, 0, MOST_CPUS);
	file->began_ms = row_integer(&rows, 3, 0, LATEST_MS);
}

static void widen(struct period *bounds, struct period by)
{
	bounds->from_ms = MIN(bounds->from_ms, by.from_ms);
	bounds->to_ms = MAX(bounds->to_ms, by.to_ms);
}

static void widen_by_coverage(void *bounds, const struct stored_coverage *coverage)
{
	widen(bounds, coverage->period);
}

static void widen_by_notice(void *bounds, const struct store_notice *notice)
{
	widen(bounds, (struct period){ notice->time_ms - 1, notice->time_ms });
}

static void widen_by_interpolation(void *bounds, const char *probe __attribute__((unused)),
				   struct period span)
{
	widen(bounds, span);
}

static bool look_into(struct archive *archive, struct archive_file *file)
{
	const struct period always = { 0, LATEST_MS };
	struct period bounds, interpolated = { INT64_MAX, 0 };

	if (file->state != FILE_UNSEEN)
		return file->state == FILE_GOOD;
	file->state = FILE_UNWANTED;
	file->source = source_open(file->path, &archive->texts);
	read_heading(file);
	bounds = (struct period){ file->began_ms, file->began_ms };
	store_read_coverage(file->source, always, widen_by_coverage, &bounds);
	store_read_notices(file->source, always, widen_by_notice, &bounds);
	store_read_interpolations(file->source, always, widen_by_interpolation, &interpolated);
	widen(&bounds, interpolated);
	archive->has_interpolations |= interpolated.to_ms > 0;
	note_failure(file);
	source_close(&file->source);
	if (file->failures ||
	    (archive->wanted_host && strcasecmp(file->host, archive->wanted_host) != 0))
		return false;
	file->state = FILE_GOOD;
	file->bounds = bounds;
	return true;
}

static int fail_for_want_of_files(const struct archive *archive)
{
	const char *other = NULL;

	array_for_each(file, archive->files, archive->nr_files)
		other = file->failures ? other : file->host;
	if (other)
		return fail("no recording is of the host '%s'; there are some of '%s'",
			    archive->wanted_host, other);
	if (!archive->nr_files)
		return fail("name the recording itself, and not its -wal or -shm");
	return fail("%s", archive->files[0].failure ?: "no recording begins in that time");
}

int archive_extent(struct archive *archive, int64_t max_start_ms, struct period *extent)
{
	*extent = (struct period){ INT64_MAX, -1 };
	/* From both ends of the list, so that the files between need not be opened. */
	for (size_t i = 0; i < archive->nr_files; i++) {
		struct archive_file *file =
			&archive->files[i % 2 ? i / 2 : archive->nr_files - 1 - i / 2];

		if (file->bounds.from_ms <= max_start_ms &&
		    (file->bounds.from_ms < extent->from_ms ||
		     file->bounds.to_ms > extent->to_ms) &&
		    look_into(archive, file) && file->bounds.from_ms <= max_start_ms)
			widen(extent, file->bounds);
	}
	return extent->to_ms < 0 ? fail_for_want_of_files(archive) : 0;
}

static bool reaches(const struct archive_file *file, struct period period)
{
	return file->bounds.from_ms < period.to_ms && file->bounds.to_ms > period.from_ms;
}

/* Of two copies of a file, the one that was taken later comes first. */
static int by_start(const void *left, const void *right)
{
	const struct archive_file *a = left, *b = right;

	if (a->began_ms != b->began_ms)
		return a->began_ms < b->began_ms ? -1 : 1;
	return (a->bounds.to_ms < b->bounds.to_ms) - (a->bounds.to_ms > b->bounds.to_ms);
}

static bool is_copy(const struct archive_file *file, const struct archive_file *of)
{
	return of && file->began_ms == of->began_ms && !strcmp(file->boot_id, of->boot_id);
}

int archive_select(struct archive *archive, struct period period)
{
	const struct archive_file *last = NULL;

	array_for_each(file, archive->files, archive->nr_files) {
		if (!reaches(file, period))
			file->state = FILE_UNWANTED;
		else if (!look_into(archive, file))
			tell_problem(archive, file);
	}
	qsort(archive->files, archive->nr_files, sizeof(*archive->files), by_start);
	array_for_each(file, archive->files, archive->nr_files) {
		if (file->state != FILE_GOOD || !reaches(file, period))
			continue;
		if (last && strcmp(file->host, last->host) != 0)
			return fail("there are recordings of '%s' and of '%s'; choose with --host",
				    last->host, file->host);
		if (is_copy(file, last))
			file->state = FILE_UNWANTED;
		else
			last = file;
	}
	archive->host = xstrdup(last ? last->host : archive->wanted_host ?: "(no file)");
	archive->cpus = last ? last->cpus : 0;
	return 0;
}

void archive_visit(struct archive *archive, struct period period, source_visitor *visit,
		   void *context)
{
	array_for_each(file, archive->files, archive->nr_files) {
		if (file->state != FILE_GOOD || file->failures >= MOST_FAILURES ||
		    !reaches(file, period))
			continue;
		if (!file->source)
			file->source = source_open(file->path, &archive->texts);
		file->source->bounds = file->bounds;
		visit(file->source, period, context);
		note_failure(file);
		tell_problem(archive, file);
		if (file->bounds.to_ms <= period.to_ms)
			source_close(&file->source);
	}
}

void archive_free(struct archive *archive)
{
	array_for_each(file, archive->files, archive->nr_files) {
		source_close(&file->source);
		free(file->path);
		free(file->host);
		free(file->boot_id);
		free(file->failure);
	}
	array_for_each(problem, archive->problems, archive->nr_problems)
		free(*problem);
	free(archive->files);
	free(archive->problems);
	free(archive->host);
	text_pool_free(&archive->texts);
}
