// SPDX-License-Identifier: GPL-2.0
#include "report/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "oratrace/names.h"
#include "util/alloc.h"

struct report_probe *report_add_probe(struct report *report, const struct ot_probe_info *info)
{
	struct report_probe *probe = array_push(report->probes, report->nr_probes);

	probe->info = *info;
	return probe;
}

void report_drop_last_probe(struct report *report)
{
	struct report_probe *probe = &report->probes[--report->nr_probes];

	for (int i = 0; i < OT_MAX_TABLES; i++) {
		struct report_table *table = &probe->table[i];

		array_for_each(row, table->rows, table->nr_rows)
			free(row->buckets);
		free(table->rows);
	}
	array_for_each(text, probe->texts, probe->nr_texts)
		free(text->bytes);
	free(probe->texts);
	pending_free(&probe->pending);
	index_free(&probe->text_index);
}

void report_free(struct report *report)
{
	while (report->nr_probes)
		report_drop_last_probe(report);
	free(report->probes);
	*report = (struct report){ 0 };
}

static void *copy_of(const void *memory, size_t size)
{
	return memcpy(xrealloc(NULL, size, 1), memory, size);
}

void report_add_row(struct report_table *table, const struct ot_row *row,
		    const struct ot_bucket *buckets)
{
	struct report_row *copy = array_push(table->rows, table->nr_rows);

	memcpy(copy->key, row->key, sizeof(copy->key));
	copy->count = row->count;
	copy->sum = (__int128)((unsigned __int128)row->sum_high << 64 | row->sum_low);
	copy->min = row->min;
	copy->max = row->max;
	copy->nr_buckets = row->nr_buckets;
	if (row->nr_buckets)
		copy->buckets = copy_of(buckets, row->nr_buckets * sizeof(*buckets));
}

uint64_t status_lost(const struct ot_probe_status *status)
{
	uint64_t lost = 0;

	for (int loss = 0; loss < OT_LOSSES; loss++)
		lost += status->lost[loss];
	return lost;
}

size_t probe_count_rows(const struct report_probe *probe)
{
	size_t rows = 0;

	array_for_each(table, probe->table, OT_MAX_TABLES)
		rows += table->nr_rows;
	return rows;
}

uint64_t probe_get_covered_ns(const struct report_probe *probe)
{
	return probe->elapsed_ns - MIN(probe->info.status.paused_ns, probe->elapsed_ns);
}

double probe_get_rate(const struct report_probe *probe, uint64_t count)
{
	uint64_t covered_ns = probe_get_covered_ns(probe);

	return covered_ns ? (double)count * NS_PER_SECOND / (double)covered_ns : 0;
}

struct shown probe_format_rate(const struct report_probe *probe, uint64_t count)
{
	struct shown rate;

	snprintf(rate.text, sizeof(rate.text), "%s%.1f", probe->info.status.paused_ns ? "~" : "",
		 probe_get_rate(probe, count));
	return rate;
}

static struct report_text *find_text(const struct report_probe *probe, uint64_t id, bool is_label)
{
	size_t cursor = 0, at;

	while (index_next(&probe->text_index, id, &cursor, &at))
		if (!!(probe->texts[at].flags & OT_TEXT_LABEL) == is_label)
			return &probe->texts[at];
	return NULL;
}

const struct report_text *report_find_text(const struct report_probe *probe, uint64_t id,
					   bool is_label)
{
	return find_text(probe, id, is_label);
}

void report_set_text(struct report_probe *probe, const struct report_text *text)
{
	struct report_text *kept = find_text(probe, text->id, text->flags & OT_TEXT_LABEL);

	if (!kept) {
		index_add(&probe->text_index, text->id, probe->nr_texts);
		kept = array_push(probe->texts, probe->nr_texts);
	}
	free(kept->bytes);
	*kept = *text;
	if (text->bytes)
		kept->bytes = copy_of(text->bytes, text->length);
}

const struct report_text *row_label(const struct report_probe *probe,
				    const struct ot_table_spec *table, const struct report_row *row,
				    unsigned int column)
{
	if (!table->column[column].label_set)
		return NULL;
	return find_text(probe, ot_column_label_id(table, column, row->key), true);
}

bool row_is_hidden(const struct report_probe *probe, const struct ot_table_spec *table,
		   const struct report_row *row)
{
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct report_text *label = row_label(probe, table, row, i);

		if (label && label->flags & OT_TEXT_HIDDEN)
			return true;
	}
	return row->is_hidden;
}

bool row_has_extremes(const struct report *report, const struct ot_table_spec *table,
		      const struct report_row *row)
{
	return table_has_sum(table) && (!report->is_interval || row->nr_buckets);
}

int64_t row_percentile(const struct ot_table_spec *table, const struct report_row *row,
		       unsigned int percent)
{
	struct ot_row summary = {
		.count = row->count,
		.min = row->min,
		.max = row->max,
		.nr_buckets = row->nr_buckets,
	};

	return ot_percentile(table, &summary, row->buckets, percent);
}

uint64_t row_blocks_from(const struct report_row *row, unsigned int power)
{
	array_for_each(bucket, row->buckets, row->nr_buckets)
		if (bucket->index == power)
			return bucket->count;
	return 0;
}
