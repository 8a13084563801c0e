// SPDX-License-Identifier: GPL-2.0
/* Reading on-CPU stacks. */
#include <stdlib.h>
#include <string.h>

#include "store/source.h"
#include "util/units.h"

#define LONGEST_SAMPLE_NS (60 * NS_PER_SECOND)

static enum frame_kind frame_kind_at(struct rows *rows, int column)
{
	const char *name = text_pool_get(rows->source->pool, row_text(rows, column)) ?: "";

	for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++)
		if (!strcmp(name, frame_kind_names[kind]))
			return kind;
	rows_refuse(rows, column);
	return FRAME_USER;
}

static void load_calls(struct source *source)
{
	struct rows rows __rows = { 0 };

	source_load_texts(source);
	rows = rows_by_id(source, "caller, name, kind", "calls");
	array_push(source->calls.items, source->calls.count)->depth = 0;
	while (rows_next_id(&rows, source->calls.count)) {
		struct stored_call call = {
			.caller = row_integer(&rows, 0, 0, (int64_t)source->calls.count - 1),
			.name = row_text(&rows, 1),
			.kind = frame_kind_at(&rows, 2),
		};

		call.depth = source->calls.items[call.caller].depth + 1;
		if (call.depth > DEEPEST_STORED_STACK)
			rows_refuse(&rows, 0);
		*array_push(source->calls.items, source->calls.count) = call;
	}
}

const struct stored_call *store_read_calls(struct source *source, size_t *count)
{
	if (!source->calls.count)
		load_calls(source);
	*count = source->calls.count;
	return source->calls.items;
}

static bool unpack(const char *at, size_t nr_calls, struct stored_stacks *stacks)
{
	while (!list_is_over(at)) {
		uint64_t triple[3];

		at = list_triple(at, triple);
		if (!at || triple[0] - 1 >= nr_calls - 1 || (triple[1] | triple[2]) > UINT32_MAX)
			return false;
		*array_push(stacks->stacks, stacks->count) =
			(struct stored_stack){ triple[0], triple[1], triple[2] };
	}
	return true;
}

void store_read_stacks(struct source *source, struct period period,
		       void (*take)(void *context, const struct stored_stacks *stacks),
		       void *context)
{
	struct rows rows __rows = { 0 };
	size_t nr_calls;

	store_read_calls(source, &nr_calls);
	rows = rows_within(
		source, source_with_strays(source, period),
		"time_ms, covered_ms, sample_ns, samples", "stack_periods",
		"WHERE time_ms - covered_ms / 2 > ?1 AND time_ms - covered_ms / 2 <= ?2");
	while (rows_next(&rows)) {
		int64_t end_ms = row_integer(&rows, 0, 0, LATEST_MS);
		struct stored_stacks stacks = {
			.period = { end_ms - row_integer(&rows, 1, 0, LONGEST_ROW_MS), end_ms },
			.sample_ns = row_integer(&rows, 2, 1, LONGEST_SAMPLE_NS),
		};

		if (!unpack(row_list(&rows, 3), nr_calls, &stacks))
			rows_refuse(&rows, 3);
		if (!source->failure)
			take(context, &stacks);
		free(stacks.stacks);
	}
}
