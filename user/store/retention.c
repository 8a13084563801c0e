// SPDX-License-Identifier: GPL-2.0
#include "store/retention.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "store/file.h"
#include "store/names.h"

#define OWN_SHARE_OF_FILESYSTEM 20
#define PLAUSIBLE_GAP_DIVISOR 10 /* of the age limit */
#define UPTIME_RESOLUTION_MS 1000

/* A CSV file stores no clock, so it is used only if there is no recording. */
static const struct catalog_file *find_newest_file(const struct catalog *catalog)
{
	const struct catalog_file *newest = NULL;

	array_for_each(file, catalog->files, catalog->file_count)
		if (file->is_own && (!newest || file->is_recording > newest->is_recording ||
				     (file->is_recording == newest->is_recording &&
				      file->retention_end_ms > newest->retention_end_ms)))
			newest = file;
	return newest;
}

/*
 * Within one boot the uptime gives the exact time. Across boots it gives a lower bound, and the
 * wall clock is believed only if it shows a gap that is short compared with the age limit.
 */
static int64_t get_time_since_end(const struct retention *retention,
				  const struct catalog_file *file, int64_t now_ms)
{
	int64_t uptime_ms = now_ms - retention->boot_time_ms, gap_ms = now_ms - file->ended_ms;
	int64_t min_ms = file->is_recording && !file->is_from_this_boot ? uptime_ms : 0;

	if (file->is_from_this_boot && file->uptime_ms >= 0 &&
	    uptime_ms + UPTIME_RESOLUTION_MS >= file->uptime_ms)
		return uptime_ms - file->uptime_ms - (file->ended_ms - file->began_ms);
	if (gap_ms > (int64_t)retention->limits->keep_ms / PLAUSIBLE_GAP_DIVISOR)
		return min_ms;
	return MAX(gap_ms, min_ms);
}

int64_t retention_get_clock(struct retention *retention, int64_t time_ms)
{
	int64_t uptime_ms = time_ms - retention->boot_time_ms, clock_ms = time_ms;
	const struct catalog_file *newest;

	if (retention->is_clock_set)
		return retention->clock_at_boot_ms + uptime_ms;
	catalog_refresh(&retention->catalog, retention->directory, retention->host, NULL);
	newest = find_newest_file(&retention->catalog);
	if (newest)
		clock_ms =
			newest->retention_end_ms + get_time_since_end(retention, newest, time_ms);
	retention->clock_at_boot_ms = clock_ms - uptime_ms;
	retention->is_clock_set = true;
	return clock_ms;
}

/* A CSV file is as old as the last recording of its hour. */
static void update_csv_end(const struct catalog *catalog, struct catalog_file *csv)
{
	int64_t end_ms = INT64_MIN;

	array_for_each(file, catalog->files, catalog->file_count)
		if (file->is_own && file->is_recording &&
		    store_hour_of(file->began_ms) == csv->began_ms)
			end_ms = MAX(end_ms, file->retention_end_ms);
	if (end_ms != INT64_MIN)
		csv->retention_end_ms = end_ms;
}

static int compare_oldest_first(const void *left, const void *right)
{
	const struct catalog_file *a = left, *b = right;

	if (a->retention_end_ms != b->retention_end_ms)
		return a->retention_end_ms < b->retention_end_ms ? -1 : 1;
	return a->is_recording - b->is_recording ?: strcmp(a->path, b->path);
}

/*
 * When something else fills the disk, the history of that is wanted. So recordings make room only
 * if that is enough, and never below a small share of their own.
 */
static uint64_t bytes_allowed(const struct folder *folder, const struct store_options *limits,
			      uint64_t held, uint64_t shortage)
{
	uint64_t allowed = UINT64_MAX, own_share;

	/* The rest is for the live file, its -wal, and what grows until the next tidying. */
	if (limits->max_bytes)
		allowed = limits->max_bytes / FILES_PER_SIZE_LIMIT * (FILES_PER_SIZE_LIMIT - 3);
	if (!shortage)
		return allowed;
	own_share = MIN(allowed / 2, folder_capacity(folder) / OWN_SHARE_OF_FILESYSTEM);
	return held >= own_share + shortage ? MIN(allowed, held - shortage) : allowed;
}

/* The wall clock can only delay a deletion. A file that is dated in the future expires too. */
static bool is_expired(const struct catalog_file *file, int64_t keep_ms, int64_t now_ms,
		       int64_t clock_ms)
{
	return keep_ms && clock_ms - file->retention_end_ms > keep_ms &&
	       (now_ms - file->ended_ms > keep_ms || file->began_ms > now_ms);
}

void retention_apply(struct retention *retention, const struct recording *live, int64_t now_ms,
		     uint64_t shortage_bytes)
{
	int64_t clock_ms = retention_get_clock(retention, now_ms);
	struct catalog *catalog = &retention->catalog;
	uint64_t total_bytes = 0, max_bytes;

	catalog_refresh(catalog, retention->directory, retention->host, live ? live->path : NULL);
	if (!catalog->file_count)
		return;
	array_for_each(file, catalog->files, catalog->file_count) {
		total_bytes += file->is_own ? file->bytes : 0;
		if (!file->is_own || file->is_recording)
			continue;
		if (live && file->began_ms == store_hour_of(live->began_ms))
			file->retention_end_ms = clock_ms;
		else
			update_csv_end(catalog, file);
	}
	qsort(catalog->files, catalog->file_count, sizeof(*catalog->files), compare_oldest_first);
	max_bytes =
		bytes_allowed(retention->directory, retention->limits, total_bytes, shortage_bytes);
	array_for_each(file, catalog->files, catalog->file_count) {
		if (!file->is_own ||
		    (total_bytes <= max_bytes &&
		     !is_expired(file, (int64_t)retention->limits->keep_ms, now_ms, clock_ms)))
			continue;
		store_file_delete(file->path);
		total_bytes -= file->bytes;
	}
}
