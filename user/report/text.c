// SPDX-License-Identifier: GPL-2.0
/* Reports for people: a ranked table, then a histogram for each row. */
#include <string.h>

#include "report/fields.h"
#include "report/internal.h"
#include "report/listing.h"
#include "report/remarks.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/prefix.h"
#include "util/units.h"

#define WIDEST_LEADING_KEY 64 /* a wider key, such as SQL, goes after the numbers */

enum measure {
	COUNT,
	TOTAL,
	MEAN,
	MIN,
	P50,
	P99,
	MAX,
	READS,
	DISTINCT,
	REPEATED,
	RATE,
	MEASURES
};

static const char *const measure_titles[MEASURES] = {
	"count", "total", "mean",     "min",	  "p50",   "p99",
	"max",	 "reads", "distinct", "repeated", "per s",
};

static bool has_measure(const struct view *view, enum measure measure)
{
	switch (measure) {
	case COUNT:
		return view->spec->kind != OT_TABLE_BLOCKS;
	case RATE:
		return view->probe->info.status.paused_ns;
	case TOTAL:
	case MEAN:
		return table_has_sum(view->spec);
	case MIN:
		return view->spec->kind == OT_TABLE_SUM && !view->report->is_interval;
	case MAX:
		return table_has_histogram(view->spec) || has_measure(view, MIN);
	case P50:
	case P99:
		return table_has_histogram(view->spec);
	default:
		return view->spec->kind == OT_TABLE_BLOCKS;
	}
}

static struct shown show_value(const struct ot_table_spec *table, __int128 value)
{
	return table->flags & OT_TABLE_TIME ? show_duration(value) : show_count(value);
}

static struct shown show_mean(const struct ot_table_spec *table, const struct report_row *row)
{
	__int128 mean = row->sum / row->count;
	struct shown shown;

	if (table->flags & OT_TABLE_TIME || mean >= 1000 || mean <= -1000)
		return show_value(table, mean);
	snprintf(shown.text, sizeof(shown.text), "%.2f", (double)row->sum / (double)row->count);
	return shown;
}

static struct shown show_measure(const struct view *view, const struct report_row *row,
				 enum measure measure)
{
	static const struct shown unknown = { "-" };
	const struct ot_table_spec *table = view->spec;
	uint64_t distinct = row_blocks_from(row, 0);

	switch (measure) {
	case TOTAL:
		return show_value(table, row->sum);
	case MEAN:
		return row->count ? show_mean(table, row) : unknown;
	case MIN:
	case MAX:
		if (!row_has_extremes(view->report, table, row))
			return unknown;
		return show_value(table, measure == MIN ? row->min : row->max);
	case P50:
	case P99:
		if (!row->nr_buckets)
			return unknown;
		return show_value(table, row_percentile(table, row, measure == P50 ? 50 : 99));
	case RATE:
		return probe_format_rate(view->probe, row->count);
	case DISTINCT:
		return show_count(distinct);
	case REPEATED:
		return show_count(row->count > distinct ? row->count - distinct : 0);
	default:
		return show_count(row->count);
	}
}

/* The columns of the ranked table, and the measure or key field that fills each. */
struct layout {
	size_t count;
	struct listing_column columns[MAX_FIELDS + MEASURES];
	size_t content[MAX_FIELDS + MEASURES]; /* a measure, or MEASURES plus a field's place */
};

static void add_column(struct layout *layout, const char *title, bool is_number, size_t content)
{
	layout->columns[layout->count] = (struct listing_column){ title, title, is_number };
	layout->content[layout->count++] = content;
}

static void lay_out(const struct view *view, struct layout *layout)
{
	struct fields keys = fields_of_table(view->spec);
	bool is_wide[MAX_FIELDS] = { false };

	array_for_each(row, view->rows, view->nr_rows) {
		struct fields fields __fields = fields_of_row(view->probe, view->spec, *row);

		for (size_t i = 0; i < fields.count; i++)
			is_wide[i] |= fields.field[i].length > WIDEST_LEADING_KEY;
	}
	for (size_t i = 0; i < keys.count; i++)
		if (!is_wide[i])
			add_column(layout, keys.field[i].name, keys.field[i].is_number,
				   MEASURES + i);
	for (size_t measure = 0; measure < MEASURES; measure++)
		if (has_measure(view, measure))
			add_column(layout, measure_titles[measure], true, measure);
	for (size_t i = 0; i < keys.count; i++)
		if (is_wide[i])
			add_column(layout, keys.field[i].name, false, MEASURES + i);
}

