// SPDX-License-Identifier: GPL-2.0
#include "commands/history_views.h"

#include <string.h>

#include "history/activity.h"
#include "history/calendar.h"
#include "history/incident.h"
#include "history/interpolation.h"
#include "history/latency_map.h"
#include "history/notices.h"
#include "history/period.h"
#include "history/profile.h"
#include "report/listing.h"
#include "report/writer.h"
#include "util/alloc.h"
#include "util/escape.h"

#define LATENCY_MAP_COLUMNS 90 /* as many as PyLatencyMap shows */

static const struct column_list by_comm = { .items = { THREAD_COMM }, .count = 1 };

/* Whose, when and which, as a line. */
static char *heading_of(const struct history *history, struct period period)
{
	const struct inquiry *inquiry = &history->inquiry;
	char *when __free = period_text(period);
	char *which __free = inquiry_selection_text(inquiry);
	char *line __free = xasprintf("%s, %s%s%s", history->output.title ?: inquiry->archive.host,
				      when, *which ? ", " : "", which);
	char *safe __free = escape_terminal(line, strlen(line));

	return xasprintf("%s\n", safe);
}

static int begin(struct history *history)
{
	char *heading __free = heading_of(history, history->inquiry.period);

	if (profile_output_begin(&history->output))
		return -1;
	if (history->output.format == FORMAT_TEXT)
		fputs(heading, history->output.out);
	return 0;
}

/* In text they are part of the report. Other formats have no place for prose. */
static int end(struct history *history)
{
	const struct inquiry *inquiry = &history->inquiry;

	array_for_each(remark, inquiry->remarks, inquiry->nr_remarks) {
		char *safe __free = escape_terminal(*remark, strlen(*remark));

		if (history->output.format == FORMAT_TEXT)
			fprintf(history->output.out, "%s%s\n",
				remark == inquiry->remarks ? "\n" : "", safe);
		else
			notice("%s", safe);
	}
	return profile_output_end(&history->output);
}

static const struct listing_column gap_columns[] = {
	{ "from", "FROM", false },
	{ "to", "TO", false },
	{ "length_ns", "LENGTH", true },
};

static void list_time(struct listing *listing, enum format format, int64_t ms)
{
	listing_text(listing, format == FORMAT_TEXT ? show_local("%F %T", ms / 1000).text :
						      show_time(ms * NS_PER_MS).text);
}

static void list_gaps(struct listing *listing, enum format format, const struct gaps *gaps)
{
	array_for_each(gap, gaps->items, gaps->count) {
		int64_t length_ms = gap->to_ms - gap->from_ms;

		list_time(listing, format, gap->from_ms);
		list_time(listing, format, gap->to_ms);
		listing_quantity(listing, show_integer(length_ms * NS_PER_MS).text,
				 show_length(length_ms).text);
	}
	listing_end(listing);
}

struct members {
	const char *host;
	struct gaps gaps;
};

static void add_members(struct json *json, void *context)
{
	const struct members *members = context;

	json_string(json, "host", members->host);
	list_gaps(listing_begin_member(json, "gaps", gap_columns, ARRAY_SIZE(gap_columns)),
		  FORMAT_JSON, &members->gaps);
}

static int write_groups(struct history *history, struct period slice, struct groups_report *report,
			struct coverage *whole)
{
	char *heading __free = heading_of(history, slice);
	struct inquiry *inquiry = &history->inquiry;
	struct thread_groups groups __thread_groups = { .texts = &inquiry->archive.texts,
							.by = inquiry->by };
	struct members members = { .host = inquiry->archive.host };
	struct coverage coverage __coverage = { 0 };

	activity_read(inquiry, slice, activity_group, &groups, &coverage);
	if (activity_check_groups(&groups))
		return -1;
	members.gaps = coverage_gaps(&coverage, slice);
	report->from_ns = slice.from_ms * NS_PER_MS;
	report->to_ns = slice.to_ms * NS_PER_MS;
	report->hidden = coverage.hidden & column_list_mask(&inquiry->by);
	report->heading = heading;
	report->context = &members;
	groups_write(&groups, report);
	report->heading = report->context = NULL;
	gaps_free(&members.gaps);
	array_for_each(span, coverage.spans, coverage.count)
		coverage_add(whole, *span);
	whole->hidden |= coverage.hidden;
	return 0;
}

