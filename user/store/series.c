// SPDX-License-Identifier: GPL-2.0
/* The tables of probes. A period's rows are added to at each commit, so a kill loses little. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "oratrace/names.h"
#include "report/fields.h"
#include "store/file.h"
#include "store/list.h"
#include "store/recording.h"

struct place {
	struct recording *recording;
	int64_t period_ms;
	const struct report_probe *probe;
	const struct ot_table_spec *spec;
	int64_t table;
};

/* By enum ot_table_kind. Distinct blocks do not add up over time, so they are left out. */
const char *const store_table_kinds[OT_TABLE_KINDS] = { "count", "sum", "histogram", "linear",
							"count" };

static int64_t table_id(const struct place *place)
{
	struct recording *recording = place->recording;
	const struct ot_table_spec *spec = place->spec;
	bool is_linear = spec->kind == OT_TABLE_LINEAR;
	int64_t probe = recording_text(recording, place->probe->info.spec.name);
	int64_t name = recording_text(recording, spec->name);
	int64_t kind = recording_text(recording, store_table_kinds[spec->kind]), id;
	int64_t key[] = { probe,
			  name,
			  kind,
			  spec->flags,
			  spec->linear_from,
			  spec->linear_step,
			  spec->linear_buckets,
			  spec - place->probe->info.spec.table };

	if (recording_intern(recording, DICTIONARY_TABLES, key, sizeof(key), &id))
		recording_run(recording, "INSERT INTO probe_tables VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			      integer(id), integer(probe), integer(name), integer(kind),
			      integer(!!(spec->flags & OT_TABLE_TIME)),
			      integer_if(is_linear, spec->linear_from),
			      integer_if(is_linear, spec->linear_step),
			      integer_if(is_linear, spec->linear_buckets));
	return id;
}

static int64_t series_id(const struct place *place, const struct report_row *row)
{
	struct fields fields __fields = fields_of_row(place->probe, place->spec, row);
	struct recording *recording = place->recording;
	struct series_key {
		int64_t table, is_hidden;
		struct {
			int64_t name, value;
		} field[MAX_FIELDS];
	} key = { .table = place->table,
		  .is_hidden = row_is_hidden(place->probe, place->spec, row) };
	int64_t id;

	for (size_t i = 0; i < fields.count; i++) {
		key.field[i].name = recording_text(recording, fields.field[i].name);
		key.field[i].value = recording_text(recording, fields.field[i].bytes);
	}
	if (!recording_intern(recording, DICTIONARY_SERIES, &key,
			      offsetof(struct series_key, field[fields.count]), &id))
		return id;
	recording_run(recording, "INSERT INTO series VALUES (?, ?, ?)", integer(id),
		      integer(key.table), integer(key.is_hidden));
	for (size_t i = 0; i < fields.count; i++)
		recording_run(recording, "INSERT INTO series_keys VALUES (?, ?, ?, ?, ?)",
			      integer(id), integer((int64_t)i), integer(key.field[i].name),
			      nonzero(key.field[i].value), integer(fields.field[i].is_number));
	return id;
}

static void add_bounds(const struct place *place, uint64_t bucket)
{
	int64_t key[] = { place->table, (int64_t)bucket }, unused;

	if (recording_intern(place->recording, DICTIONARY_BOUNDS, key, sizeof(key), &unused))
		recording_run(place->recording, "REPLACE INTO bounds VALUES (?, ?, ?, ?)",
			      integer(key[0]), integer(key[1]),
			      integer(ot_bucket_from(place->spec, bucket)),
			      integer(ot_bucket_from(place->spec, bucket + 1)));
}

/* A row with its buckets spread out, from first up to but without end. */
struct spread_row {
	struct report_row row;
	size_t first, end;
	uint64_t counts[OT_BUCKETS];
};

static void spread_bucket(struct spread_row *sum, size_t bucket, uint64_t count)
{
	if (!count || bucket >= OT_BUCKETS)
		return;
	if (sum->first == sum->end)
		sum->first = sum->end = bucket;
	while (bucket < sum->first)
		sum->counts[--sum->first] = 0;
	while (bucket >= sum->end)
		sum->counts[sum->end++] = 0;
	sum->counts[bucket] += count;
}

