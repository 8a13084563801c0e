// SPDX-License-Identifier: GPL-2.0
#include "history/notices.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/units.h"

struct reading {
	struct inquiry *inquiry;
	bool selected_only;
	struct notice_list list;
};

static const char *kept(struct inquiry *inquiry, const char *text)
{
	return text ? inquiry_text(inquiry, text_pool_add(&inquiry->archive.texts, text)) : NULL;
}

/* The recorder's own may have a line for each remedy. */
static const char *kept_as_one_line(struct inquiry *inquiry, const char *text)
{
	char *line __free = xcalloc(2 * strlen(text) + 1, 1), *end = line;

	for (; *text; text++)
		end = *text == '\n' ? stpcpy(end, "; ") : mempcpy(end, text, 1);
	return kept(inquiry, line);
}

static bool is_selected(const struct inquiry *inquiry, const struct store_notice *notice)
{
	return inquiry_wants_probe(inquiry, notice->probe ?: "") &&
	       selection_accepts_value(&inquiry->selection, THREAD_PID,
				       show_integer(notice->pid).text);
}

static void take_notice(void *context, const struct store_notice *notice)
{
	struct reading *reading = context;
	struct store_notice *copy;

	if (reading->selected_only && !is_selected(reading->inquiry, notice))
		return;
	copy = array_push(reading->list.items, reading->list.count);
	*copy = *notice;
	copy->kind = kept(reading->inquiry, notice->kind);
	copy->message = kept_as_one_line(reading->inquiry, notice->message);
	copy->probe = kept(reading->inquiry, notice->probe);
}

static void read_file(struct source *source, struct period period, void *context)
{
	store_read_notices(source, period, take_notice, context);
}

static int by_time(const void *left, const void *right)
{
	const struct store_notice *a = left, *b = right;

	return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

struct notice_list history_notices(struct inquiry *inquiry, bool selected_only)
{
	struct reading reading = { .inquiry = inquiry, .selected_only = selected_only };

	archive_visit(&inquiry->archive, inquiry->period, read_file, &reading);
	if (reading.list.count)
		qsort(reading.list.items, reading.list.count, sizeof(*reading.list.items), by_time);
	return reading.list;
}

static int by_importance(const void *left, const void *right)
{
	uint64_t a = ((const struct store_notice *)left)->latency_ns ?: UINT64_MAX;
	uint64_t b = ((const struct store_notice *)right)->latency_ns ?: UINT64_MAX;

	return (a < b) - (a > b) ?: by_time(left, right);
}

void notice_list_trim(struct notice_list *list, size_t most)
{
	if (list->count <= most)
		return;
	qsort(list->items, list->count, sizeof(*list->items), by_importance);
	list->count = most;
	qsort(list->items, list->count, sizeof(*list->items), by_time);
}

void notice_list_free(struct notice_list *list)
{
	free(list->items);
}
