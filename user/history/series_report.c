// SPDX-License-Identifier: GPL-2.0
/* Recorded rows in the model of a live report, so that its writers serve both. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "history/series.h"
#include "report/merge.h"
#include "util/alloc.h"
#include "util/units.h"

/* A series of each of a probe's tables. A probe that was added again may have other keys. */
struct shapes {
	const struct stored_series *of[OT_MAX_TABLES];
};

static bool has_shape(const struct stored_series *series, const struct stored_series *shape)
{
	if (memcmp(&series->table, &shape->table, sizeof(shape->table)) != 0 ||
	    series->nr_keys != shape->nr_keys)
		return false;
	for (size_t i = 0; i < shape->nr_keys; i++)
		if (series->keys[i].name != shape->keys[i].name ||
		    series->keys[i].is_number != shape->keys[i].is_number)
			return false;
	return true;
}

/* Labels were stored as keys of their own, so there may be more keys than columns. */
static size_t keys_in_column(const struct stored_series *series, size_t column)
{
	return column == OT_MAX_COLUMNS - 1 ? series->nr_keys - column : 1;
}

static char *column_text(const struct inquiry *inquiry, const struct stored_series *series,
			 size_t column, bool of_names)
{
	char *text = NULL;

	array_for_each(key, series->keys + column, keys_in_column(series, column)) {
		char *before __free = text;

		text = xasprintf("%s%s%s", before ?: "", before ? ", " : "",
				 inquiry_text(inquiry, of_names ? key->name : key->value));
	}
	return text;
}

static void describe_table(struct ot_table_spec *spec, const struct inquiry *inquiry,
			   const struct stored_series *series, unsigned int twins)
{
	const struct stored_table *table = &series->table;

	*spec = (struct ot_table_spec){
		.kind = table->kind,
		.flags = table->flags,
		.nr_columns = MIN(series->nr_keys, OT_MAX_COLUMNS),
		.linear_buckets = table->linear_buckets,
		.linear_from = table->linear_from,
		.linear_step = table->linear_step,
	};
	snprintf(spec->name, sizeof(spec->name), twins ? "%.28s_%c" : "%.31s",
		 inquiry_text(inquiry, table->name), '1' + twins);
	for (size_t i = 0; i < spec->nr_columns; i++) {
		char *name __free = column_text(inquiry, series, i, true);
		bool is_number = series->keys[i].is_number && keys_in_column(series, i) == 1;

		snprintf(spec->column[i].name, sizeof(spec->column[i].name), "%s", name);
		spec->column[i].type = is_number ? OT_COLUMN_UNSIGNED : OT_COLUMN_TEXT;
	}
}

/* Gives -1 if the probe has no room for it. The first table is kept for the main one. */
static int table_for(struct report_probe *probe, struct shapes *shapes,
		     const struct inquiry *inquiry, const struct stored_series *series)
{
	unsigned int twins = 0;

	for (int i = !series->table.is_main; i < OT_MAX_TABLES; i++) {
		if (!shapes->of[i]) {
			shapes->of[i] = series;
			describe_table(&probe->info.spec.table[i], inquiry, series, twins);
			probe->info.spec.nr_tables = MAX(probe->info.spec.nr_tables, i + 1);
		}
		if (has_shape(series, shapes->of[i]))
			return i;
		twins += shapes->of[i]->table.name == series->table.name;
	}
	return -1;
}

static uint64_t key_of(struct report_probe *probe, struct ot_column *column,
		       struct inquiry *inquiry, const char *value)
{
	struct report_text text = { .length = strlen(value), .bytes = (char *)value };

	if (column->type != OT_COLUMN_TEXT) {
		if (*value == '-')
			column->type = OT_COLUMN_SIGNED;
		return strtoull(value, NULL, 10);
	}
	text.id = text_pool_add(&inquiry->archive.texts, value);
	if (text.id && !report_find_text(probe, text.id, false))
		report_set_text(probe, &text);
	return text.id;
}

static void add_row(struct report_probe *probe, int position, struct inquiry *inquiry,
		    const struct series_sum *sum)
{
	struct ot_table_spec *spec = &probe->info.spec.table[position];
	struct report_table *table = &probe->table[position];
	struct report_row *row = array_push(table->rows, table->nr_rows);

	report_row_add(row, &sum->row);
	row->is_hidden = sum->series.is_hidden;
	for (size_t i = 0; i < spec->nr_columns; i++) {
		char *value __free = column_text(inquiry, &sum->series, i, false);

		row->key[i] = key_of(probe, &spec->column[i], inquiry, value);
	}
}

static void add_probe(struct report *report, const struct inquiry *inquiry,
		      const struct probe_sum *sum)
{
	struct report_probe *probe = array_push(report->probes, report->nr_probes);
	struct ot_probe_status *status = &probe->info.status;

	snprintf(probe->info.spec.name, sizeof(probe->info.spec.name), "%s",
		 inquiry_text(inquiry, sum->name));
	*status = sum->status;
	probe->elapsed_ns = sum->covered_ms * NS_PER_MS + status->paused_ns;
	status->state = probe->elapsed_ns ? OT_STATE_ACTIVE : OT_STATE_STOPPED;
	if (!probe->elapsed_ns)
		strcpy(status->reason, "it was not recorded in this time");
}

void series_to_report(struct series_sums *sums, struct report *report)
{
	struct shapes *shapes __free = xcalloc(sums->nr_probes, sizeof(*shapes));
	size_t *places __free = xcalloc(sums->nr_probes, sizeof(*places));
	struct inquiry *inquiry = sums->inquiry;

	report->time_ns = sums->period.to_ms * NS_PER_MS;
	report->is_interval = true;
	for (size_t i = 0; i < sums->nr_probes; i++) {
		places[i] = report->nr_probes;
		if (sums->probes[i].is_wanted)
			add_probe(report, inquiry, &sums->probes[i]);
	}
	array_for_each(sum, sums->series, sums->nr_series) {
		size_t place;
		int table;

		if (!sum->is_wanted)
			continue;
		place = places[series_probe(sums, sum->series.table.probe) - sums->probes];
		table = table_for(&report->probes[place], &shapes[place], inquiry, &sum->series);
		if (table < 0)
			inquiry_remark(
				inquiry,
				"%s had more than %d different tables; ask for a shorter time",
				report->probes[place].info.spec.name, OT_MAX_TABLES);
		else if (sum->row.count)
			add_row(&report->probes[place], table, inquiry, sum);
	}
}