static void remark_on_samples(struct inquiry *inquiry, struct coverage *coverage)
{
	size_t before = inquiry->nr_remarks;

	coverage_remark(coverage, inquiry, "samples");
	if (inquiry->nr_remarks > before)
		inquiry_remark(inquiry, "averages are over the time that was recorded");
	activity_remark(inquiry, coverage, column_list_mask(&inquiry->by));
}

int history_threads(struct history *history)
{
	struct slices slices __slices = slices_of(history->inquiry.period, history->interval_ms);
	struct coverage coverage __coverage = { 0 };
	struct groups_report report = {
		.out = history->output.out,
		.format = history->output.format,
		.top = history->output.top,
		.source = "recording",
		.add_members = add_members,
	};

	if (profile_output_begin(&history->output))
		return -1;
	for (size_t i = 0; i < slices.count && !ferror(report.out); i++)
		if (write_groups(history, slice_at(&slices, i), &report, &coverage))
			return -1;
	remark_on_samples(&history->inquiry, &coverage);
	return end(history);
}

int history_thread_stacks(struct history *history)
{
	struct inquiry *inquiry = &history->inquiry;
	struct flame flame __flame = { .start_ns = inquiry->period.from_ms * NS_PER_MS };
	struct thread_groups groups __thread_groups = { .texts = &inquiry->archive.texts };
	struct coverage coverage __coverage = { 0 };

	if (inquiry->by.is_default) {
		inquiry->by.count = 0;
		column_list_parse(&inquiry->by, "comm, wait, kstack");
	}
	groups.by = inquiry->by;
	activity_read(inquiry, inquiry->period, activity_group, &groups, &coverage);
	if (activity_check_groups(&groups))
		return -1;
	activity_to_flame(&groups, &flame);
	remark_on_samples(inquiry, &coverage);
	return profile_output_write(&history->output, &flame) ?: end(history);
}

int history_cpu_stacks(struct history *history)
{
	struct inquiry *inquiry = &history->inquiry;
	struct slices slices __slices = slices_of(inquiry->period, history->interval_ms);
	const struct column_list by = inquiry->by.is_default ? by_comm : inquiry->by;
	struct coverage coverage __coverage = { 0 };

	for (size_t i = 0; i < slices.count && !ferror(history->output.out); i++) {
		struct flame flame __flame = { 0 };

		history_profile(inquiry, slice_at(&slices, i), &by, &flame, &coverage);
		if (flame.elapsed_ns && profile_output_write(&history->output, &flame))
			return -1;
	}
	if (!coverage.count)
		return fail(
			"no stacks were recorded in that time; the recorder needs the module for them");
	coverage_remark(&coverage, inquiry, "stacks");
	interpolation_add_warning(inquiry, STORE_STACKS_PROBE);
	return end(history);
}

static int read_series(struct series_sums *sums)
{
	struct inquiry *inquiry = sums->inquiry;

	series_read(sums, inquiry->period);
	if (!sums->nr_probes && inquiry->probe)
		return fail("no probe named '%s' was recorded in that time", inquiry->probe);
	if (!sums->nr_probes)
		return fail(
			"no probe was recorded in that time; the recorder needs the module for them");
	array_for_each(probe, sums->probes, sums->nr_probes)
		if (probe->is_wanted)
			return 0;
	return fail("no row that was recorded in that time has such keys");
}

static void remark_on_probe(struct inquiry *inquiry, struct probe_sum *probe)
{
	char *what __free = xasprintf("counts of %s", inquiry_text(inquiry, probe->name));
	char *name __free = xstrdup(inquiry_text(inquiry, probe->name));

	if (!probe->is_wanted)
		return;
	coverage_remark(&probe->coverage, inquiry, what);
	interpolation_add_warning(inquiry, name);
}

/* The whole period is read first, so that CSV's one header has every key. */
int history_histograms(struct history *history)
{
	struct slices slices __slices = slices_of(history->inquiry.period, history->interval_ms);
	struct series_sums sums __series_sums = { .inquiry = &history->inquiry };
	struct report_writer writer __report_writer = {
		.out = history->output.out,
		.options = { history->output.format, history->output.top, history->fine,
			     history->idle, NULL },
	};

	if (read_series(&sums) || begin(history))
		return -1;
	array_for_each(probe, sums.probes, sums.nr_probes)
		remark_on_probe(sums.inquiry, probe);
	for (size_t i = 0; i < slices.count && !ferror(writer.out); i++) {
		struct report report __report = { 0 };

		if (slices.count > 1)
			series_read(&sums, slice_at(&slices, i));
		series_to_report(&sums, &report);
		report_write(&writer, &report);
	}
	return end(history);
}

