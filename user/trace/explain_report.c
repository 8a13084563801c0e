// SPDX-License-Identifier: GPL-2.0
/* What an explanation says, in each format. */
#include <fnmatch.h>
#include <stdlib.h>

#include "oracle/events.h"
#include "report/listing.h"
#include "report/remarks.h"
#include "trace/explain.h"
#include "trace/stream.h"
#include "util/alloc.h"
#include "util/json.h"

/* Two times are taken to be the same if they differ by no more than one part in this many. */
#define TOLERANCE 5

enum verdict {
	VERDICT_LATENCY,
	VERDICT_OVERLAPPED,
	VERDICT_LONGER,
	VERDICT_CACHED,
	VERDICT_INVISIBLE,
	VERDICT_UNKNOWN,
};

static const struct {
	const char *name, *meaning;
} verdicts[] = {
	[VERDICT_LATENCY] = { "latency", "its time is the I/O's latency" },
	[VERDICT_OVERLAPPED] = { "overlapped",
				 "its time is not the I/O's latency: the I/O began before the wait" },
	[VERDICT_LONGER] = { "longer",
			     "its time is more than one I/O's latency: several in turn, or the other shares" },
	[VERDICT_CACHED] = { "no_block_io",
			     "in most waits no block I/O ended: the page cache, or a file system such as NFS" },
	[VERDICT_INVISIBLE] = { "invisible",
				"the I/O is not visible: no system call and no block I/O, as with Direct NFS, Exadata or ASMLib 2" },
	[VERDICT_UNKNOWN] = { "unknown", "no wait was seen from its beginning to its end" },
};

enum column {
	INSTANCE,
	EVENT,
	EVENT_ID,
	WAITS,
	WAIT_TIME,
	BLOCK,
	CALL,
	RUN_QUEUE,
	UNATTRIBUTED,
	MEAN_WAIT,
	MEAN_LATENCY,
	WITH_IO,
	INVISIBLE,
	LEFT_OUT,
	VERDICT,
	COLUMNS
};

static const struct listing_column columns[COLUMNS] = {
	[INSTANCE] = { "instance", "INSTANCE", false },
	[EVENT] = { "event", "EVENT", false },
	[EVENT_ID] = { "event_id", NULL, true },
	[WAITS] = { "waits", "WAITS", true },
	[WAIT_TIME] = { "wait_ns", "TIME", true },
	[BLOCK] = { "block_ns", "BLOCK I/O", true },
	[CALL] = { "syscall_ns", "SYSCALL", true },
	[RUN_QUEUE] = { "run_queue_ns", "RUN QUEUE", true },
	[UNATTRIBUTED] = { "unattributed_ns", "OTHER", true },
	[MEAN_WAIT] = { "mean_wait_ns", "MEAN WAIT", true },
	[MEAN_LATENCY] = { "mean_io_latency_ns", "MEAN I/O", true },
	[WITH_IO] = { "waits_with_io", NULL, true },
	[INVISIBLE] = { "waits_invisible", NULL, true },
	[LEFT_OUT] = { "waits_left_out", NULL, true },
	[VERDICT] = { "verdict", NULL, false },
};

#define NO_NUMBER UINT64_MAX

struct row {
	char *instance, *event; /* each may be NULL */
	uint64_t number[COLUMNS];
	enum verdict verdict;
};

struct sheet {
	FILE *out;
	const struct explanation *explanation;
	struct text_source texts;
	const struct ot_probe_info *probe;
	struct row *rows;
	size_t row_count;
};

static char *text_of(const struct sheet *sheet, struct text_key key)
{
	struct raw_text text;

	return sheet->texts.read(sheet->texts.context, &key, &text) ?
		       xstrndup(text.bytes, text.length) :
		       NULL;
}

/* By name, since where the I/O is not visible nothing else tells. */
static bool is_io_event(const char *name)
{
	static const char *const patterns[] = {
		"db file *",
		"direct path *",
		"control file *",
		"log file * write",
		"log file * read",
		"Log archive I/O",
		"flashback log file [rw]*",
		"db flash cache *",
		"cell *read*",
		"cell *scan",
		"cell *write*",
		"local write wait",
	};

	array_for_each(pattern, patterns, ARRAY_SIZE(patterns))
		if (!fnmatch(*pattern, name, 0))
			return true;
	return false;
}