static void write_ranking(FILE *out, const struct view *view)
{
	struct layout layout = { 0 };
	struct listing *listing;

	lay_out(view, &layout);
	listing = listing_begin(out, FORMAT_TEXT, NULL, layout.columns, layout.count);
	array_for_each(row, view->rows, view->nr_rows) {
		struct fields fields __fields = fields_of_row(view->probe, view->spec, *row);

		array_for_each(content, layout.content, layout.count) {
			char *cell __free =
				*content < MEASURES ?
					xstrdup(show_measure(view, *row, *content).text) :
					field_for_terminal(&fields.field[*content - MEASURES]);

			listing_text(listing, cell);
		}
	}
	listing_end(listing);
}

static void put_safely(FILE *out, const char *lead, const char *text)
{
	char *safe __free = escape_terminal(text, strlen(text));

	fprintf(out, "%s%s", lead, safe);
}

static void write_row_title(FILE *out, const struct view *view, const struct report_row *row)
{
	struct fields fields __fields = fields_of_row(view->probe, view->spec, row);

	array_for_each(field, fields.field, fields.count) {
		char *value __free = field_for_terminal(field);

		put_safely(out, field == fields.field ? "\n" : ", ", field->name);
		fprintf(out, " = %s", value);
	}
	putc('\n', out);
}

static void write_block_summary(FILE *out, const struct view *view)
{
	fprintf(out, "\nin all: %s read%s, %s %s\n", show_count(view->count).text,
		plural(view->count), show_count(view->blocks_from[0]).text,
		view->report->is_interval ? "of blocks not read before" : "distinct");
	if (!view->report->is_interval)
		write_block_frequency(out, view);
}

static void write_table(FILE *out, const struct view *view, bool fine)
{
	if (view->table && (view->nr_rows || view->nr_hidden)) {
		put_safely(out, "\n", view->probe->info.spec.name);
		put_safely(out, ", ", view->spec->name);
		fputs(":\n", out);
	}
	view_remark(out, view);
	if (!view->nr_rows)
		return;
	putc('\n', out);
	write_ranking(out, view);
	if (view->spec->kind == OT_TABLE_BLOCKS)
		write_block_summary(out, view);
	if (table_has_histogram(view->spec))
		array_for_each(row, view->rows, view->nr_rows) {
			write_row_title(out, view, *row);
			write_histogram(out, view->spec, *row, fine);
		}
}

static void write_heading(FILE *out, const struct report *report, const struct report_probe *probe)
{
	uint64_t hits = probe->info.status.hits;

	put_safely(out, "== ", probe->info.spec.name);
	fprintf(out, ": %s hit%s in the %s up to %s\n", show_count(hits).text, plural(hits),
		show_duration(probe->elapsed_ns).text,
		show_local("%F %T", report->time_ns / NS_PER_SECOND).text);
	if (!starts_with(probe->info.spec.name, probe->info.spec.description))
		remark(out, &probe->info, "%s", probe->info.spec.description);
	remark_on_probe(out, probe);
}

void write_text(const struct report_writer *writer, const struct report *report)
{
	struct report_options options = writer->options;

	if (!options.top)
		options.top = REPORT_TEXT_ROWS;
	array_for_each(probe, report->probes, report->nr_probes) {
		if (writer->nr_written || probe != report->probes)
			putc('\n', writer->out);
		write_heading(writer->out, report, probe);
		pending_write_text(writer->out, &probe->info, &probe->pending);
		for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++) {
			struct view view __view = view_of(report, probe, i, &options);

			write_table(writer->out, &view, options.fine);
		}
	}
}
