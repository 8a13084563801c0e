// SPDX-License-Identifier: GPL-2.0
#include "history/activity.h"

#include <string.h>
#include <sys/param.h>

#include "history/period.h"
#include "util/alloc.h"

#define MOST_GROUPS 8000000 /* about 0.5 GiB */

struct reading {
	const struct thread_selection *selection;
	snapshot_taker *take;
	void *context;
	struct period period;
	struct coverage *coverage;
};

static void take_coverage(void *context, const struct stored_coverage *stored)
{
	const struct reading *reading = context;

	coverage_add(reading->coverage,
		     (struct period){ MAX(stored->period.from_ms, reading->period.from_ms),
				      MIN(stored->period.to_ms, reading->period.to_ms) });
	reading->coverage->hidden |= stored->hidden;
}

/* In this order, a file whose samples are damaged is a gap. */
static void read_file(struct source *source, struct period period, void *context)
{
	struct reading *reading = context;

	if (reading->take)
		store_read_ticks(source, period, reading->selection, reading->take,
				 reading->context);
	store_read_coverage(source, period, take_coverage, reading);
}

void activity_read(struct inquiry *inquiry, struct period period, snapshot_taker *take,
		   void *context, struct coverage *coverage)
{
	struct reading reading = { &inquiry->selection, take, context, period, coverage };

	archive_visit(&inquiry->archive, period, read_file, &reading);
}

void activity_group(void *groups, const struct thread_snapshot *snapshot)
{
	if (((const struct thread_groups *)groups)->count <= MOST_GROUPS)
		groups_add_snapshot(groups, snapshot);
}

int activity_check_groups(const struct thread_groups *groups)
{
	if (groups->count <= MOST_GROUPS)
		return 0;
	return fail("there are over %s groups; ask for fewer columns, fewer threads or less time",
		    show_count(MOST_GROUPS).text);
}

void activity_remark(struct inquiry *inquiry, struct coverage *coverage, uint32_t columns)
{
	struct gaps gaps __gaps = coverage_gaps(coverage, inquiry->period);
	uint32_t hidden = coverage->hidden & (columns | selection_columns(&inquiry->selection));
	char *names __free = column_mask_names(hidden);
	struct thread_selection busy = { 0 };

	if (gaps.twice_ms)
		inquiry_remark(inquiry,
			       "%s were recorded twice, as when the clock is set back; both count",
			       show_length(gaps.twice_ms).text);
	if (hidden)
		inquiry_remark(inquiry, "the recorder had no right to see the %s of some threads",
			       names);
	selection_add_states(&busy, "active,R,D");
	if (inquiry->selection.states & ~busy.states)
		inquiry_remark(inquiry,
			       "recordings hold only active threads, and none that was idle");
}

uint32_t activity_key_frame(struct flame *flame, const struct thread_groups *groups,
			    const struct thread_group *row, size_t position)
{
	const struct thread_column_info *column = &thread_columns[groups->by.items[position]];
	struct shown room;
	const char *cell = groups_cell(groups, row, position, &room);
	char *name __free = NULL;

	if (!cell)
		name = xasprintf("[no %s]", column->name);
	else if (column->is_number)
		name = xasprintf("%s=%s", column->name, cell);
	return flame_frame(flame, name ?: cell, FRAME_KEY);
}

static void add_stack(const struct thread_groups *groups, const struct thread_group *row,
		      struct flame *flame)
{
	uint32_t *frames __free = NULL;
	size_t depth = 0;

	for (size_t i = 0; i < groups->by.count; i++) {
		char *stack __free = NULL, *rest;

		if (groups->by.items[i] != THREAD_KSTACK) {
			*array_push(frames, depth) = activity_key_frame(flame, groups, row, i);
			continue;
		}
		stack = xstrdup(text_pool_get(groups->texts, row->key[i]) ?: "");
		for (char *name = strtok_r(stack, ";", &rest); name;
		     name = strtok_r(NULL, ";", &rest))
			*array_push(frames, depth) = flame_frame(flame, name, FRAME_KERNEL);
	}
	if (!depth)
		*array_push(frames, depth) = flame_frame(flame, "[no stack]", FRAME_KEY);
	flame_add(flame, frames, depth, (struct weight){ .total = row->weight_ns });
}

void activity_to_flame(const struct thread_groups *groups, struct flame *flame)
{
	flame->unit = FLAME_NS;
	flame->title = "Active threads";
	flame->elapsed_ns = groups->sampled_ns;
	groups_for_each(row, groups, groups->count)
		add_stack(groups, row, flame);
}
