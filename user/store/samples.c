// SPDX-License-Identifier: GPL-2.0
/* Thread samples and stacks, each packed into one row for a moment. */
#include <stdlib.h>
#include <string.h>

#include "store/list.h"
#include "store/recording.h"
#include "util/prefix.h"

#define COVERAGE_SLACK_MS 500

static int64_t cell_of(struct recording *recording, const struct store_tick *tick,
		       const struct thread_sample *sample, enum thread_column column)
{
	if (thread_columns[column].is_number)
		return sample->cells[column];
	return recording_text(recording, text_pool_get(tick->texts, sample->cells[column]));
}

static void pack_sample(struct recording *recording, const struct store_tick *tick,
			const struct thread_sample *sample, struct list *list)
{
	static const enum thread_column who[] = { THREAD_PID,	  THREAD_TID,	   THREAD_SID,
						  THREAD_SERIAL,  THREAD_USER,	   THREAD_COMM,
						  THREAD_CMDLINE, THREAD_INSTANCE, THREAD_DB_USER };
	static const enum thread_column what[] = { THREAD_STATE, THREAD_SYSCALL, THREAD_FILE,
						   THREAD_WCHAN, THREAD_KSTACK,	 THREAD_WAIT,
						   THREAD_EVENT };
	int64_t ids[MAX_ROW_IDS], thread, activity;

	for (size_t i = 0; i < ARRAY_SIZE(who); i++)
		ids[i] = cell_of(recording, tick, sample, who[i]);
	thread = recording_row(recording, DICTIONARY_THREADS,
			       "INSERT INTO threads VALUES"
			       " (?, ifnull(?, 0), ifnull(?, 0), ?, ?, ?, ?, ?, ?, ?)",
			       ids, ARRAY_SIZE(who));
	for (size_t i = 0; i < ARRAY_SIZE(what); i++)
		ids[i] = cell_of(recording, tick, sample, what[i]);
	activity = recording_row(recording, DICTIONARY_ACTIVITIES,
				 "INSERT INTO activities VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ids,
				 ARRAY_SIZE(what));
	list_add_triple(list, thread, activity, cell_of(recording, tick, sample, THREAD_SQL));
}

static void cover(struct recording *recording, const struct store_tick *tick, int64_t from_ms,
		  int64_t to_ms)
{
	struct coverage *span = &recording->coverage;
	bool from_module = !strcmp(tick->sampler, "module");
	char *hidden __free = tick->hidden ? column_mask_names(tick->hidden) : NULL;

	if (from_ms > span->to_ms + COVERAGE_SLACK_MS)
		span->from_ms = from_ms;
	else if (from_module != span->from_module || tick->hidden != span->hidden)
		span->from_ms = span->to_ms;
	*span = (struct coverage){ span->from_ms, to_ms, from_module, tick->hidden };
	recording_run(recording, "REPLACE INTO coverage VALUES (?, ?, ?, ?)",
		      integer(span->from_ms), integer(to_ms), string(tick->sampler),
		      string(hidden));
}

void recording_add_tick(struct recording *recording, const struct store_tick *tick)
{
	const struct thread_snapshot *snapshot = &tick->snapshot;
	int64_t time_ms = ms_of(snapshot->time_ns), weight_ms = nearest_ms(snapshot->weight_ns);
	int64_t end_ms = ms_of(snapshot->time_ns + tick->remaining_ns);
	struct list list __list = { 0 };

	recording->last_tick_ms = time_ms;
	array_for_each(sample, snapshot->samples, snapshot->count)
		pack_sample(recording, tick, sample, &list);
	recording_run(recording, "INSERT INTO ticks VALUES (?, ?, ?, ?)", integer(time_ms),
		      integer(weight_ms), integer((int64_t)snapshot->threads_seen),
		      string(list_end(&list)));
	cover(recording, tick, end_ms - weight_ms, end_ms);
}

static void pack_stack(struct recording *recording, const struct flame *flame,
		       const struct flame_stack *stack, uint64_t count, struct list *list)
{
	const struct frame *outermost = &flame->frames[stack->frames[0]];
	bool has_pid = stack->depth > 1 && outermost->kind == FRAME_KEY &&
		       starts_with(outermost->name, STORE_PID_FRAME);
	int64_t call = 0;

	for (size_t i = has_pid; i < stack->depth; i++) {
		const struct frame *frame = &flame->frames[stack->frames[i]];
		int64_t name = recording_text(recording, frame->name);
		int64_t row[] = { call, name,
				  recording_text(recording, frame_kind_names[frame->kind]) };

		call = recording_row(recording, DICTIONARY_CALLS,
				     "INSERT INTO calls VALUES (?, ?, ?, ?)", row, ARRAY_SIZE(row));
	}
	list_add_triple(list, call,
			has_pid ? strtoul(outermost->name + strlen(STORE_PID_FRAME), NULL, 10) : 0,
			count);
}

void recording_add_stacks(struct recording *recording, const struct flame *flame,
			  const struct split *split)
{
	struct list list __list = { 0 };

	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		uint64_t count = split_get_share(split, stack->weight.total, stack - flame->stacks);

		if (count)
			pack_stack(recording, flame, stack, count, &list);
	}
	recording_run(recording, "INSERT INTO stack_periods VALUES (NULL, ?, ?, ?, ?)",
		      integer(split->part.to_ms), integer(split->part.to_ms - split->part.from_ms),
		      integer((int64_t)flame->period_ns), string(list_end(&list)));
}