static enum verdict judge(const struct explained_event *event)
{
	if (!event->waits)
		return VERDICT_UNKNOWN;
	if (event->invisible == event->waits)
		return VERDICT_INVISIBLE;
	if (event->io_before_ns > event->io_latency_ns / TOLERANCE)
		return VERDICT_OVERLAPPED;
	if (event->with_io <= event->waits / 2)
		return event->invisible > event->waits / 2 ? VERDICT_INVISIBLE : VERDICT_CACHED;
	return event->io_latency_ns >= event->wait_ns - event->wait_ns / TOLERANCE ?
		       VERDICT_LATENCY :
		       VERDICT_LONGER;
}

static uint64_t mean(uint64_t sum, uint64_t count)
{
	return count ? sum / count : NO_NUMBER;
}

static void add_row(struct sheet *sheet, const struct explained_event *event)
{
	char *name = text_of(sheet,
			     (struct text_key){ LABEL_SET_EVENTS, event->instance, event->event });
	const struct shares *shares = &event->shares;

	if (!name ? !event->with_calls :
		    !is_io_event(name) && (!event->with_calls || event_is_idle(name))) {
		free(name);
		return;
	}
	*array_push(sheet->rows, sheet->row_count) = (struct row){
		.instance = text_of(sheet, (struct text_key){ .value = event->instance }),
		.event = name,
		.verdict = judge(event),
		.number = { [EVENT_ID] = event->event,
			    [WAITS] = event->waits,
			    [WAIT_TIME] = event->wait_ns,
			    [BLOCK] = shares->block,
			    [CALL] = shares->call,
			    [RUN_QUEUE] = shares->run_queue,
			    [UNATTRIBUTED] = event->wait_ns - shares->block - shares->call -
					     shares->run_queue,
			    [MEAN_WAIT] = mean(event->wait_ns, event->waits),
			    [MEAN_LATENCY] = mean(event->io_latency_ns, event->with_io),
			    [WITH_IO] = event->with_io,
			    [INVISIBLE] = event->invisible,
			    [LEFT_OUT] = event->left_out },
	};
}

static int by_time(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return (a->number[WAIT_TIME] < b->number[WAIT_TIME]) -
	       (a->number[WAIT_TIME] > b->number[WAIT_TIME]);
}

static struct shown show_percent(uint64_t part, uint64_t whole)
{
	struct shown shown = { "-" };

	if (whole)
		snprintf(shown.text, sizeof(shown.text), "%.1f%%",
			 100.0 * (double)part / (double)whole);
	return shown;
}

static struct shown readable(const struct row *row, enum column column)
{
	if (column >= BLOCK && column <= UNATTRIBUTED)
		return show_percent(row->number[column], row->number[WAIT_TIME]);
	return column == WAITS ? show_count(row->number[column]) :
				 show_duration(row->number[column]);
}

/* In text, an event without a name goes by its number. */
static char *title_of(const struct row *row)
{
	return row->event ? xstrdup(row->event) :
			    xasprintf("event %s", show_integer(row->number[EVENT_ID]).text);
}

static void list_rows(const struct sheet *sheet, struct listing *listing, enum format format)
{
	array_for_each(row, sheet->rows, sheet->row_count) {
		char *title __free = title_of(row);

		listing_text(listing, row->instance);
		listing_text(listing, format == FORMAT_TEXT ? title : row->event);
		for (enum column column = EVENT_ID; column < VERDICT; column++)
			if (row->number[column] == NO_NUMBER)
				listing_text(listing, NULL);
			else
				listing_quantity(listing, show_integer(row->number[column]).text,
						 readable(row, column).text);
		listing_text(listing, verdicts[row->verdict].name);
	}
}

/* An extra row of the CSV, with one number. */
static void list_extra(struct listing *listing, const char *instance, const char *what,
		       enum column place, uint64_t number)
{
	listing_text(listing, instance);
	for (enum column column = EVENT; column < VERDICT; column++)
		if (column == place)
			listing_number(listing, number);
		else
			listing_text(listing, NULL);
	listing_text(listing, what);
}

static char *name_of(const struct sheet *sheet, const struct explained_instance *instance)
{
	return text_of(sheet, (struct text_key){ .value = instance->instance });
}