int history_latency_map(struct history *history)
{
	struct inquiry *inquiry = &history->inquiry;
	struct slices slices __slices =
		history->interval_ms ?
			slices_of(inquiry->period, history->interval_ms) :
			slices_at_most(inquiry->period, LATENCY_MAP_COLUMNS, STORE_PERIOD_MS);
	struct series_sums sums __series_sums = { .inquiry = inquiry };
	uint32_t probe;

	if (read_series(&sums) || latency_map_choose(&sums, history->idle, &probe) ||
	    profile_output_begin(&history->output))
		return -1;
	remark_on_probe(inquiry, series_probe(&sums, probe));
	latency_map_write(history->output.out, &sums, &slices, history->idle, probe);
	array_for_each(remark, inquiry->remarks, inquiry->nr_remarks)
		notice("%s", *remark);
	return profile_output_end(&history->output);
}

int history_notice_list(struct history *history)
{
	static const struct listing_column columns[] = {
		{ "time", "TIME", false },    { "kind", "KIND", false },
		{ "probe", "PROBE", false },  { "pid", NULL, true },
		{ "latency_ns", NULL, true }, { "message", "MESSAGE", false },
	};
	struct inquiry *inquiry = &history->inquiry;
	struct notice_list list __notice_list = history_notices(inquiry, true);
	struct coverage coverage __coverage = { 0 };
	enum format format = history->output.format;
	size_t count = list.count;
	struct listing *listing;

	if (begin(history))
		return -1;
	notice_list_trim(&list, history->output.top ?: SIZE_MAX);
	listing =
		listing_begin(history->output.out, format, "notices", columns, ARRAY_SIZE(columns));
	array_for_each(each, list.items, list.count) {
		list_time(listing, format, each->time_ms);
		listing_text(listing, each->kind);
		listing_text(listing, each->probe);
		listing_unless_zero(listing, each->pid);
		listing_unless_zero(listing, each->latency_ns);
		listing_text(listing, each->message);
	}
	listing_end(listing);
	if (!count)
		inquiry_remark(inquiry, "there are no notices");
	if (list.count < count)
		inquiry_remark(inquiry, "left out: %s more", show_count(count - list.count).text);
	activity_read(inquiry, inquiry->period, NULL, NULL, &coverage);
	coverage_remark(&coverage, inquiry, "recording");
	return end(history);
}

int history_gap_list(struct history *history)
{
	struct inquiry *inquiry = &history->inquiry;
	struct coverage coverage __coverage = { 0 };
	enum format format = history->output.format;
	struct gaps gaps __gaps = { 0 };

	if (begin(history))
		return -1;
	activity_read(inquiry, inquiry->period, NULL, NULL, &coverage);
	gaps = coverage_gaps(&coverage, inquiry->period);
	list_gaps(listing_begin(history->output.out, format, "gaps", gap_columns,
				ARRAY_SIZE(gap_columns)),
		  format, &gaps);
	if (!gaps.count)
		inquiry_remark(inquiry, "there are no gaps");
	activity_remark(inquiry, &coverage, 0);
	return end(history);
}

static void read_incident_stacks(struct inquiry *inquiry, struct flame *flame)
{
	struct coverage coverage __coverage = { 0 };
	char *names __free = column_mask_names(inquiry_columns(inquiry) & ~PROCESS_COLUMNS);

	if (*names) {
		inquiry_remark(inquiry,
			       "there is no flame graph, as stacks cannot be selected by %s",
			       names);
		return;
	}
	history_profile(inquiry, inquiry->period, &by_comm, flame, &coverage);
	flame->start_ns = 0; /* the page says when, and in local time */
	if (!flame->total)
		inquiry_remark(inquiry,
			       "there is no flame graph: the recording has no stacks to show");
}

int history_incident(struct history *history)
{
	struct flame flame __flame = { 0 }, shaped __flame = { 0 };
	struct incident_options options = { history->output.title, history->output.top, NULL };

	if (begin(history))
		return -1;
	read_incident_stacks(&history->inquiry, &flame);
	options.flame = profile_output_shape(&history->output, &flame, &shaped);
	return incident_write(history->output.out, &history->inquiry, &options) ?:
		       profile_output_end(&history->output);
}
