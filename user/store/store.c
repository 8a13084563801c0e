// SPDX-License-Identifier: GPL-2.0
/* When a file begins and ends, and what happens when there is no room. */
#include "store/store.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/names.h"
#include "store/retention.h"

#define FILES_PER_AGE_LIMIT 4
#define CHORE_MS 50000 /* a copy without the -wal is never a minute behind */
#define ROOM_TO_GO_ON (512 << 10)
#define ROOM_TO_RESUME (2 << 20) /* more, so that a disk on the edge does not make many files */
#define MOST_WAL_BYTES (4 << 20)
#define DEFAULT_FLOOR (1 << 30)
#define DEFAULT_FLOOR_SHARE 10

struct store {
	struct store_options options;
	char *path, *host;
	struct folder folder;
	struct retention retention;
	struct recording *live, *backfill;
	unsigned int backfill_count;
	char *failure; /* while it is set, what is added is dropped */
	bool is_paused; /* for want of room */
	bool wants_tidying;
	int64_t chores_ms;
	uint64_t csv_bytes; /* since the last tidying */
};

static void note_failure(struct store *store)
{
	if (!store->failure)
		store->failure = xstrdup(error_text());
}

static uint64_t file_share(const struct store *store)
{
	return store->options.max_bytes ? store->options.max_bytes / FILES_PER_SIZE_LIMIT :
					  UINT64_MAX;
}

static void flush_recording(struct store *store, struct recording *recording, bool is_last)
{
	int64_t written = recording_commit(recording);

	if (!written && store->options.csv)
		written = recording_write_csv(recording, &store->folder, store->host, is_last);
	if (written < 0)
		note_failure(store);
	else
		store->csv_bytes += written;
}

static void finish_recording(struct store *store, struct recording **recording)
{
	if (!*recording)
		return;
	flush_recording(store, *recording, true);
	recording_finish(recording);
	store->wants_tidying = true;
}

static void finish_live(struct store *store)
{
	finish_recording(store, &store->backfill);
	finish_recording(store, &store->live);
}

static struct recording *create_recording(struct store *store, int64_t began_ms)
{
	struct store_origin origin = { .host = store->host, .began_ms = began_ms };
	struct recording *recording = NULL;

	if (!folder_claim(&store->folder, store->path)) {
		origin.uptime_ms = MAX(began_ms - store->retention.boot_time_ms, 0);
		origin.retention_ms = retention_get_clock(&store->retention, began_ms);
		recording = recording_create(&store->folder, &origin);
	}
	if (!recording)
		note_failure(store);
	return recording;
}

static struct recording *live_at(struct store *store, int64_t time_ms)
{
	if (store->failure || store->is_paused)
		return NULL;
	if (!store->live)
		store->live = create_recording(store, time_ms);
	return store->live;
}

/* Readers find a row by the name of its file. */
static bool can_hold(const struct recording *recording, int64_t time_ms)
{
	return time_ms >= recording->began_ms - STORE_PERIOD_MS &&
	       time_ms <= store_hour_of(recording->began_ms) + MS_PER_HOUR + STORE_PERIOD_MS;
}

static struct recording *get_backfill(struct store *store, int64_t time_ms)
{
	if (store->backfill && !can_hold(store->backfill, time_ms))
		finish_recording(store, &store->backfill);
	/* Readers take two files that began in the same millisecond for copies. */
	if (!store->backfill)
		store->backfill = create_recording(store, time_ms + ++store->backfill_count % 1000);
	return store->backfill;
}

/* Returns the file for the current part of a reading of @probe, or NULL. */
static struct recording *begin_part(struct store *store, const struct split *split,
				    const char *probe, bool has_csv_rows)
{
	struct recording *recording = live_at(store, split->whole.to_ms);
	struct period part = split->part;
	bool is_late;

	if (!recording)
		return NULL;
	is_late = !can_hold(recording, (part.from_ms + part.to_ms) / 2) ||
		  (has_csv_rows && get_period_start(part) <= recording->csv_mark[CSV_HISTOGRAMS]);
	if (is_late)
		recording = get_backfill(store, part.from_ms);
	if (recording && (is_late || !split_is_whole(split)))
		recording_run(recording, "INSERT INTO interpolations VALUES (?, ?, ?)",
			      integer(part.from_ms), integer(part.to_ms), string(probe));
	return recording;
}

static bool belongs_in(const struct store *store, const struct recording *live, int64_t time_ms)
{
	uint64_t keep_ms = store->options.keep_ms;

	return store_hour_of(time_ms) == store_hour_of(live->began_ms) &&
	       time_ms > live->last_tick_ms &&
	       (!keep_ms || time_ms - live->began_ms < (int64_t)keep_ms / FILES_PER_AGE_LIMIT);
}

void store_set_boot_time(struct store *store, int64_t boot_time_ms)
{
	finish_live(store);
	store->retention.boot_time_ms = boot_time_ms;
}

void store_add_tick(struct store *store, const struct store_tick *tick)
{
	int64_t time_ms = ms_of(tick->snapshot.time_ns);

	if (store->live && !belongs_in(store, store->live, time_ms))
		finish_live(store);
	if (live_at(store, time_ms))
		recording_add_tick(store->live, tick);
}