static void write_csv(const struct sheet *sheet)
{
	struct listing *listing = listing_begin(sheet->out, FORMAT_CSV, "", columns, COLUMNS);
	const struct explanation *explanation = sheet->explanation;

	list_rows(sheet, listing, FORMAT_CSV);
	array_for_each(instance, explanation->instances, explanation->instance_count) {
		char *name __free = name_of(sheet, instance);

		list_extra(listing, name, "outside_waits", BLOCK,
			   instance->io_ns - instance->in_waits_ns);
	}
	if (explanation->skipped_ns)
		list_extra(listing, NULL, "skipped", WAIT_TIME, explanation->skipped_ns);
	listing_end(listing);
}

static void write_json(const struct sheet *sheet)
{
	const struct explanation *explanation = sheet->explanation;
	struct json json = { .out = sheet->out };
	struct listing *listing;

	json_begin_object(&json, NULL);
	json_integer(&json, "format", JSON_FORMAT_VERSION);
	status_write_json(&json, &sheet->probe->status);
	json_integer(&json, "skipped_ns", explanation->skipped_ns);
	listing = listing_begin_member(&json, "events", columns, COLUMNS);
	list_rows(sheet, listing, FORMAT_JSON);
	listing_end(listing);
	json_begin_array(&json, "instances");
	array_for_each(instance, explanation->instances, explanation->instance_count) {
		char *name __free = name_of(sheet, instance);

		json_begin_object(&json, NULL);
		json_string(&json, "instance", name);
		json_integer(&json, "io_ns", instance->io_ns);
		json_integer(&json, "outside_waits_ns", instance->io_ns - instance->in_waits_ns);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void write_verdict(const struct sheet *sheet, const struct row *row)
{
	char *title __free = title_of(row);
	char *lead __free = sheet->explanation->instance_count > 1 ?
				    xasprintf("%s: %s", row->instance ?: "?", title) :
				    xstrdup(title);
	uint64_t invisible = row->number[INVISIBLE], left_out = row->number[LEFT_OUT];

	remark(sheet->out, sheet->probe, "%s: %s", lead, verdicts[row->verdict].meaning);
	if (invisible && invisible < row->number[WAITS])
		remark(sheet->out, sheet->probe, "%s: the I/O of %s wait%s is not visible", lead,
		       show_count(invisible).text, plural(invisible));
	if (left_out)
		remark(sheet->out, sheet->probe, "%s: leaves out %s wait%s seen only in part", lead,
		       show_count(left_out).text, plural(left_out));
}

static void write_text(const struct sheet *sheet)
{
	struct listing *listing = listing_begin(sheet->out, FORMAT_TEXT, "", columns, COLUMNS);
	const struct explanation *explanation = sheet->explanation;

	list_rows(sheet, listing, FORMAT_TEXT);
	listing_end(listing);
	fputs(sheet->row_count ? "\n" : "No I/O wait ended.\n", sheet->out);
	array_for_each(row, sheet->rows, sheet->row_count)
		write_verdict(sheet, row);
	array_for_each(instance, explanation->instances, explanation->instance_count) {
		uint64_t outside = instance->io_ns - instance->in_waits_ns;
		char *name __free = name_of(sheet, instance);

		if (instance->io_ns)
			remark(sheet->out, sheet->probe,
			       "%s: its threads had I/O in flight for %s, and for %s (%s) outside any wait",
			       name ?: "?", show_duration(instance->io_ns).text,
			       show_duration(outside).text,
			       show_percent(outside, instance->io_ns).text);
	}
}

void explain_write(FILE *out, enum format format, const struct explanation *explanation,
		   struct text_source texts, const struct ot_probe_info *probe)
{
	static void (*const writers[FORMATS])(const struct sheet *sheet) = {
		[FORMAT_TEXT] = write_text,
		[FORMAT_JSON] = write_json,
		[FORMAT_CSV] = write_csv,
	};
	struct sheet sheet = { out, explanation, texts, probe, NULL, 0 };
	FILE *remarks = format == FORMAT_TEXT ? out : NULL;

	array_for_each(event, explanation->events, explanation->event_count)
		add_row(&sheet, event);
	if (sheet.rows)
		qsort(sheet.rows, sheet.row_count, sizeof(*sheet.rows), by_time);
	writers[format](&sheet);
	remark_on_status(remarks, probe);
	if (explanation->skipped_ns)
		remark(remarks, probe,
		       "leaves out %s in which events were missing; --pid or --instance makes fewer",
		       show_duration(explanation->skipped_ns).text);
	array_for_each(row, sheet.rows, sheet.row_count) {
		free(row->instance);
		free(row->event);
	}
	free(sheet.rows);
}
