// SPDX-License-Identifier: GPL-2.0
#include "history/incident.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "flame/html.h"
#include "flame/page.h"
#include "history/calendar.h"
#include "history/incident_parts.h"
#include "history/notices.h"
#include "history/period.h"
#include "util/alloc.h"
#include "util/embed.h"
#include "util/escape.h"

#define DEFAULT_TOP 10
#define MOST_TOP 1000
#define MOST_GAPS 100
#define MOST_NOTICES 40
#define LONGEST_TEXT 1000

EMBED_TEXT(incident_markup, "history/page/page.html");
EMBED_TEXT(incident_style, "history/page/page.css");
EMBED_TEXT(incident_chart_script, "history/page/chart.js");
EMBED_TEXT(incident_activity_script, "history/page/activity.js");
EMBED_TEXT(incident_latency_script, "history/page/latency.js");
EMBED_TEXT(incident_report_script, "history/page/report.js");

void incident_text(struct json *json, const char *name, const char *text)
{
	size_t length = text ? strnlen(text, LONGEST_TEXT) : 0;
	char *visible __free = text ? escape_terminal(text, length) : NULL;
	char *marked __free =
		text ? xasprintf("%s%s", visible, text[length] ? "...(cut)" : "") : NULL;

	json_string(json, name, marked);
}

void incident_edges(struct json *json, const char *name, const struct slices *slices)
{
	json_begin_array(json, name);
	json_integer(json, NULL, slices->period.from_ms);
	for (size_t i = 0; i < slices->count; i++)
		json_integer(json, NULL, slice_at(slices, i).to_ms);
	json_end_array(json);
}

static void put_pair(struct json *json, int64_t first, int64_t second)
{
	json_begin_array(json, NULL);
	json_integer(json, NULL, first);
	json_integer(json, NULL, second);
	json_end_array(json);
}

static int longest_first(const void *left, const void *right)
{
	const struct period *a = left, *b = right;
	int64_t excess = (b->to_ms - b->from_ms) - (a->to_ms - a->from_ms);

	return (excess > 0) - (excess < 0);
}

void incident_gaps(struct json *json, struct gaps *gaps)
{
	if (gaps->count > MOST_GAPS)
		qsort(gaps->items, gaps->count, sizeof(*gaps->items), longest_first);
	json_begin_array(json, "gaps");
	array_for_each(gap, gaps->items, MIN(gaps->count, MOST_GAPS))
		put_pair(json, gap->from_ms, gap->to_ms);
	json_end_array(json);
}

/* From when on the local clock has each offset. No zone changes twice in a day. */
static void put_offsets(struct json *json, struct period period)
{
	time_t time = period.from_ms / 1000;
	long offset = local_offset(time);

	json_begin_array(json, "offsets");
	put_pair(json, period.from_ms, 1000 * offset);
	for (; time < period.to_ms / 1000; time += SECONDS_PER_DAY) {
		if (local_offset(time + SECONDS_PER_DAY) == offset)
			continue;
		while (local_offset(time) == offset)
			time += 60 - time % 60;
		offset = local_offset(time);
		put_pair(json, 1000 * time, 1000 * offset);
		time -= SECONDS_PER_DAY;
	}
	json_end_array(json);
}

static void put_scope(struct json *json, const struct inquiry *inquiry, const char *title)
{
	char *period __free = period_text(inquiry->period);
	char *selection __free = inquiry_selection_text(inquiry);

	incident_text(json, "title", title ?: "Incident report");
	incident_text(json, "host", inquiry->archive.host);
	incident_text(json, "period", period);
	incident_text(json, "selection", selection);
	json_string(json, "version", ORATRACE_VERSION);
	json_integer(json, "cpus", inquiry->archive.cpus);
	json_integer(json, "from", inquiry->period.from_ms);
	json_integer(json, "to", inquiry->period.to_ms);
	put_offsets(json, inquiry->period);
}

static void put_notices(struct json *json, struct inquiry *inquiry)
{
	struct notice_list list __notice_list = history_notices(inquiry, false);

	json_integer(json, "notice_count", list.count);
	notice_list_trim(&list, MOST_NOTICES);
	json_begin_array(json, "notices");
	array_for_each(each, list.items, list.count) {
		json_begin_object(json, NULL);
		json_integer(json, "time", each->time_ms);
		incident_text(json, "kind", each->kind);
		incident_text(json, "probe", each->probe);
		incident_text(json, "message", each->message);
		json_end_object(json);
	}
	json_end_array(json);
}

/* The whole page of a flame graph, for a frame of this one. */
static void put_flame(struct json *json, const struct flame *flame)
{
	char *page __free = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&page, &length));

	if (flame && flame->total)
		html_write(out, flame);
	fclose(out);
	json_bytes(json, "flame", page, length);
}

static void put_remarks(struct json *json, const struct inquiry *inquiry)
{
	json_begin_array(json, "remarks");
	array_for_each(problem, inquiry->archive.problems, inquiry->archive.nr_problems)
		incident_text(json, NULL, *problem);
	array_for_each(remark, inquiry->remarks, inquiry->nr_remarks)
		incident_text(json, NULL, *remark);
	json_end_array(json);
}

int incident_write(FILE *out, struct inquiry *inquiry, const struct incident_options *options)
{
	char *data __free = NULL;
	size_t length;
	struct json json = { .out = checked_allocation(open_memstream(&data, &length)) };

	json_begin_object(&json, NULL);
	put_scope(&json, inquiry, options->title);
	if (incident_activity(&json, inquiry, MIN(options->top ?: DEFAULT_TOP, MOST_TOP))) {
		fclose(json.out);
		return -1;
	}
	incident_latency(&json, inquiry);
	put_notices(&json, inquiry);
	put_flame(&json, options->flame);
	put_remarks(&json, inquiry);
	json_end_object(&json);
	fclose(json.out);

	page_begin(out, incident_markup, incident_style);
	page_put_json(out, checked_allocation(data));
	page_end(out, (const char *[]){ incident_chart_script, incident_activity_script,
					incident_latency_script, incident_report_script, NULL });
	return 0;
}
