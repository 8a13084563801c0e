// SPDX-License-Identifier: GPL-2.0
#include "util/json.h"

#include "oratrace/buckets.h"
#include "oratrace/names.h"
#include "report/fields.h"
#include "report/internal.h"
#include "util/alloc.h"
#include "util/units.h"

static void write_range(struct json *json, __int128 from, __int128 to, uint64_t count)
{
	json_begin_array(json, NULL);
	json_integer(json, NULL, from);
	json_integer(json, NULL, to);
	json_integer(json, NULL, count);
	json_end_array(json);
}

static void write_key(struct json *json, const struct view *view, const struct report_row *row)
{
	struct fields fields __fields = fields_of_row(view->probe, view->spec, row);

	json_begin_object(json, "key");
	array_for_each(field, fields.field, fields.count) {
		if (field->is_number)
			json_raw(json, field->name, field->bytes);
		else
			json_bytes(json, field->name, field->bytes, field->length);
	}
	json_end_object(json);
}

static void write_values(struct json *json, const struct view *view, const struct report_row *row)
{
	json_integer(json, "count", row->count);
	if (table_has_sum(view->spec))
		json_integer(json, "sum", row->sum);
	if (row_has_extremes(view->report, view->spec, row)) {
		json_integer(json, "min", row->min);
		json_integer(json, "max", row->max);
	}
	if (!table_has_histogram(view->spec))
		return;
	if (row->nr_buckets) {
		json_integer(json, "p50", row_percentile(view->spec, row, 50));
		json_integer(json, "p99", row_percentile(view->spec, row, 99));
	}
	json_begin_array(json, "buckets");
	array_for_each(bucket, row->buckets, row->nr_buckets)
		write_range(json, ot_bucket_from(view->spec, bucket->index),
			    ot_bucket_from(view->spec, bucket->index + 1), bucket->count);
	json_end_array(json);
}

static void write_reads(struct json *json, const struct view *view, uint64_t reads,
			const uint64_t blocks_from[BLOCK_POWERS])
{
	json_integer(json, "reads", reads);
	json_integer(json, "distinct", blocks_from[0]);
	if (view->report->is_interval)
		return;
	json_begin_array(json, "frequency");
	for (unsigned int power = 0; power < BLOCK_POWERS; power++)
		if (blocks_in_octave(blocks_from, power))
			write_range(json, (__int128)1 << power, (__int128)2 << power,
				    blocks_in_octave(blocks_from, power));
	json_end_array(json);
}

static bool write_blocks(void *context, const struct ot_block_count *blocks, size_t count)
{
	struct json *json = context;

	array_for_each(block, blocks, count) {
		json_begin_array(json, NULL);
		json_integer(json, NULL, block->block);
		json_integer(json, NULL, block->reads);
		json_end_array(json);
	}
	return !ferror(json->out);
}

static int write_block_row(struct json *json, const struct view *view, const struct report_row *row,
			   const struct block_source *source)
{
	uint64_t blocks_from[BLOCK_POWERS] = { 0 };

	array_for_each(bucket, row->buckets, row->nr_buckets)
		blocks_from[bucket->index] = bucket->count;
	write_reads(json, view, row->count, blocks_from);
	if (!source)
		return 0;
	json_begin_array(json, "blocks");
	if (source->stream(source->context, view->probe, view->table, row, write_blocks, json))
		return -1;
	json_end_array(json);
	return 0;
}

static void write_table_facts(struct json *json, const struct view *view)
{
	if (view->spec->flags & OT_TABLE_TIME)
		json_string(json, "unit", "ns");
	if (view->spec->own_ns)
		json_integer(json, "own_ns", view->spec->own_ns);
	if (view->spec->note[0] && (view->nr_rows || view->nr_hidden))
		json_string(json, "note", view->spec->note);
	if (view->spec->kind == OT_TABLE_BLOCKS)
		write_reads(json, view, view->count, view->blocks_from);
	json_begin_object(json, "hidden");
	json_integer(json, "rows", view->nr_hidden);
	json_integer(json, "count", view->hidden_count);
	json_end_object(json);
	if (view->nr_omitted)
		json_integer(json, "omitted_rows", view->nr_omitted);
}

static void write_estimated_rate(struct json *json, const struct view *view,
				 const struct report_row *row)
{
	char *rate __free = xasprintf("%.3f", probe_get_rate(view->probe, row->count));

	json_raw(json, "estimated_per_second", rate);
}

static int write_table(struct json *json, const struct view *view,
		       const struct block_source *source)
{
	write_table_facts(json, view);
	json_begin_array(json, "rows");
	array_for_each(row, view->rows, view->nr_rows) {
		json_begin_object(json, NULL);
		write_key(json, view, *row);
		if (view->probe->info.status.paused_ns)
			write_estimated_rate(json, view, *row);
		if (view->spec->kind != OT_TABLE_BLOCKS)
			write_values(json, view, *row);
		else if (write_block_row(json, view, *row, source))
			return -1;
		json_end_object(json);
	}
	json_end_array(json);
	return 0;
}

static void write_status(struct json *json, const struct report_probe *probe)
{
	const struct ot_probe_status *status = &probe->info.status;

	json_string(json, "name", probe->info.spec.name);
	json_string(json, "description", probe->info.spec.description);
	json_string(json, "state", ot_state_name(status->state));
	if (status->state != OT_STATE_ACTIVE)
		json_string(json, "reason", status->reason);
	if (probe->uncovered[0])
		json_string(json, "uncovered", probe->uncovered);
	if (probe->restarted)
		json_bool(json, "restarted", true);
	json_integer(json, "elapsed_ns", probe->elapsed_ns);
	json_integer(json, "paused_ns", status->paused_ns);
	json_integer(json, "hits", status->hits);
	json_begin_object(json, "lost");
	for (int loss = 0; loss < OT_LOSSES; loss++)
		json_integer(json, ot_loss_words(loss)->name, status->lost[loss]);
	json_end_object(json);
}

int write_json(const struct report_writer *writer, const struct report *report,
	       const struct block_source *source)
{
	struct json json = { .out = writer->out };

	json_begin_object(&json, NULL);
	json_integer(&json, "format", JSON_FORMAT_VERSION);
	json_string(&json, "time", show_time(report->time_ns).text);
	json_bool(&json, "interval", report->is_interval);
	json_begin_array(&json, "probes");
	array_for_each(probe, report->probes, report->nr_probes) {
		json_begin_object(&json, NULL);
		write_status(&json, probe);
		pending_write_json(&json, &probe->pending);
		/* A probe without tables has "rows" too. */
		for (unsigned int i = 0; !i || i < probe->info.spec.nr_tables; i++) {
			struct view view __view = view_of(report, probe, i, &writer->options);

			if (i)
				json_begin_object(&json, view.spec->name);
			if (write_table(&json, &view, source))
				return -1;
			if (i)
				json_end_object(&json);
		}
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	return 0;
}