static void add_stored(const struct place *place, int64_t series, struct spread_row *sum)
{
	sqlite3_stmt *stored =
		recording_run(place->recording,
			      "SELECT count, sum, min, max, first_bucket, buckets"
			      " FROM series_periods WHERE time_ms = ? AND series = ?",
			      integer(place->period_ms), integer(series));
	struct report_row *row = &sum->row;
	size_t bucket;
	char *at;

	if (!stored)
		return;
	row->count += sqlite3_column_int64(stored, 0);
	if (sqlite3_column_type(stored, 1) == SQLITE_FLOAT)
		row->sum += (__int128)sqlite3_column_double(stored, 1);
	else
		row->sum += sqlite3_column_int64(stored, 1);
	bucket = sqlite3_column_int64(stored, 4);
	at = (char *)sqlite3_column_text(stored, 5);
	if (at) {
		row->min = MIN(row->min, sqlite3_column_int64(stored, 2));
		row->max = MAX(row->max, sqlite3_column_int64(stored, 3));
	}
	while (at && (*at == '[' || *at == ','))
		spread_bucket(sum, bucket++, strtoull(at + 1, &at, 10));
	sqlite3_reset(stored);
}

static struct value sum_value(const struct ot_table_spec *spec, __int128 sum)
{
	if (sum != (int64_t)sum)
		return (struct value){ .type = VALUE_REAL, .real = (double)sum };
	return integer_if(table_has_sum(spec), (int64_t)sum);
}

static void write_row(const struct place *place, int64_t series, const struct spread_row *sum)
{
	struct ot_bucket buckets[OT_BUCKETS];
	struct report_row row = sum->row;
	struct list list __list = { 0 };
	bool any = sum->first < sum->end;

	row.buckets = buckets;
	for (size_t i = sum->first; i < sum->end; i++) {
		list_add(&list, sum->counts[i]);
		if (sum->counts[i])
			buckets[row.nr_buckets++] = (struct ot_bucket){ i, sum->counts[i] };
	}
	recording_run(place->recording,
		      "REPLACE INTO series_periods VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		      integer(place->period_ms), integer(series), integer((int64_t)row.count),
		      sum_value(place->spec, row.sum), integer_if(any, row.min),
		      integer_if(any, row.max),
		      integer_if(any, any ? row_percentile(place->spec, &row, 50) : 0),
		      integer_if(any, any ? row_percentile(place->spec, &row, 99) : 0),
		      integer_if(any, (int64_t)sum->first), string(any ? list_end(&list) : NULL));
}

static void add_row(const struct place *place, const struct report_row *row)
{
	size_t nr_buckets = table_has_histogram(place->spec) ? row->nr_buckets : 0;
	int64_t series = series_id(place, row);
	struct spread_row sum;

	sum.row = (struct report_row){ .count = row->count,
				       .sum = row->sum,
				       .min = nr_buckets ? row->min : INT64_MAX,
				       .max = nr_buckets ? row->max : INT64_MIN };
	sum.first = sum.end = 0;
	array_for_each(bucket, row->buckets, nr_buckets) {
		add_bounds(place, bucket->index);
		spread_bucket(&sum, bucket->index, bucket->count);
	}
	add_stored(place, series, &sum);
	write_row(place, series, &sum);
}

static void add_status(const struct place *place)
{
	const struct ot_probe_status *status = &place->probe->info.status;
	struct recording *recording = place->recording;
	uint64_t covered_ns = probe_get_covered_ns(place->probe);
	int64_t probe = recording_text(recording, place->probe->info.spec.name);

	recording_run(recording,
		      "INSERT INTO probe_periods VALUES (?, ?, ?3, ?4, ?5)"
		      " ON CONFLICT (time_ms, probe) DO UPDATE SET covered_ms = covered_ms + ?3,"
		      " paused_ms = paused_ms + ?4, hits = hits + ?5",
		      integer(place->period_ms), integer(probe), integer(nearest_ms(covered_ns)),
		      integer(nearest_ms(place->probe->elapsed_ns - covered_ns)),
		      integer((int64_t)status->hits));
	for (int loss = 0; loss < OT_LOSSES; loss++) {
		int64_t cause;

		if (!status->lost[loss])
			continue;
		cause = recording_text(recording, ot_loss_words(loss)->name);
		recording_run(recording,
			      "INSERT INTO probe_losses VALUES (?, ?, ?, ?4) ON CONFLICT"
			      " (time_ms, probe, cause) DO UPDATE SET count = count + ?4",
			      integer(place->period_ms), integer(probe), integer(cause),
			      integer((int64_t)status->lost[loss]));
	}
}

void recording_add_probe(struct recording *recording, const struct report_probe *probe,
			 const struct split *split)
{
	struct place place = { .recording = recording, .period_ms = get_period_start(split->part) };
	struct report share __report = { 0 };

	if (!split_is_whole(split)) {
		split_add_probe(split, probe, &share);
		probe = share.probes;
	}
	place.probe = probe;
	add_status(&place);
	for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++) {
		place.spec = &probe->info.spec.table[i];
		place.table = table_id(&place);
		array_for_each(row, probe->table[i].rows, probe->table[i].nr_rows)
			add_row(&place, row);
	}
}
