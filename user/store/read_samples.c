// SPDX-License-Identifier: GPL-2.0
/* Reading thread samples, the time that they cover, and notices. */
#include <stdlib.h>
#include <string.h>

#include "store/source.h"
#include "util/units.h"

#define WHO_COLUMNS "pid, tid, sid, serial, user, comm, cmdline, instance, db_user"
#define WHAT_COLUMNS "state, syscall, file, wchan, kstack, wait, event"

/* A later release may name columns that this one does not know. */
static uint32_t columns_named(const char *names)
{
	struct column_list list = { 0 };

	column_list_parse(&list, names);
	return column_list_mask(&list);
}

void store_read_coverage(struct source *source, struct period period,
			 void (*take)(void *context, const struct stored_coverage *coverage),
			 void *context)
{
	struct rows rows __rows = rows_within(source, period, "from_ms, to_ms, hidden", "coverage",
					      "WHERE to_ms > ?1 AND from_ms < ?2");

	while (rows_next(&rows)) {
		int64_t from_ms = row_integer(&rows, 0, 0, LATEST_MS);
		const struct stored_coverage coverage = {
			.period = { from_ms, row_integer(&rows, 1, from_ms, LATEST_MS) },
			.hidden = columns_named(row_string(&rows, 2)),
		};

		if (!source->failure)
			take(context, &coverage);
	}
}

/* The table's columns have the names of a sample's. */
static void load_parts(struct source *source, const char *table, const char *names,
		       struct thread_sample **parts, size_t *count)
{
	struct rows rows __rows = { 0 };
	struct column_list columns = { 0 };

	if (*count)
		return;
	source_load_texts(source);
	column_list_parse(&columns, names);
	rows = rows_by_id(source, names, table);
	array_push(*parts, *count)->is_active = true;
	while (rows_next_id(&rows, *count)) {
		struct thread_sample *part = array_push(*parts, *count);

		part->is_active = true;
		for (int i = 0; i < (int)columns.count; i++)
			part->cells[columns.items[i]] =
				thread_columns[columns.items[i]].is_number ?
					row_integer(&rows, i, 0, UINT32_MAX) :
					row_text(&rows, i);
	}
}

const struct thread_sample *store_read_threads(struct source *source, size_t *count)
{
	load_parts(source, "threads", WHO_COLUMNS, &source->threads.items, &source->threads.count);
	*count = source->threads.count - 1;
	return source->threads.items + 1;
}

/* Id 0 is never wanted: it is no row. */
static bool *judge_parts(const struct source *source, const struct thread_sample *parts,
			 size_t count, const char *names)
{
	bool *wants = xcalloc(count, sizeof(*wants));
	uint32_t columns = columns_named(names);

	for (size_t id = 1; id < count; id++)
		wants[id] = selection_accepts_part(source->selection, source->pool, &parts[id],
						   columns);
	return wants;
}

/* Globs are slow, so each thread, activity and statement is judged once, and no sample is. */
static void prepare(struct source *source, const struct thread_selection *selection)
{
	size_t unused;

	if (source->selection)
		return;
	source->selection = selection;
	store_read_threads(source, &unused);
	load_parts(source, "activities", WHAT_COLUMNS, &source->activities.items,
		   &source->activities.count);
	source->wants_thread =
		judge_parts(source, source->threads.items, source->threads.count, WHO_COLUMNS);
	source->wants_activity = judge_parts(source, source->activities.items,
					     source->activities.count, WHAT_COLUMNS);
	source->wants_sql = xcalloc(source->texts.count, sizeof(bool));
	for (size_t id = 0; id < source->texts.count; id++)
		source->wants_sql[id] = selection_accepts_value(
			selection, THREAD_SQL,
			text_pool_get(source->pool, source->texts.items[id]));
}

struct batch {
	struct thread_sample *samples;
	size_t count, capacity;
};

static void join_parts(struct thread_sample *restrict sample, const struct thread_sample *thread,
		       const struct thread_sample *activity, uint32_t sql)
{
	for (int column = 0; column < THREAD_SQL; column++)
		sample->cells[column] = thread->cells[column] | activity->cells[column];
	sample->cells[THREAD_SQL] = sql;
	sample->is_active = true;
}

static bool unpack(const struct source *source, const char *at, struct batch *batch)
{
	size_t most = strlen(at) / strlen("[1,1,0],");

	if (most >= batch->capacity) {
		batch->capacity = most + 1;
		batch->samples = xrealloc(batch->samples, batch->capacity, sizeof(*batch->samples));
	}
	for (batch->count = 0; !list_is_over(at);) {
		uint64_t ids[3];

		at = list_triple(at, ids);
		if (!at || ids[0] - 1 >= source->threads.count - 1 ||
		    ids[1] - 1 >= source->activities.count - 1 || ids[2] >= source->texts.count)
			return false;
		if (source->wants_thread[ids[0]] & source->wants_activity[ids[1]] &
		    source->wants_sql[ids[2]])
			join_parts(&batch->samples[batch->count++], &source->threads.items[ids[0]],
				   &source->activities.items[ids[1]], source->texts.items[ids[2]]);
	}
	return true;
}

void store_read_ticks(struct source *source, struct period period,
		      const struct thread_selection *selection,
		      void (*take)(void *context, const struct thread_snapshot *snapshot),
		      void *context)
{
	struct rows rows __rows = { 0 };
	struct batch batch = { 0 };

	prepare(source, selection);
	rows = rows_within(source, period, "time_ms, weight_ms, samples", "ticks",
			   "WHERE time_ms > ?1 AND time_ms <= ?2");
	while (rows_next(&rows)) {
		struct thread_snapshot snapshot = {
			.time_ns =
				row_integer(&rows, 0, period.from_ms + 1, period.to_ms) * NS_PER_MS,
			.weight_ns = row_integer(&rows, 1, 0, LONGEST_ROW_MS) * NS_PER_MS,
		};

		if (!unpack(source, row_list(&rows, 2), &batch))
			rows_refuse(&rows, 2);
		snapshot.samples = batch.samples;
		snapshot.count = batch.count;
		if (!source->failure)
			take(context, &snapshot);
	}
	free(batch.samples);
}

void store_read_notices(struct source *source, struct period period,
			void (*take)(void *context, const struct store_notice *notice),
			void *context)
{
	struct rows rows __rows =
		rows_within(source, period, "time_ms, kind, message, probe, pid, latency_ns",
			    "notices", "WHERE time_ms > ?1 AND time_ms <= ?2");

	while (rows_next(&rows)) {
		const char *probe = row_string(&rows, 3);
		const struct store_notice notice = {
			.time_ms = row_integer(&rows, 0, period.from_ms, period.to_ms),
			.kind = row_string(&rows, 1),
			.message = row_string(&rows, 2),
			.probe = *probe ? probe : NULL,
			.pid = row_integer(&rows, 4, 0, UINT32_MAX),
			.latency_ns = row_integer(&rows, 5, 0, INT64_MAX),
		};

		if (!source->failure)
			take(context, &notice);
	}
}
