// SPDX-License-Identifier: GPL-2.0
#include "history/series.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oratrace/buckets.h"
#include "util/alloc.h"
#include "util/units.h"

#define MOST_PROBES 1024

/* NULL if it has no such key, and "" if that has no value. */
static const char *key_value(const struct inquiry *inquiry, const struct stored_series *series,
			     const char *name)
{
	array_for_each(key, series->keys, series->nr_keys)
		if (!strcasecmp(inquiry_text(inquiry, key->name), name))
			return inquiry_text(inquiry, key->value);
	return NULL;
}

static bool has_key_like(const struct inquiry *inquiry, const struct stored_series *series,
			 const char *name)
{
	const char *value = key_value(inquiry, series, name);

	array_for_each(filter, inquiry->keys, value ? inquiry->nr_keys : 0)
		if (!strcasecmp(filter->name, name) &&
		    (!strcmp(filter->glob, value) || !fnmatch(filter->glob, value, FNM_CASEFOLD)))
			return true;
	return false;
}

static bool is_wanted(const struct series_sums *sums, const struct stored_series *series)
{
	const struct inquiry *inquiry = sums->inquiry;

	array_for_each(filter, inquiry->keys, inquiry->nr_keys)
		if (!has_key_like(inquiry, series, filter->name))
			return false;
	for (uint32_t rest = SERIES_COLUMNS; rest; rest &= rest - 1) {
		enum thread_column column = __builtin_ctz(rest);
		const char *name =
			thread_columns[column == THREAD_WAIT ? THREAD_EVENT : column].name;
		const char *value = key_value(inquiry, series, name);

		if ((value || !sums->spares_other_keys) &&
		    !selection_accepts_value(&inquiry->selection, column, value))
			return false;
	}
	return inquiry_wants_probe(inquiry, inquiry_text(inquiry, series->table.probe));
}

struct probe_sum *series_probe(struct series_sums *sums, uint32_t name)
{
	size_t cursor = 0, position;

	if (index_next(&sums->probe_index, name, &cursor, &position))
		return &sums->probes[position];
	if (!inquiry_wants_probe(sums->inquiry, inquiry_text(sums->inquiry, name)) || sums->slices)
		return NULL;
	if (sums->nr_probes == MOST_PROBES) {
		inquiry_remark(sums->inquiry, "only %d probes are shown; choose with --probe",
			       MOST_PROBES);
		return NULL;
	}
	index_add(&sums->probe_index, name, sums->nr_probes);
	*array_push(sums->probes, sums->nr_probes) = (struct probe_sum){
		.name = name,
		.is_wanted = !sums->inquiry->nr_keys && !inquiry_columns(sums->inquiry),
		.coverage.grain_ms = STORE_PERIOD_MS,
	};
	return &sums->probes[sums->nr_probes - 1];
}

static struct series_sum *find_series(struct series_sums *sums, const struct stored_series *series)
{
	size_t size = (const char *)(series->keys + series->nr_keys) - (const char *)series;
	uint64_t hash = index_hash(series, size);
	size_t cursor = 0, position;
	struct series_sum *sum;

	while (index_next(&sums->series_index, hash, &cursor, &position))
		if (!memcmp(&sums->series[position].series, series, size))
			return &sums->series[position];
	if (sums->slices)
		return NULL;
	index_add(&sums->series_index, hash, sums->nr_series);
	sum = array_push(sums->series, sums->nr_series);
	sum->series = *series;
	sum->is_wanted = is_wanted(sums, series) && series_probe(sums, series->table.probe);
	if (sum->is_wanted)
		series_probe(sums, series->table.probe)->is_wanted = true;
	return sum;
}

static void take_period(void *context, const struct stored_probe_period *period)
{
	int64_t start_ms = (period->middle_ms - 1) / STORE_PERIOD_MS * STORE_PERIOD_MS;
	struct series_sums *sums = context;
	struct probe_sum *probe = series_probe(sums, period->probe);

	if (probe && sums->slices && probe->slices_ms) {
		probe->slices_ms[slice_of(sums->slices, period->middle_ms)] += period->covered_ms;
	} else if (probe) {
		probe->covered_ms += period->covered_ms;
		probe->status.paused_ns += period->paused_ms * NS_PER_MS;
		probe->status.hits += period->hits;
		if (period->covered_ms)
			coverage_add(&probe->coverage,
				     (struct period){ start_ms, start_ms + STORE_PERIOD_MS });
	}
}

