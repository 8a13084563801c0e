// SPDX-License-Identifier: GPL-2.0
#include "report/view.h"

#include <stdlib.h>

#include "report/remarks.h"
#include "util/alloc.h"
#include "util/units.h"

static int compare_rank(const void *left, const void *right, void *by_sum)
{
	const struct report_row *a = *(const struct report_row *const *)left;
	const struct report_row *b = *(const struct report_row *const *)right;

	if (*(const bool *)by_sum && a->sum != b->sum)
		return a->sum > b->sum ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	for (int i = 0; i < OT_MAX_COLUMNS; i++)
		if (a->key[i] != b->key[i])
			return a->key[i] < b->key[i] ? -1 : 1;
	return 0;
}

static void include(struct view *view, const struct report_row *row)
{
	view->rows[view->nr_rows++] = row;
	view->count += row->count;
	if (view->spec->kind == OT_TABLE_BLOCKS)
		array_for_each(bucket, row->buckets, row->nr_buckets)
			view->blocks_from[bucket->index] += bucket->count;
}

struct view view_of(const struct report *report, const struct report_probe *probe,
		    unsigned int table, const struct report_options *options)
{
	const struct ot_table_spec *spec = &probe->info.spec.table[table];
	struct view view = { .report = report, .probe = probe, .table = table, .spec = spec };
	bool by_sum = spec->kind == OT_TABLE_SUM || spec->flags & OT_TABLE_TIME;

	view.rows = xcalloc(probe->table[table].nr_rows, sizeof(const struct report_row *));
	array_for_each(row, probe->table[table].rows, probe->table[table].nr_rows) {
		if (options->idle || !row_is_hidden(probe, spec, row)) {
			include(&view, row);
		} else {
			view.nr_hidden++;
			view.hidden_count += row->count;
		}
	}
	qsort_r(view.rows, view.nr_rows, sizeof(const struct report_row *), compare_rank, &by_sum);
	if (options->top && view.nr_rows > options->top) {
		view.nr_omitted = view.nr_rows - options->top;
		view.nr_rows = options->top;
	}
	return view;
}

void view_free(struct view *view)
{
	free(view->rows);
}

void view_remark(FILE *out, const struct view *view)
{
	const struct ot_probe_info *probe = &view->probe->info;

	if (view->spec->note[0] && (view->nr_rows || view->nr_hidden))
		remark(out, probe, "%s", view->spec->note);
	if (view->spec->own_ns && view->nr_rows)
		remark(out, probe, "about %s ns of each latency is the probe's own",
		       show_count(view->spec->own_ns).text);
	if (view->nr_hidden)
		remark(out, probe, "left out: %s idle row%s with %s event%s (--idle shows them)",
		       show_count(view->nr_hidden).text, plural(view->nr_hidden),
		       show_count(view->hidden_count).text, plural(view->hidden_count));
	if (view->nr_omitted)
		remark(out, probe, "left out: %s row%s below the top %s (--top all shows them)",
		       show_count(view->nr_omitted).text, plural(view->nr_omitted),
		       show_count(view->nr_rows).text);
}

uint64_t blocks_in_octave(const uint64_t blocks_from[BLOCK_POWERS], unsigned int power)
{
	uint64_t above = power + 1 < BLOCK_POWERS ? blocks_from[power + 1] : 0;

	/* A running probe's counters are not read at one instant. */
	return blocks_from[power] > above ? blocks_from[power] - above : 0;
}
