// SPDX-License-Identifier: GPL-2.0
/* The ranked report of thread groups, in each format. */
#include <sys/param.h>

#include "report/listing.h"
#include "report/writer.h"
#include "threads/groups.h"
#include "util/alloc.h"

static const struct listing_column measures[] = {
	{ "time", NULL, false },    { "sampled_ns", NULL, true }, { "threads", "THREADS", true },
	{ "share", "SHARE", true }, { "time_ns", "TIME", true },
};

static struct shown show_decimal(double value, int digits, const char *unit)
{
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%.*f%s", digits, value, unit);
	return shown;
}

static struct shown show_threads(const struct thread_groups *groups, uint64_t weight_ns, int digits)
{
	return show_decimal(groups_average(groups, weight_ns), digits, "");
}

static double share_of(const struct thread_groups *groups, const struct thread_group *row)
{
	return groups->weight_ns ? (double)row->weight_ns / (double)groups->weight_ns : 0;
}

static void list_row(struct listing *listing, const struct thread_groups *groups,
		     const struct thread_group *row, const char *time)
{
	double share = share_of(groups, row);

	listing_text(listing, time);
	listing_number(listing, groups->sampled_ns);
	listing_quantity(listing, show_threads(groups, row->weight_ns, 6).text,
			 show_threads(groups, row->weight_ns, 2).text);
	listing_quantity(listing, show_decimal(share, 6, "").text,
			 show_decimal(100 * share, 1, "%").text);
	listing_quantity(listing, show_integer(row->weight_ns).text,
			 show_duration(row->weight_ns).text);
	for (size_t i = 0; i < groups->by.count; i++) {
		struct shown room;

		listing_text(listing, groups_cell(groups, row, i, &room));
	}
}

static void write_listing(const struct thread_groups *groups, const struct groups_report *report,
			  size_t shown)
{
	struct listing_column columns[ARRAY_SIZE(measures) + THREAD_COLUMNS];
	struct shown time = show_time(report->to_ns);
	struct listing *listing;
	size_t count = 0;

	array_for_each(measure, measures, ARRAY_SIZE(measures))
		columns[count++] = *measure;
	array_for_each(column, groups->by.items, groups->by.count) {
		const struct thread_column_info *info = &thread_columns[*column];

		columns[count++] =
			(struct listing_column){ info->name, info->title, info->is_number };
	}
	listing = report->format == FORMAT_CSV && report->written ?
			  listing_continue_csv(report->out, columns, count) :
			  listing_begin(report->out, report->format, "rows", columns, count);
	groups_for_each(row, groups, shown)
		list_row(listing, groups, row, time.text);
	listing_end(listing);
}

static void write_heading(const struct thread_groups *groups, const struct groups_report *report)
{
	fprintf(report->out, "%s%s", report->written ? "\n" : "", report->heading ?: "");
	if (!groups->snapshots) {
		fputs("no samples\n", report->out);
		return;
	}
	fprintf(report->out, "%s threads on average, in %s sample%s over %s",
		show_threads(groups, groups->weight_ns, 2).text, show_count(groups->snapshots).text,
		plural(groups->snapshots), show_duration(groups->sampled_ns).text);
	if (!report->heading)
		fprintf(report->out, " to %s (%s)", show_time(report->to_ns).text, report->source);
	putc('\n', report->out);
}

static void write_text(const struct thread_groups *groups, const struct groups_report *report,
		       size_t shown)
{
	uint64_t rest_ns = groups->weight_ns;

	write_heading(groups, report);
	write_listing(groups, report, shown);
	groups_for_each(row, groups, shown)
		rest_ns -= row->weight_ns;
	if (shown < groups->count)
		fprintf(report->out, "%s more row%s with %s threads; --top all shows them\n",
			show_count(groups->count - shown).text, plural(groups->count - shown),
			show_threads(groups, rest_ns, 2).text);
}

static void write_json_row(struct json *json, const struct thread_groups *groups,
			   const struct thread_group *row)
{
	json_begin_object(json, NULL);
	json_begin_object(json, "key");
	for (size_t i = 0; i < groups->by.count; i++) {
		const struct thread_column_info *info = &thread_columns[groups->by.items[i]];
		struct shown room;
		const char *cell = groups_cell(groups, row, i, &room);

		(cell && info->is_number ? json_raw : json_string)(json, info->name, cell);
	}
	json_end_object(json);
	json_raw(json, "threads", show_threads(groups, row->weight_ns, 6).text);
	json_raw(json, "share", show_decimal(share_of(groups, row), 6, "").text);
	json_integer(json, "time_ns", row->weight_ns);
	json_end_object(json);
}

static void write_json(const struct thread_groups *groups, const struct groups_report *report,
		       size_t shown)
{
	struct json json = { .out = report->out };

	json_begin_object(&json, NULL);
	json_integer(&json, "format", JSON_FORMAT_VERSION);
	json_string(&json, "from", show_time(report->from_ns).text);
	json_string(&json, "to", show_time(report->to_ns).text);
	json_string(&json, "source", report->source);
	json_integer(&json, "samples", groups->snapshots);
	json_integer(&json, "sampled_ns", groups->sampled_ns);
	json_raw(&json, "threads",
		 groups->snapshots ? show_threads(groups, groups->weight_ns, 6).text : "null");
	json_begin_array(&json, "hidden");
	for (int column = 0; column < THREAD_COLUMNS; column++)
		if (report->hidden & COLUMN_BIT(column))
			json_string(&json, NULL, thread_columns[column].name);
	json_end_array(&json);
	if (report->add_members)
		report->add_members(&json, report->context);
	json_integer(&json, "omitted_rows", groups->count - shown);
	json_begin_array(&json, "rows");
	groups_for_each(row, groups, shown)
		write_json_row(&json, groups, row);
	json_end_array(&json);
	json_end_object(&json);
}

void groups_write(struct thread_groups *groups, struct groups_report *report)
{
	static void (*const writers[FORMATS])(const struct thread_groups *,
					      const struct groups_report *, size_t) = {
		[FORMAT_TEXT] = write_text,
		[FORMAT_JSON] = write_json,
		[FORMAT_CSV] = write_listing,
	};
	size_t top = report->top ?: report->format == FORMAT_TEXT ? REPORT_TEXT_ROWS : SIZE_MAX;

	groups_rank_top(groups, top);
	writers[report->format](groups, report, MIN(top, groups->count));
	report->written++;
}
