// SPDX-License-Identifier: GPL-2.0
#include "stacks/copies.h"

#include <stdlib.h>
#include <string.h>

#include "client/ring.h"
#include "oratrace/buckets.h"
#include "report/merge.h"
#include "stacks/plan.h"
#include "symbols/unwind.h"
#include "util/alloc.h"

#define AGREEMENTS_FOR_TRUST 16
#define COST_OF_DISAGREEMENT 256

/* It keeps these stacks' ids apart from those of the module, whose rows would else come twice. */
#define TEXT_UNWOUND 0x8000

struct route {
	uint64_t id;
	int agreements;
};

void copies_free(struct copies *copies)
{
	report_free(&copies->totals);
	array_for_each(index, copies->row_index, ARRAY_SIZE(copies->row_index))
		index_free(index);
	free(copies->routes);
	index_free(&copies->route_index);
	*copies = (struct copies){ 0 };
}

/* How many frames of the frame pointers' chain lie in the copy. */
static size_t frames_within(const struct unwind_sample *sample)
{
	uint64_t frame = sample->registers[UNWIND_BP], floor = sample->registers[UNWIND_SP], caller;
	size_t count = 0;

	for (; frame >= floor && unwind_read_word(sample, frame + sizeof(frame), &caller);
	     count++) {
		floor = frame + 2 * sizeof(frame);
		if (!unwind_read_word(sample, frame, &frame))
			break;
	}
	return count;
}

/* Where the copy ends on the chain of frame pointers, the rest of that chain goes on from it. */
static void extend(struct trail *trail, const struct report_text *chain, size_t within)
{
	const struct ot_user_stack *stack = (const struct ot_user_stack *)chain->bytes;
	size_t callers = (chain->length - sizeof(*stack)) / sizeof(stack->caller[0]);

	if (!within || within >= callers ||
	    trail->address[trail->depth - 1] != stack->caller[within - 1] - 1)
		return;
	for (; within < callers && trail->depth < OT_MAX_CALLERS; within++)
		trail->address[trail->depth++] = stack->caller[within] - 1;
	trail->is_cut = within < callers || chain->flags & (OT_TEXT_CUT | OT_TEXT_UNREADABLE);
}

static void unwind_copy(struct space *space, const struct report_text *chain,
			const struct ot_event_text *text, struct trail *trail)
{
	const struct ot_stack_copy *copy = (const void *)event_text_bytes(text);
	uint64_t ip = ((const struct ot_user_stack *)chain->bytes)->ip;
	struct unwind_sample sample = {
		.registers[UNWIND_IP] = ip,
		.stack = copy->word,
		.size = text->length - sizeof(*copy),
		.initial_sp = copy->initial_sp,
		.interrupted_sp = copy->interrupted_sp,
		.interrupted_offset = copy->interrupted_offset,
	};

	memcpy(sample.registers, copy->registers, sizeof(copy->registers));
	trail->space = space;
	trail->address[0] = ip;
	trail->depth = unwind(space, &sample, trail->address, OT_MAX_CALLERS, &trail->is_cut) ?: 1;
	if (trail->is_cut)
		extend(trail, chain, frames_within(&sample));
}

static struct route *route_of(struct copies *copies, uint64_t id)
{
	size_t cursor = 0, at;

	while (index_next(&copies->route_index, id, &cursor, &at))
		if (copies->routes[at].id == id)
			return &copies->routes[at];
	index_add(&copies->route_index, id, copies->nr_routes);
	array_push(copies->routes, copies->nr_routes)->id = id;
	return &copies->routes[copies->nr_routes - 1];
}

/* If the label cannot be stored, the copies just keep coming. */
static void judge_route(struct route *route, struct probe_spaces *spaces,
			const struct report_text *chain, struct trail *unwound)
{
	struct trail followed;

	trail_read(spaces, chain, &followed);
	trail_end_at_main(&followed);
	trail_end_at_main(unwound);
	if (followed.is_cut || unwound->is_cut || followed.depth != unwound->depth ||
	    memcmp(followed.address, unwound->address, followed.depth * sizeof(uint64_t)) != 0)
		route->agreements = -COST_OF_DISAGREEMENT;
	else if (++route->agreements == AGREEMENTS_FOR_TRUST)
		client_add_label(spaces->client, spaces->probe, route->id, "trusted",
				 strlen("trusted"), 0);
}

