// SPDX-License-Identifier: GPL-2.0
/* The report's heat maps: of each probe, the rows that took the most time. */

#include "history/incident_parts.h"
#include "history/interpolation.h"
#include "history/series.h"
#include "oratrace/names.h"
#include "util/alloc.h"
#include "util/units.h"

#define MAPS_OF_A_PROBE 3
#define MOST_MAPS 9

static struct series_sum *heaviest_left(const struct series_sums *sums, uint32_t probe)
{
	struct series_sum *best = NULL;

	array_for_each(sum, sums->series, sums->nr_series)
		if (sum->series.table.probe == probe && series_is_latency(sum) && !sum->slices &&
		    !sum->series.is_hidden && (!best || sum->row.sum > best->row.sum))
			best = sum;
	return best;
}

static size_t choose_maps(struct series_sums *sums, size_t nr_slices, struct series_sum **maps)
{
	size_t count = 0, per_probe = sums->inquiry->nr_keys || sums->inquiry->probe ?
					      MOST_MAPS :
					      MAPS_OF_A_PROBE;

	array_for_each(probe, sums->probes, sums->nr_probes)
		for (size_t i = 0; i < per_probe && count < MOST_MAPS; i++) {
			maps[count] = heaviest_left(sums, probe->name);
			if (!maps[count])
				break;
			maps[count++]->slices = xcalloc(nr_slices, sizeof(struct report_row));
		}
	return count;
}

static void put_octaves(struct json *json, const struct report_row *row)
{
	uint64_t counts[OCTAVES] = { 0 };
	size_t used = OCTAVES;

	row_add_octaves(row, counts);
	while (used && !counts[used - 1])
		used--;
	json_begin_array(json, NULL);
	array_for_each(count, counts, used)
		json_integer(json, NULL, *count);
	json_end_array(json);
}

static void put_map(struct json *json, struct series_sums *sums, const struct series_sum *map)
{
	static const struct ot_table_spec times = { .kind = OT_TABLE_HISTOGRAM,
						    .flags = OT_TABLE_TIME };
	struct probe_sum *probe = series_probe(sums, map->series.table.probe);
	struct gaps gaps __gaps = coverage_gaps(&probe->coverage, sums->period);
	char *title __free = series_title(sums->inquiry, &map->series);

	json_begin_object(json, NULL);
	incident_text(json, "title", title);
	incident_text(json, "probe", inquiry_text(sums->inquiry, probe->name));
	json_integer(json, "count", map->row.count);
	json_integer(json, "p50", row_percentile(&times, &map->row, 50));
	json_integer(json, "p99", row_percentile(&times, &map->row, 99));
	json_integer(json, "max", map->row.max);
	incident_gaps(json, &gaps);
	json_begin_array(json, "recorded");
	array_for_each(ms, probe->slices_ms, sums->slices->count)
		json_integer(json, NULL, *ms);
	json_end_array(json);
	json_begin_array(json, "means");
	array_for_each(row, map->slices, sums->slices->count)
		json_integer(json, NULL, row->count ? row->sum / row->count : 0);
	json_end_array(json);
	json_begin_array(json, "slices");
	array_for_each(row, map->slices, sums->slices->count)
		put_octaves(json, row);
	json_end_array(json);
	json_end_object(json);
}

static void remark_on_probe(struct inquiry *inquiry, const struct probe_sum *probe)
{
	const char *name = inquiry_text(inquiry, probe->name);

	if (probe->status.paused_ns)
		inquiry_remark(inquiry,
			       "the latencies of %s lack the %s that it was paused or throttled",
			       name, show_duration(probe->status.paused_ns).text);
	for (int loss = 0; loss < OT_LOSSES; loss++)
		if (probe->status.lost[loss])
			inquiry_remark(inquiry, "the latencies of %s lack %s %s", name,
				       show_count(probe->status.lost[loss]).text,
				       ot_loss_words(loss)->meaning);
	interpolation_add_warning(inquiry, name);
}

void incident_latency(struct json *json, struct inquiry *inquiry)
{
	struct slices slices __slices =
		slices_at_most(inquiry->period, MOST_SLICES, STORE_PERIOD_MS);
	struct series_sums sums __series_sums = { inquiry, .spares_other_keys = true };
	struct series_sum *maps[MOST_MAPS];
	size_t count;

	series_read(&sums, inquiry->period);
	count = choose_maps(&sums, slices.count, maps);
	series_read_slices(&sums, &slices);
	incident_edges(json, "latency_edges", &slices);
	json_begin_array(json, "latency");
	array_for_each(map, maps, count) {
		put_map(json, &sums, *map);
		remark_on_probe(inquiry, series_probe(&sums, (*map)->series.table.probe));
	}
	json_end_array(json);
	if (!count)
		inquiry_remark(inquiry,
			       "there are no heat maps: the recording has no latencies to show");
	else if (inquiry_columns(inquiry) & ~SERIES_COLUMNS)
		inquiry_remark(inquiry, "latencies are of all processes, whatever the selection");
}