static void take_loss(void *context, uint32_t name, enum ot_loss cause, uint64_t count)
{
	struct series_sums *sums = context;
	struct probe_sum *probe = series_probe(sums, name);

	if (probe && !sums->slices)
		probe->status.lost[cause] += count;
}

static struct report_row *sum_for(void *context, const struct stored_series *series,
				  int64_t middle_ms)
{
	struct series_sums *sums = context;
	struct series_sum *sum = find_series(sums, series);

	if (!sum || !sum->is_wanted)
		return NULL;
	if (!sums->slices)
		return &sum->row;
	return sum->slices ? &sum->slices[slice_of(sums->slices, middle_ms)] : NULL;
}

static void read_file(struct source *source, struct period period, void *context)
{
	static const struct series_reader reader = { take_period, take_loss, sum_for };

	store_read_series(source, period, &reader, context);
}

void series_read(struct series_sums *sums, struct period period)
{
	array_for_each(sum, sums->series, sums->nr_series) {
		free(sum->row.buckets);
		sum->row = (struct report_row){ 0 };
	}
	array_for_each(probe, sums->probes, sums->nr_probes)
		*probe = (struct probe_sum){ probe->name, probe->is_wanted,
					     .coverage = probe->coverage };
	sums->period = period;
	archive_visit(&sums->inquiry->archive, period, read_file, sums);
}

void series_read_slices(struct series_sums *sums, const struct slices *slices)
{
	sums->slices = slices;
	array_for_each(probe, sums->probes, sums->nr_probes)
		probe->slices_ms = xcalloc(slices->count, sizeof(*probe->slices_ms));
	archive_visit(&sums->inquiry->archive, slices->period, read_file, sums);
}

bool series_is_latency(const struct series_sum *sum)
{
	const struct stored_table *table = &sum->series.table;

	return sum->row.nr_buckets && table->is_main && table->kind == OT_TABLE_HISTOGRAM &&
	       table->flags & OT_TABLE_TIME;
}

/* A number is left out if its name follows, as event does event_id. */
static bool is_named_next(const struct inquiry *inquiry, const struct stored_series *series,
			  const struct stored_key *key)
{
	char *name __free = NULL;

	if (key + 1 == series->keys + series->nr_keys || !key[1].value)
		return false;
	name = xasprintf("%s_id", inquiry_text(inquiry, key[1].name));
	return !strcmp(name, inquiry_text(inquiry, key->name));
}

char *series_title(const struct inquiry *inquiry, const struct stored_series *series)
{
	const char *lead = "";
	char *title = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&title, &length));

	array_for_each(key, series->keys, series->nr_keys) {
		if (!key->value || is_named_next(inquiry, series, key))
			continue;
		fputs(lead, out);
		if (key->is_number)
			fprintf(out, "%s ", inquiry_text(inquiry, key->name));
		fputs(inquiry_text(inquiry, key->value), out);
		lead = ", ";
	}
	if (!*lead)
		fputs(inquiry_text(inquiry, series->table.probe), out);
	fclose(out);
	return checked_allocation(title);
}

void row_add_octaves(const struct report_row *row, uint64_t counts[OCTAVES])
{
	static const struct ot_table_spec times = { .kind = OT_TABLE_HISTOGRAM,
						    .flags = OT_TABLE_TIME };

	array_for_each(bucket, row->buckets, row->nr_buckets) {
		int64_t us = ot_bucket_from(&times, bucket->index) / (int64_t)NS_PER_US;

		counts[us > 0 ? 64 - __builtin_clzll(us) : 0] += bucket->count;
	}
}

void series_sums_free(struct series_sums *sums)
{
	array_for_each(sum, sums->series, sums->nr_series) {
		array_for_each(row, sum->slices, sums->slices->count)
			free(row->buckets);
		free(sum->slices);
		free(sum->row.buckets);
	}
	array_for_each(probe, sums->probes, sums->nr_probes) {
		free(probe->slices_ms);
		coverage_free(&probe->coverage);
	}
	free(sums->series);
	free(sums->probes);
	index_free(&sums->series_index);
	index_free(&sums->probe_index);
}
