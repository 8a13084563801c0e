// SPDX-License-Identifier: GPL-2.0
/* One rectangle for all probes, tables and intervals. What does not fit it goes to stderr. */
#include <string.h>

#include "report/fields.h"
#include "report/internal.h"
#include "report/remarks.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

#define LEADING_COLUMNS "time,elapsed_ns,probe,table"
#define VALUE_COLUMNS "count,sum,min,max,p50,p99,unit,reads,distinct"

/* In intervals: the keys of a probe that was added after the header was written. */
#define LATE_KEYS_COLUMN "other_keys"

static void put_cell(FILE *out, const char *cell)
{
	putc_unlocked(',', out);
	fputs_unlocked(cell, out);
}

static void put_text(FILE *out, const char *text)
{
	char *cell __free = escape_csv(text, strlen(text));

	put_cell(out, cell);
}

static void put_number(FILE *out, bool exists, __int128 number)
{
	put_cell(out, exists ? show_integer(number).text : "");
}

/* Gives nr_csv_keys for a key without a column. */
static size_t key_column(const struct report_writer *writer, const char *name)
{
	size_t column = 0;

	while (column < writer->nr_csv_keys && strcmp(writer->csv_keys[column], name) != 0)
		column++;
	return column;
}

static void add_key_columns(struct report_writer *writer, const struct ot_table_spec *table)
{
	struct fields fields = fields_of_table(table);

	array_for_each(field, fields.field, fields.count)
		if (key_column(writer, field->name) == writer->nr_csv_keys)
			*array_push(writer->csv_keys, writer->nr_csv_keys) = xstrdup(field->name);
}

static void write_header(struct report_writer *writer, const struct report *report)
{
	array_for_each(probe, report->probes, report->nr_probes)
		array_for_each(table, probe->info.spec.table, probe->info.spec.nr_tables)
			add_key_columns(writer, table);
	fputs(LEADING_COLUMNS, writer->out);
	array_for_each(key, writer->csv_keys, writer->nr_csv_keys) {
		char *listed __free = xasprintf(",%s,", *key);
		bool taken = strstr("," LEADING_COLUMNS "," VALUE_COLUMNS "," LATE_KEYS_COLUMN ",",
				    listed);
		char *name __free = xasprintf("%s%s", taken ? "key_" : "", *key);

		put_text(writer->out, name);
	}
	put_cell(writer->out, VALUE_COLUMNS);
	if (report->is_interval)
		put_cell(writer->out, LATE_KEYS_COLUMN);
	putc('\n', writer->out);
}

static void put_keys(const struct report_writer *writer, const struct fields *fields,
		     const size_t *column_of)
{
	for (size_t column = 0; column < writer->nr_csv_keys; column++) {
		char *cell __free = NULL;

		for (size_t i = 0; i < fields->count && !cell; i++)
			if (column_of[i] == column)
				cell = field_for_csv(&fields->field[i]);
		put_cell(writer->out, cell ? cell : "");
	}
}

static void put_late_keys(const struct report_writer *writer, const struct fields *fields,
			  const size_t *column_of)
{
	char *pairs __free = xstrdup("");

	for (size_t i = 0; i < fields->count; i++)
		if (column_of[i] == writer->nr_csv_keys) {
			char *value __free = field_for_terminal(&fields->field[i]);
			char *earlier __free = pairs;

			pairs = xasprintf("%s%s%s=%s", earlier, *earlier ? "; " : "",
					  fields->field[i].name, value);
		}
	put_text(writer->out, pairs);
}

static void put_values(FILE *out, const struct view *view, const struct report_row *row)
{
	bool has_extremes = row_has_extremes(view->report, view->spec, row);
	bool has_percentiles = table_has_histogram(view->spec) && row->nr_buckets;
	bool has_blocks = view->spec->kind == OT_TABLE_BLOCKS;

	put_number(out, true, row->count);
	put_number(out, table_has_sum(view->spec), row->sum);
	put_number(out, has_extremes, row->min);
	put_number(out, has_extremes, row->max);
	put_number(out, has_percentiles, has_percentiles ? row_percentile(view->spec, row, 50) : 0);
	put_number(out, has_percentiles, has_percentiles ? row_percentile(view->spec, row, 99) : 0);
	put_cell(out, view->spec->flags & OT_TABLE_TIME ? "ns" : "");
	put_number(out, has_blocks, row->count);
	put_number(out, has_blocks, row_blocks_from(row, 0));
}

static void write_table(const struct report_writer *writer, const struct view *view)
{
	struct fields names = fields_of_table(view->spec);
	struct shown time = show_time(view->report->time_ns);
	size_t column_of[MAX_FIELDS] = { 0 };

	for (size_t i = 0; i < names.count; i++)
		column_of[i] = key_column(writer, names.field[i].name);
	array_for_each(row, view->rows, view->nr_rows) {
		struct fields fields __fields = fields_of_row(view->probe, view->spec, *row);

		fputs(time.text, writer->out);
		put_number(writer->out, true, view->probe->elapsed_ns);
		put_text(writer->out, view->probe->info.spec.name);
		put_text(writer->out, view->table ? view->spec->name : "rows");
		put_keys(writer, &fields, column_of);
		put_values(writer->out, view, *row);
		if (view->report->is_interval)
			put_late_keys(writer, &fields, column_of);
		putc('\n', writer->out);
	}
}

void write_csv(struct report_writer *writer, const struct report *report)
{
	if (!writer->nr_written)
		write_header(writer, report);
	array_for_each(probe, report->probes, report->nr_probes) {
		uint64_t hits = probe->info.status.hits;

		remark_on_probe(NULL, probe);
		pending_write_text(NULL, &probe->info, &probe->pending);
		if (hits && !probe->table[0].nr_rows)
			remark(NULL, &probe->info, "%s hit%s, but no rows", show_count(hits).text,
			       plural(hits));
		for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++) {
			struct view view __view = view_of(report, probe, i, &writer->options);

			view_remark(NULL, &view);
			write_table(writer, &view);
		}
	}
}
