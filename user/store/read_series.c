// SPDX-License-Identifier: GPL-2.0
/* Reading the tables of probes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "oratrace/names.h"
#include "report/merge.h"
#include "store/file.h"
#include "store/source.h"
#include "util/units.h"

#define HALF_PERIOD_MS (STORE_PERIOD_MS / 2)
#define GREATEST_SUM 1e30
#define WITHIN "WHERE time_ms > ?1 AND time_ms <= ?2"

static const char *text_at(struct rows *rows, int column)
{
	return text_pool_get(rows->source->pool, row_text(rows, column)) ?: "";
}

static uint16_t table_kind_at(struct rows *rows, int column)
{
	const char *name = text_at(rows, column);

	for (int kind = 0; kind < OT_TABLE_BLOCKS; kind++)
		if (!strcmp(name, store_table_kinds[kind]))
			return kind;
	rows_refuse(rows, column);
	return OT_TABLE_COUNT;
}

static struct stored_table read_table(struct rows *rows)
{
	struct stored_table table = {
		.probe = row_text(rows, 0),
		.name = row_text(rows, 1),
		.kind = table_kind_at(rows, 2),
		.flags = row_integer(rows, 3, 0, 1) ? OT_TABLE_TIME : 0,
	};
	int64_t end;

	if (table.kind != OT_TABLE_LINEAR)
		return table;
	table.linear_from = row_integer(rows, 4, INT64_MIN, INT64_MAX);
	table.linear_step = row_integer(rows, 5, 1, INT64_MAX);
	table.linear_buckets = row_integer(rows, 6, 1, OT_MAX_LINEAR_BUCKETS);
	if (__builtin_mul_overflow(table.linear_step, table.linear_buckets, &end) ||
	    __builtin_add_overflow(table.linear_from, end, &end))
		rows_refuse(rows, 5);
	return table;
}

static struct stored_table *load_tables(struct source *source, size_t *count)
{
	struct rows rows __rows = rows_by_id(
		source, "probe, name, kind, is_time, linear_from, linear_step, linear_buckets",
		"probe_tables");
	uint32_t *first_names __free = xcalloc(source->pool->count + 1, sizeof(*first_names));
	struct stored_table *tables = NULL;

	array_push(tables, *count)->probe = 0;
	while (rows_next_id(&rows, *count)) {
		struct stored_table table = read_table(&rows);

		if (!first_names[table.probe])
			first_names[table.probe] = table.name;
		table.is_main = table.name == first_names[table.probe];
		*array_push(tables, *count) = table;
	}
	return tables;
}

/* Such a value goes into JSON as it is. */
static bool is_integer(const char *text)
{
	__int128 value =
		*text == '-' ? (__int128)strtoll(text, NULL, 10) : strtoull(text, NULL, 10);

	return !strcmp(text, show_integer(value).text);
}

static void load_keys(struct source *source)
{
	struct rows rows __rows = rows_within(source, (struct period){ 0 },
					      "series, position, name, value, is_number",
					      "series_keys", "ORDER BY series, position");

	while (rows_next(&rows)) {
		struct stored_series *series = &source->series.items[row_integer(
			&rows, 0, 0, (int64_t)source->series.count - 1)];
		struct stored_key key = { row_text(&rows, 2), row_text(&rows, 3),
					  row_integer(&rows, 4, 0, 1) };

		if (key.is_number && !is_integer(text_at(&rows, 3)))
			rows_refuse(&rows, 3);
		if (row_integer(&rows, 1, 0, MAX_FIELDS - 1) != series->nr_keys)
			rows_refuse(&rows, 1);
		else
			series->keys[series->nr_keys++] = key;
	}
}

static void load_series(struct source *source)
{
	struct stored_table *tables __free = NULL;
	struct rows rows __rows = { 0 };
	size_t nr_tables = 0;

	source_load_texts(source);
	tables = load_tables(source, &nr_tables);
	rows = rows_by_id(source, "probe_table, is_hidden", "series");
	array_push(source->series.items, source->series.count)->nr_keys = 0;
	while (rows_next_id(&rows, source->series.count)) {
		struct stored_series *series =
			array_push(source->series.items, source->series.count);

		series->table = tables[row_integer(&rows, 0, 0, (int64_t)nr_tables - 1)];
		series->is_hidden = row_integer(&rows, 1, 0, 1);
		if (!series->table.probe)
			rows_refuse(&rows, 0);
	}
	load_keys(source);
}

static int64_t middle_at(struct rows *rows, struct period starts)
{
	int64_t middle_ms = row_integer(rows, 0, starts.from_ms + 1, starts.to_ms) + HALF_PERIOD_MS;

	return MIN(MAX(middle_ms, rows->source->bounds.from_ms + 1), rows->source->bounds.to_ms);
}

