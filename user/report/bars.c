// SPDX-License-Identifier: GPL-2.0
/* Histograms in text. */
#include <stdlib.h>
#include <string.h>

#include "oratrace/buckets.h"
#include "report/internal.h"
#include "util/alloc.h"
#include "util/units.h"

#define LONGEST_BAR "########################################"
#define LONGEST_GAP 4 /* more empty bars in a row are drawn as one */

struct bar {
	struct shown from;
	struct shown to;
	uint64_t count;
};

struct chart {
	struct bar *bars;
	size_t nr_bars;
};

static int wider(int width, const char *text)
{
	return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void draw(FILE *out, const struct chart *chart, const char *range_title,
		 const char *count_title)
{
	int from_width = 0, to_width = 0, count_width = wider(0, count_title), range_width;
	uint64_t total = 0, most = 0;

	array_for_each(bar, chart->bars, chart->nr_bars) {
		from_width = wider(from_width, bar->from.text);
		to_width = wider(to_width, bar->to.text);
		count_width = wider(count_width, show_count(bar->count).text);
		total += bar->count;
		if (bar->count > most)
			most = bar->count;
	}
	if (!most)
		return;
	range_width = wider(from_width + (int)strlen(" -> ") + to_width, range_title);
	from_width = range_width - (int)strlen(" -> ") - to_width;
	fprintf(out, "  %*s  %*s   share\n", range_width, range_title, count_width, count_title);
	array_for_each(bar, chart->bars, chart->nr_bars) {
		/* Rounded up, so that a rare outlier can be seen. */
		int length = (int)(((__int128)bar->count * strlen(LONGEST_BAR) + most - 1) / most);

		fprintf(out, "  %*s -> %*s  %*s  %5.1f%%%s%.*s\n", from_width, bar->from.text,
			to_width, bar->to.text, count_width, show_count(bar->count).text,
			100.0 * (double)bar->count / (double)total, length ? "  " : "", length,
			LONGEST_BAR);
	}
}

static struct shown show_microseconds(int64_t ns)
{
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
	struct shown shown;
	int length = snprintf(shown.text, sizeof(shown.text), "%s%.32s.%03llu", ns < 0 ? "-" : "",
			      show_count(size / NS_PER_US).text, size % NS_PER_US);

	while (shown.text[length - 1] == '0')
		length--;
	shown.text[length - (shown.text[length - 1] == '.')] = '\0';
	return shown;
}

static struct shown show_bound(const struct ot_table_spec *table, uint64_t bucket)
{
	int64_t bound = ot_bucket_from(table, bucket);

	if (bound == OT_VALUE_MIN)
		return (struct shown){ "less" };
	if (bound == OT_VALUE_MAX)
		return (struct shown){ "more" };
	return table->flags & OT_TABLE_TIME ? show_microseconds(bound) : show_count(bound);
}

static void add_bar(struct chart *chart, const struct ot_table_spec *table, uint64_t start,
		    uint64_t end)
{
	*array_push(chart->bars, chart->nr_bars) =
		(struct bar){ .from = show_bound(table, start), .to = show_bound(table, end) };
}

static uint64_t bar_end(const struct ot_table_spec *table, uint64_t bucket, bool fine)
{
	return fine ? bucket + 1 : ot_bar_end(table, bucket);
}

static void add_gap(struct chart *chart, const struct ot_table_spec *table, uint64_t start,
		    uint64_t end, bool fine)
{
	size_t nr_bars = chart->nr_bars;

	for (uint64_t at = start; at < end; at = bar_end(table, at, fine)) {
		if (chart->nr_bars == nr_bars + LONGEST_GAP) {
			chart->nr_bars = nr_bars;
			add_bar(chart, table, start, end);
			return;
		}
		add_bar(chart, table, at, bar_end(table, at, fine));
	}
}

void write_histogram(FILE *out, const struct ot_table_spec *table, const struct report_row *row,
		     bool fine)
{
	struct chart chart = { 0 };
	uint64_t end = 0;

	array_for_each(bucket, row->buckets, row->nr_buckets) {
		if (bucket->index >= end) {
			uint64_t start = fine ? bucket->index : ot_bar_start(table, bucket->index);

			if (chart.nr_bars)
				add_gap(&chart, table, end, start, fine);
			end = bar_end(table, start, fine);
			add_bar(&chart, table, start, end);
		}
		chart.bars[chart.nr_bars - 1].count += bucket->count;
	}
	draw(out, &chart, table->flags & OT_TABLE_TIME ? "microseconds" : "value", "count");
	free(chart.bars);
}

void write_block_frequency(FILE *out, const struct view *view)
{
	struct bar bars[BLOCK_POWERS];
	struct chart chart = { .bars = bars };

	for (unsigned int power = 0; power < BLOCK_POWERS && view->blocks_from[power]; power++)
		bars[chart.nr_bars++] = (struct bar){
			.from = show_count((__int128)1 << power),
			.to = show_count((__int128)2 << power),
			.count = blocks_in_octave(view->blocks_from, power),
		};
	draw(out, &chart, "times read", "blocks");
}
