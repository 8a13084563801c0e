// SPDX-License-Identifier: GPL-2.0
#include "history/coverage.h"

#include <stdlib.h>
#include <sys/param.h>

#include "history/period.h"
#include "util/alloc.h"
#include "util/units.h"

#define SHORTEST_GAP_MS 1000
#define GAPS_TO_NAME 3

void coverage_add(struct coverage *coverage, struct period span)
{
	struct period *last = coverage->count ? &coverage->spans[coverage->count - 1] : NULL;

	if (span.from_ms >= span.to_ms)
		return;
	if (last && last->to_ms == span.from_ms)
		last->to_ms = span.to_ms;
	else
		*array_push(coverage->spans, coverage->count) = span;
}

static int by_start(const void *left, const void *right)
{
	const struct period *a = left, *b = right;

	return (a->from_ms > b->from_ms) - (a->from_ms < b->from_ms);
}

static void add_gap(struct gaps *gaps, struct period gap, int64_t shortest_ms)
{
	if (gap.to_ms - gap.from_ms < shortest_ms)
		return;
	*array_push(gaps->items, gaps->count) = gap;
	gaps->missing_ms += gap.to_ms - gap.from_ms;
}

struct gaps coverage_gaps(struct coverage *coverage, struct period period)
{
	int64_t at_end_ms = 2 * MAX(coverage->grain_ms, SHORTEST_GAP_MS), reached = period.from_ms;
	struct gaps gaps = { 0 };

	if (coverage->count)
		qsort(coverage->spans, coverage->count, sizeof(*coverage->spans), by_start);
	array_for_each(span, coverage->spans, coverage->count) {
		int64_t from_ms = MAX(span->from_ms, period.from_ms);
		int64_t to_ms = MIN(span->to_ms, period.to_ms);

		if (from_ms >= to_ms)
			continue;
		add_gap(&gaps, (struct period){ reached, from_ms },
			reached == period.from_ms ? at_end_ms : SHORTEST_GAP_MS);
		if (MIN(reached, to_ms) - from_ms >= SHORTEST_GAP_MS)
			gaps.twice_ms += MIN(reached, to_ms) - from_ms;
		reached = MAX(reached, to_ms);
	}
	add_gap(&gaps, (struct period){ reached, period.to_ms },
		reached == period.from_ms ? 1 : at_end_ms);
	return gaps;
}

void coverage_remark(struct coverage *coverage, struct inquiry *inquiry, const char *what)
{
	struct gaps gaps __gaps = coverage_gaps(coverage, inquiry->period);

	array_for_each(gap, gaps.items, MIN(gaps.count, GAPS_TO_NAME)) {
		char *when __free = period_text(*gap);

		inquiry_remark(inquiry, "gap: no %s from %s", what, when);
	}
	if (gaps.count > GAPS_TO_NAME)
		inquiry_remark(inquiry, "%s gaps in all have no %s, for %s",
			       show_count(gaps.count).text, what,
			       show_length(gaps.missing_ms).text);
}

void coverage_free(struct coverage *coverage)
{
	free(coverage->spans);
}

void gaps_free(struct gaps *gaps)
{
	free(gaps->items);
}
