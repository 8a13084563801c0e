// SPDX-License-Identifier: GPL-2.0
#include "commands/io_report.h"

#include <stdlib.h>
#include <string.h>

#include "client/ring.h"
#include "probe/catalog.h"
#include "probe/io.h"
#include "report/fields.h"
#include "report/listing.h"
#include "report/remarks.h"
#include "report/view.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/file.h"
#include "util/json.h"
#include "util/units.h"

#define MEASURES 6

static const char *const titles[][MEASURES + 2] = {
	{ "count", "per s", "mean", "p50", "p99", "max" },
	{ "count", "per s", "device mean", "p50", "p99", "max", "queue mean", "queue p99" },
};

/* Nobody knows an LVM volume or a multipath device as dm-7. Allocated. */
static char *device_with_alias(const char *device)
{
	char *path __free = xasprintf("/sys/block/%s/dm/name", device);
	char *alias __free = strncmp(device, "dm-", 3) ? NULL : file_text_after(path, "");

	return alias ? xasprintf("%s (%s)", device, alias) : xstrdup(device);
}

static void put_keys(struct listing *listing, const struct view *view, const struct report_row *row)
{
	struct fields fields __fields = fields_of_row(view->probe, view->spec, row);

	array_for_each(field, fields.field, fields.count) {
		char *cell __free = NULL;

		if (!strcmp(field->name, "device"))
			cell = device_with_alias(field->bytes);
		else if (!strcmp(field->name, "size"))
			cell = xstrdup(show_bytes(strtoull(field->bytes, NULL, 10)).text);
		listing_text(listing, cell ?: field->bytes);
	}
}

static void put_mean(struct listing *listing, const struct report_row *row)
{
	listing_text(listing, row && row->count ? show_duration(row->sum / row->count).text : NULL);
}

static void put_percentile(struct listing *listing, const struct view *view,
			   const struct report_row *row, unsigned int percent)
{
	if (row && row->nr_buckets)
		listing_text(listing, show_duration(row_percentile(view->spec, row, percent)).text);
	else
		listing_text(listing, NULL);
}

static void put_measures(struct listing *listing, const struct view *view,
			 const struct report_row *row)
{
	bool has_max = row_has_extremes(view->report, view->spec, row);

	listing_number(listing, row->count);
	listing_text(listing, probe_format_rate(view->probe, row->count).text);
	put_mean(listing, row);
	put_percentile(listing, view, row, 50);
	put_percentile(listing, view, row, 99);
	listing_text(listing, has_max ? show_duration(row->max).text : NULL);
}

static int by_key(const void *left, const void *right)
{
	const struct report_row *a = *(const struct report_row *const *)left;
	const struct report_row *b = *(const struct report_row *const *)right;

	return memcmp(a->key, b->key, sizeof(a->key));
}

static void write_rows(FILE *out, const struct view *view)
{
	static const size_t size = sizeof(const struct report_row *);
	bool has_queue = view->probe->info.spec.nr_tables > IO_QUEUE_TABLE;
	struct view queue __view =
		view_of(view->report, view->probe, IO_QUEUE_TABLE, &(struct report_options){ 0 });
	struct listing_column columns[MAX_FIELDS + ARRAY_SIZE(titles[0])];
	struct fields keys = fields_of_table(view->spec);
	struct listing *listing;
	size_t count = 0;

	array_for_each(key, keys.field, keys.count)
		columns[count++] = (struct listing_column){ key->name, key->name, key->is_number };
	array_for_each(title, titles[has_queue], ARRAY_SIZE(titles[0]))
		if (*title)
			columns[count++] = (struct listing_column){ *title, *title, true };
	qsort(queue.rows, queue.nr_rows, size, by_key);
	listing = listing_begin(out, FORMAT_TEXT, NULL, columns, count);
	array_for_each(row, view->rows, view->nr_rows) {
		const struct report_row **queued =
			bsearch(row, queue.rows, queue.nr_rows, size, by_key);

		put_keys(listing, view, *row);
		put_measures(listing, view, *row);
		if (has_queue) {
			put_mean(listing, queued ? *queued : NULL);
			put_percentile(listing, &queue, queued ? *queued : NULL, 99);
		}
	}
	listing_end(listing);
}

void io_write_sections(const struct report_writer *writer, const struct report *report)
{
	struct report_options options = writer->options;

	options.top = options.top ?: REPORT_TEXT_ROWS;
	fprintf(writer->out,
		"%sI/O in the %s up to %s. One I/O shows in each layer that it passes.\n",
		writer->nr_written ? "\n" : "", show_duration(report->probes->elapsed_ns).text,
		show_local("%F %T", report->time_ns / NS_PER_SECOND).text);
	array_for_each(probe, report->probes, report->nr_probes) {
		struct view view __view = view_of(report, probe, 0, &options);

		fprintf(writer->out, "\n== %s%s\n", probe->info.spec.description,
			view.nr_rows || probe->pending.row_count ? "" : ": none");
		remark_on_status(writer->out, &probe->info);
		view_remark(writer->out, &view);
		write_rows(writer->out, &view);
		pending_write_text(writer->out, &probe->info, &probe->pending);
	}
}