static void read_periods(struct source *source, struct period starts,
			 const struct series_reader *reader, void *context)
{
	struct rows rows __rows =
		rows_within(source, starts, "time_ms, probe, covered_ms, paused_ms, hits",
			    "probe_periods", WITHIN);

	while (rows_next(&rows)) {
		const struct stored_probe_period period = {
			.middle_ms = middle_at(&rows, starts),
			.probe = row_text(&rows, 1),
			.covered_ms = row_integer(&rows, 2, 0, LONGEST_ROW_MS),
			.paused_ms = row_integer(&rows, 3, 0, LONGEST_ROW_MS),
			.hits = row_integer(&rows, 4, 0, MOST_EVENTS),
		};

		if (!period.probe)
			rows_refuse(&rows, 1);
		if (!source->failure)
			reader->take_period(context, &period);
	}
}

static void read_losses(struct source *source, struct period starts,
			const struct series_reader *reader, void *context)
{
	struct rows rows __rows =
		rows_within(source, starts, "probe, cause, count", "probe_losses", WITHIN);

	while (rows_next(&rows)) {
		uint64_t count = row_integer(&rows, 2, 0, MOST_EVENTS);
		uint32_t probe = row_text(&rows, 0);
		const char *name = text_at(&rows, 1);
		enum ot_loss cause = 0;

		while (cause < OT_LOSSES && strcmp(name, ot_loss_words(cause)->name) != 0)
			cause++;
		if (!probe || cause == OT_LOSSES)
			rows_refuse(&rows, !!probe);
		if (!source->failure)
			reader->take_loss(context, probe, cause, count);
	}
}

static __int128 sum_at(struct rows *rows, int column)
{
	double sum = sqlite3_column_double(rows->statement, column);

	if (sqlite3_column_type(rows->statement, column) == SQLITE_FLOAT &&
	    fabs(sum) < GREATEST_SUM)
		return (__int128)sum;
	return row_integer(rows, column, INT64_MIN, INT64_MAX);
}

static bool unpack_buckets(struct rows *rows, const struct stored_table *table,
			   struct report_row *row)
{
	bool is_linear = table->kind == OT_TABLE_LINEAR;
	int64_t last = is_linear ? OT_BUCKET_ZERO + table->linear_buckets + 1 : OT_BUCKETS - 2;
	const char *at = row_list(rows, 7);

	if (!*at)
		return true;
	if (!is_linear && table->kind != OT_TABLE_HISTOGRAM)
		return false;
	for (int64_t index = row_integer(rows, 6, is_linear ? OT_BUCKET_ZERO : 0, last);
	     *at == '[' || *at == ','; index++) {
		uint64_t count;

		at = list_number(at + 1, &count);
		if (!at || index > last)
			return false;
		row->buckets[row->nr_buckets] = (struct ot_bucket){ index, count };
		row->nr_buckets += count > 0;
	}
	return list_is_over(at);
}

static void read_numbers(struct source *source, struct period starts,
			 const struct series_reader *reader, void *context)
{
	struct rows rows __rows = rows_within(
		source, starts, "time_ms, series, count, sum, min, max, first_bucket, buckets",
		"series_periods", WITHIN);
	struct ot_bucket buckets[OT_BUCKETS];

	while (rows_next(&rows)) {
		int64_t middle_ms = middle_at(&rows, starts);
		int64_t id = row_integer(&rows, 1, 1, (int64_t)source->series.count - 1);
		struct report_row row = { .buckets = buckets };
		struct report_row *sum =
			source->failure ?
				NULL :
				reader->sum_for(context, &source->series.items[id], middle_ms);

		if (!sum)
			continue;
		row.count = row_integer(&rows, 2, 0, MOST_EVENTS);
		row.sum = sum_at(&rows, 3);
		row.min = row_integer(&rows, 4, INT64_MIN, INT64_MAX);
		row.max = row_integer(&rows, 5, row.min, INT64_MAX);
		if (!unpack_buckets(&rows, &source->series.items[id].table, &row))
			rows_refuse(&rows, 7);
		if (!source->failure)
			report_row_add(sum, &row);
	}
}

void store_read_series(struct source *source, struct period period,
		       const struct series_reader *reader, void *context)
{
	struct period middles = source_with_strays(source, period);
	struct period starts = { middles.from_ms - HALF_PERIOD_MS, middles.to_ms - HALF_PERIOD_MS };

	if (!source->series.count)
		load_series(source);
	read_periods(source, starts, reader, context);
	if (reader->take_loss)
		read_losses(source, starts, reader, context);
	read_numbers(source, starts, reader, context);
}

void store_read_interpolations(struct source *source, struct period period,
			       void (*take)(void *context, const char *probe, struct period span),
			       void *context)
{
	struct rows rows __rows = { 0 };

	if (!source_has_table(source, "interpolations"))
		return;
	rows = rows_within(source, period, "from_ms, to_ms, probe", "interpolations",
			   "WHERE to_ms > ?1 AND from_ms < ?2");
	while (rows_next(&rows)) {
		int64_t from_ms = row_integer(&rows, 0, 0, LATEST_MS);
		int64_t to_ms = row_integer(&rows, 1, from_ms, from_ms + LONGEST_ROW_MS);
		const char *probe = row_string(&rows, 2);

		if (!source->failure)
			take(context, probe, (struct period){ from_ms, to_ms });
	}
}
