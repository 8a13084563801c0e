// SPDX-License-Identifier: GPL-2.0
#include "history/interpolation.h"

#include <string.h>
#include <sys/param.h>

#include "history/period.h"
#include "util/alloc.h"

struct interpolated_time {
	const char *probe;
	struct period bounds;
	int64_t total_ms;
};

static void add_span(void *context, const char *probe, struct period span)
{
	struct interpolated_time *time = context;

	if (strcmp(probe, time->probe) != 0)
		return;
	time->bounds.from_ms = MIN(time->bounds.from_ms, span.from_ms);
	time->bounds.to_ms = MAX(time->bounds.to_ms, span.to_ms);
	time->total_ms += span.to_ms - span.from_ms;
}

static void read_spans(struct source *source, struct period period, void *context)
{
	store_read_interpolations(source, period, add_span, context);
}

void interpolation_add_warning(struct inquiry *inquiry, const char *probe)
{
	struct interpolated_time time = { .probe = probe, .bounds.from_ms = INT64_MAX };
	char *bounds_text __free = NULL;

	if (!inquiry->archive.has_interpolations)
		return;
	archive_visit(&inquiry->archive, inquiry->period, read_spans, &time);
	if (!time.total_ms)
		return;
	bounds_text = period_text(time.bounds);
	inquiry_remark(inquiry,
		       "%s was read late for %s of %s: the totals are exact, and are spread "
		       "evenly over that time",
		       probe, show_length(time.total_ms).text, bounds_text);
}