void store_add_notice(struct store *store, const struct store_notice *notice)
{
	struct recording *recording = live_at(store, notice->time_ms);

	if (recording && !can_hold(recording, notice->time_ms))
		recording = get_backfill(store, notice->time_ms);
	if (recording)
		recording_run(recording, "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?, ?, ?)",
			      integer(notice->time_ms), string(notice->kind), string(notice->probe),
			      nonzero(notice->pid), nonzero((int64_t)notice->latency_ns),
			      string(notice->message));
}

void store_add_stacks(struct store *store, const struct flame *flame)
{
	struct split split = split_begin(flame->start_ns + flame->elapsed_ns, flame->elapsed_ns);
	struct recording *recording;

	while ((recording = begin_part(store, &split, STORE_STACKS_PROBE, false))) {
		recording_add_stacks(recording, flame, &split);
		if (!split_advance(&split))
			break;
	}
}

void store_add_interval(struct store *store, const struct report *report)
{
	array_for_each(probe, report->probes, report->nr_probes) {
		struct split split = split_begin(report->time_ns, probe->elapsed_ns);
		const struct ot_probe_spec *spec = &probe->info.spec;
		struct recording *recording;

		while ((recording = begin_part(store, &split, spec->name, spec->nr_tables))) {
			recording_add_probe(recording, probe, &split);
			if (!split_advance(&split))
				break;
		}
	}
}

/* A file that is gone counts as too large, so that another takes its place. */
static uint64_t size_of(const char *path, const char *suffix)
{
	char *whole __free = xasprintf("%s%s", path, suffix);
	struct stat status;

	return stat(whole, &status) ? UINT64_MAX : (uint64_t)status.st_size;
}

static void look_after_live(struct store *store, bool chores_are_due)
{
	struct recording *live = store->live;
	uint64_t share = file_share(store), wal;

	flush_recording(store, live, false);
	wal = size_of(live->path, "-wal");
	if (chores_are_due || wal > MOST_WAL_BYTES || wal > share / 2)
		sqlite3_wal_checkpoint(live->db, NULL);
	/* A reader that never lets go makes the -wal grow. */
	if (live->failure || size_of(live->path, "") >= share || wal >= share)
		finish_live(store);
}

static uint64_t shortage(const struct store *store, uint64_t room)
{
	return folder_shortage(&store->folder, store->options.min_free_bytes + room);
}

static void apply_limits(struct store *store, int64_t now_ms)
{
	uint64_t room = store->is_paused ? ROOM_TO_RESUME : ROOM_TO_GO_ON;

	if (store->wants_tidying || store->csv_bytes > file_share(store) / 2 ||
	    (!store->is_paused && shortage(store, room))) {
		retention_apply(&store->retention, store->live, now_ms,
				shortage(store, ROOM_TO_RESUME));
		store->wants_tidying = false;
		store->csv_bytes = 0;
	}
	store->is_paused = shortage(store, room);
	if (store->is_paused)
		finish_live(store);
}

static int report_failure(struct store *store)
{
	char *failure __free = store->failure;

	store->failure = NULL;
	if (failure)
		return fail("%s", failure);
	if (!store->is_paused)
		return 0;
	if (!store->options.min_free_bytes)
		return fail("the filesystem of %s is full", store->path);
	return fail("the filesystem of %s is down to the %s that --min-free keeps free",
		    store->path, show_bytes(store->options.min_free_bytes).text);
}

int store_commit(struct store *store, int64_t now_ms)
{
	bool chores_are_due = llabs(now_ms - store->chores_ms) >= CHORE_MS;

	if (chores_are_due) {
		store->chores_ms = now_ms;
		store->wants_tidying = true;
	}
	finish_recording(store, &store->backfill);
	if (store->live)
		look_after_live(store, chores_are_due);
	if (folder_claim(&store->folder, store->path))
		note_failure(store);
	else
		apply_limits(store, now_ms);
	return report_failure(store);
}

struct store *store_open(const struct store_options *options)
{
	struct store *store = xcalloc(1, sizeof(*store));
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, HOST_NAME_MAX);
	store->options = *options;
	store->path = xstrdup(options->folder);
	store->host = xstrdup(options->host ?: host);
	store->folder.lock = -1;
	store->retention = (struct retention){ .directory = &store->folder,
					       .limits = &store->options,
					       .host = store->host };
	if (folder_claim(&store->folder, store->path)) {
		store_close(&store);
		return NULL;
	}
	if (options->has_default_floor)
		store->options.min_free_bytes =
			MIN(DEFAULT_FLOOR, folder_capacity(&store->folder) / DEFAULT_FLOOR_SHARE);
	store->is_paused = shortage(store, ROOM_TO_GO_ON);
	return store;
}

int store_close(struct store **pointer)
{
	struct store *store = *pointer;
	int result;

	if (!store)
		return 0;
	finish_live(store);
	result = report_failure(store);
	catalog_free(&store->retention.catalog);
	folder_release(&store->folder);
	free(store->path);
	free(store->host);
	free(store);
	*pointer = NULL;
	return result;
}
