// SPDX-License-Identifier: GPL-2.0
#include "history/latency_map.h"

#include <inttypes.h>
#include <string.h>

#include "history/calendar.h"
#include "history/period.h"
#include "util/alloc.h"
#include "util/escape.h"

static bool is_drawn(const struct series_sum *sum, bool with_idle)
{
	return series_is_latency(sum) && (with_idle || !sum->series.is_hidden);
}

int latency_map_choose(const struct series_sums *sums, bool with_idle, uint32_t *probe)
{
	*probe = 0;
	array_for_each(sum, sums->series, sums->nr_series) {
		if (!is_drawn(sum, with_idle))
			continue;
		if (*probe && *probe != sum->series.table.probe)
			return fail(
				"PyLatencyMap draws one histogram, and both %s and %s have some; "
				"choose with --probe or --key",
				inquiry_text(sums->inquiry, *probe),
				inquiry_text(sums->inquiry, sum->series.table.probe));
		*probe = sum->series.table.probe;
	}
	return *probe ? 0 :
			fail("no such latencies were recorded; --show histograms lists what was");
}

/* A comma in it would end the reader. */
static char *label_of(const struct series_sums *sums, bool with_idle, uint32_t probe)
{
	const struct series_sum *last = NULL;
	char *title __free = NULL, *label;
	size_t count = 0;

	array_for_each(sum, sums->series, sums->nr_series)
		if (is_drawn(sum, with_idle)) {
			last = sum;
			count++;
		}
	title = count == 1 ? series_title(sums->inquiry, &last->series) :
			     xasprintf("%s: %zu rows", inquiry_text(sums->inquiry, probe), count);
	label = escape_terminal(title, strlen(title));
	for (char *comma = label; (comma = strchr(comma, ','));)
		*comma = ';';
	return label;
}

/* Counts are since the start, and a bucket is named by its lower bound, which may not be 0. */
static void write_record(FILE *out, int64_t time_ms, const char *label, const char *note,
			 const uint64_t counts[OCTAVES])
{
	fprintf(out, "<begin record>\ntimestamp,microsec,%" PRId64 ",%s\n", time_ms * 1000,
		show_local("%F %T %Z", time_ms / 1000).text);
	fprintf(out, "latencyunit,microsec\nlabel,%s%s\ndatasource,bpf\n", label, note);
	for (int octave = 1; octave < OCTAVES; octave++) {
		uint64_t count = counts[octave] + (octave == 1 ? counts[0] : 0);

		if (count)
			fprintf(out, "%llu,%" PRIu64 "\n", 1ULL << (octave - 1), count);
	}
	fputs("<end record>\n", out);
}

void latency_map_write(FILE *out, struct series_sums *sums, const struct slices *slices,
		       bool with_idle, uint32_t probe)
{
	char *label __free = label_of(sums, with_idle, probe);
	uint64_t counts[OCTAVES] = { 0 };

	write_record(out, slices->period.from_ms, label, "", counts);
	for (size_t i = 0; i < slices->count && !ferror(out); i++) {
		struct period slice = slice_at(slices, i);
		char *note __free = NULL;
		int64_t missing_ms;

		series_read(sums, slice);
		array_for_each(sum, sums->series, sums->nr_series)
			if (is_drawn(sum, with_idle) && sum->series.table.probe == probe)
				row_add_octaves(&sum->row, counts);
		missing_ms = slice.to_ms - slice.from_ms -
			     (int64_t)series_probe(sums, probe)->covered_ms;
		if (missing_ms >= STORE_PERIOD_MS ||
		    (missing_ms > 0 && series_probe(sums, probe)->status.paused_ns))
			note = xasprintf(" (%s not recorded)", show_length(missing_ms).text);
		write_record(out, slice.to_ms, label, note ?: "", counts);
	}
}