static uint64_t keep_trail(struct report_probe *totals, uint64_t space, const struct trail *trail)
{
	uint64_t words[MAX_TRAIL];
	struct ot_user_stack *stack = (struct ot_user_stack *)words;
	struct report_text text = {
		.flags = OT_TEXT_USER_STACK | TEXT_UNWOUND | (trail->is_cut ? OT_TEXT_CUT : 0),
		.length = sizeof(*stack) + (trail->depth - 1) * sizeof(stack->caller[0]),
		.bytes = (char *)words,
	};
	const struct report_text *kept;

	*stack = (struct ot_user_stack){ .space = space, .ip = trail->address[0] };
	for (size_t i = 1; i < trail->depth; i++)
		stack->caller[i - 1] = trail->address[i] + 1;
	text.id = ot_text_id(text.bytes, text.length, text.flags);
	for (; (kept = report_find_text(totals, text.id, false)); text.id += 2)
		if (kept->length == text.length && !memcmp(kept->bytes, words, text.length))
			return text.id;
	report_set_text(totals, &text);
	return text.id;
}

static void record(struct copies *copies, unsigned int table, const struct ot_event *event,
		   uint64_t stack, int64_t value)
{
	struct report_probe *totals = copies->totals.probes;
	const struct ot_table_spec *spec = &totals->info.spec.table[table];
	struct ot_bucket bucket = { ot_bucket_of(spec, value), 1 };
	struct report_row row = { .count = 1,
				  .sum = value,
				  .min = value,
				  .max = value,
				  .nr_buckets = table_has_histogram(spec),
				  .buckets = &bucket };
	size_t keys = event->nr_values - EVENT_TIMES;

	memcpy(row.key, event_values(event) + EVENT_TIMES, keys * sizeof(row.key[0]));
	row.key[keys] = stack;
	table_merge_row(&totals->table[table], &copies->row_index[table], &row);
}

void copies_add(struct copies *copies, struct probe_spaces *spaces,
		const struct ot_probe_info *probe, const struct ot_event *event)
{
	const struct ot_event_text *first = event_text(event, 0), *second = event_text(event, 1);
	const struct report_text chain = { .flags = first->flags,
					   .length = first->length,
					   .bytes = (char *)event_text_bytes(first) };
	uint64_t route = ((const struct ot_stack_copy *)event_text_bytes(second))->route;
	uint64_t space = ((const struct ot_user_stack *)chain.bytes)->space, stack;
	struct trail trail;

	if (!copies->totals.nr_probes)
		report_add_probe(&copies->totals, probe);
	unwind_copy(probe_space(spaces, space), &chain, second, &trail);
	stack = keep_trail(copies->totals.probes, space, &trail);
	if (route && !spaces->is_unattended)
		judge_route(route_of(copies, route), spaces, &chain, &trail);
	if (probe->spec.table[event->kind].kind == OT_TABLE_COUNT)
		record(copies, event->kind, event, stack, 0);
	for (unsigned int i = 0; i < EVENT_TIMES; i++)
		if (event_values(event)[i])
			record(copies, event->kind + i, event, stack, event_values(event)[i]);
}

void copies_append(const struct copies *copies, struct report_probe *probe)
{
	array_for_each(totals, copies->totals.probes, copies->totals.nr_probes) {
		array_for_each(text, totals->texts, totals->nr_texts)
			report_set_text(probe, text);
		for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++) {
			struct index fresh __index = { 0 };

			array_for_each(row, totals->table[i].rows, totals->table[i].nr_rows)
				table_merge_row(&probe->table[i], &fresh, row);
		}
	}
}