void io_write_remarks(const struct report_writer *writer, const struct report *report)
{
	(void)writer;
	array_for_each(probe, report->probes, report->nr_probes) {
		remark_on_status(NULL, &probe->info);
		pending_write_text(NULL, &probe->info, &probe->pending);
	}
}

struct outlier {
	uint64_t time_ns; /* of its end, since 1970 */
	const char *layer, *op;
	char device[OT_MAX_TEXT + 1], comm[OT_MAX_TEXT + 1];
	const __s64 *value;
};

static void write_text(const struct outlier *outlier, bool with_header)
{
	static const char format[] = "%-15s %-6s %-10s %-7s %10s %15s %9s %9s %7s %s%s%s\n";
	char *device __free = escape_terminal(outlier->device, strlen(outlier->device));
	char *comm __free = escape_terminal(outlier->comm, strlen(outlier->comm));
	char *time __free =
		xasprintf("%s.%06llu", show_local("%T", outlier->time_ns / NS_PER_SECOND).text,
			  outlier->time_ns % NS_PER_SECOND / NS_PER_US);
	const __s64 *value = outlier->value;
	bool failed = value[OUTLIER_RESULT] < 0;

	if (with_header)
		printf(format, "ended", "layer", "device", "op", "size", "offset", "latency",
		       "queued", "pid", "process", "", "");
	printf(format, time, outlier->layer, device, outlier->op,
	       show_bytes(value[OUTLIER_BYTES]).text, show_integer(value[OUTLIER_OFFSET]).text,
	       show_duration(value[OUTLIER_LATENCY]).text,
	       value[OUTLIER_QUEUED] < 0 ? "-" : show_duration(value[OUTLIER_QUEUED]).text,
	       show_integer(value[OUTLIER_PID]).text, comm, failed ? "  failed: " : "",
	       failed ? strerror((int)-value[OUTLIER_RESULT]) : "");
}

static void write_json(const struct outlier *outlier)
{
	struct json json = { .out = stdout };
	const __s64 *value = outlier->value;

	json_begin_object(&json, NULL);
	json_integer(&json, "format", JSON_FORMAT_VERSION);
	json_begin_object(&json, "outlier");
	json_string(&json, "time", show_time(outlier->time_ns).text);
	json_string(&json, "layer", outlier->layer);
	json_string(&json, "device", outlier->device);
	json_string(&json, "op", outlier->op);
	json_integer(&json, "bytes", value[OUTLIER_BYTES]);
	json_integer(&json, "offset", value[OUTLIER_OFFSET]);
	json_integer(&json, "latency_ns", value[OUTLIER_LATENCY]);
	if (value[OUTLIER_QUEUED] >= 0)
		json_integer(&json, "queued_ns", value[OUTLIER_QUEUED]);
	json_integer(&json, "result", value[OUTLIER_RESULT]);
	json_integer(&json, "pid", value[OUTLIER_PID]);
	json_string(&json, "comm", outlier->comm);
	json_end_object(&json);
	json_end_object(&json);
}

static void write_csv(const struct outlier *outlier, bool with_header)
{
	char *device __free = escape_csv(outlier->device, strlen(outlier->device));
	char *comm __free = escape_csv(outlier->comm, strlen(outlier->comm));
	const __s64 *value = outlier->value;

	if (with_header)
		puts("time,layer,device,op,bytes,offset,latency_ns,queued_ns,result,pid,comm");
	printf("%s,%s,%s,%s,%lld,%lld,%lld,%s,%lld,%lld,%s\n", show_time(outlier->time_ns).text,
	       outlier->layer, device, outlier->op, value[OUTLIER_BYTES], value[OUTLIER_OFFSET],
	       value[OUTLIER_LATENCY],
	       value[OUTLIER_QUEUED] < 0 ? "" : show_integer(value[OUTLIER_QUEUED]).text,
	       value[OUTLIER_RESULT], value[OUTLIER_PID], comm);
}

static int read_text(struct client *client, uint32_t probe, uint64_t id, char text[OT_MAX_TEXT + 1])
{
	struct ot_text_io request = { .probe = probe, .id = id, .buffer = (uintptr_t)text };
	int found = client_read_text(client, &request);

	if (found > 0)
		text[request.length] = '\0';
	else
		snprintf(text, OT_MAX_TEXT, "(unknown)");
	return found < 0 ? -1 : 0;
}

int io_write_outlier(struct outlier_writer *writer, uint32_t probe, const char *layer,
		     const struct ot_event *event)
{
	struct outlier outlier;

	outlier.value = event_values(event);
	outlier.time_ns = wall_clock_convert(&writer->clock, event->time);
	outlier.layer = layer;
	outlier.op = io_ops[outlier.value[OUTLIER_OP]].text;
	if (read_text(writer->client, probe, outlier.value[OUTLIER_DEVICE], outlier.device) ||
	    read_text(writer->client, probe, outlier.value[OUTLIER_COMM], outlier.comm))
		return -1;
	if (writer->format == FORMAT_JSON)
		write_json(&outlier);
	else if (writer->format == FORMAT_CSV)
		write_csv(&outlier, !writer->has_header);
	else
		write_text(&outlier, !writer->has_header);
	writer->has_header = true;
	return 0;
}
