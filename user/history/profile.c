// SPDX-License-Identifier: GPL-2.0
#include "history/profile.h"

#include <stdlib.h>
#include <sys/param.h>

#include "history/activity.h"
#include "history/process_timeline.h"
#include "util/alloc.h"

#define UNWANTED UINT32_MAX

struct reading {
	struct inquiry *inquiry;
	struct flame *flame; /* in ns, until all is read: the rate may differ between files */
	struct coverage *coverage;
	struct thread_groups groups; /* of processes */
	bool needs_threads, met_strangers;
};

/* What one file holds, by its own ids. Each of these is looked up by a word, its index's hash. */
struct tally {
	struct reading *reading;
	struct process_timeline timeline;
	const struct stored_call *calls;
	size_t nr_calls;
	uint32_t *roots; /* the outermost caller of each */
	struct index group_of_process;
	struct sum {
		uint32_t group, call;
		uint64_t ns;
	} *sums;
	size_t nr_sums;
	struct index sum_index;
};

static bool look_up(const struct index *index, uint64_t word, size_t *position)
{
	size_t cursor = 0;

	return index_next(index, word, &cursor, position);
}

static void index_file(struct tally *tally, struct source *source, struct period period)
{
	tally->calls = store_read_calls(source, &tally->nr_calls);
	tally->roots = xcalloc(tally->nr_calls, sizeof(*tally->roots));
	for (uint32_t id = 1; id < tally->nr_calls; id++)
		tally->roots[id] = tally->roots[tally->calls[id].caller] ?: id;
	if (tally->reading->needs_threads)
		process_timeline_load(&tally->timeline, source, period);
}

/* Below each stack is its thread's name, with the digits folded. */
static uint32_t comm_in(const struct stored_call *root)
{
	return root->kind == FRAME_KEY ? root->name : 0;
}

/* The sampled name is whole, but may be that of another of the process's threads. */
static uint32_t best_comm(struct text_pool *texts, uint32_t sampled, uint32_t below_stack)
{
	char *folded __free = fold_digits(text_pool_get(texts, sampled) ?: "");

	return text_pool_add(texts, folded) == below_stack ? sampled : below_stack;
}

static uint32_t group_of(struct tally *tally, const struct stored_stack *stack,
			 struct period period)
{
	const struct thread_sample *thread =
		process_timeline_find(&tally->timeline, stack->pid, period);
	struct thread_sample process = { .cells[THREAD_PID] = stack->pid };
	/* Thread indexes count down from the top, where there are no pids. */
	uint32_t process_key =
		thread ? UINT32_MAX - (thread - tally->timeline.threads) : stack->pid;
	uint64_t word = (uint64_t)process_key << 32 | tally->roots[stack->call];
	struct reading *reading = tally->reading;
	struct text_pool *texts = &reading->inquiry->archive.texts;
	size_t position;

	if (look_up(&tally->group_of_process, word, &position))
		return position;
	if (thread)
		process = *thread;
	else
		reading->met_strangers = true;
	process.cells[THREAD_COMM] = best_comm(texts, process.cells[THREAD_COMM],
					       comm_in(&tally->calls[tally->roots[stack->call]]));
	position = UNWANTED;
	if (selection_accepts_part(&reading->inquiry->selection, texts, &process, PROCESS_COLUMNS))
		position = groups_add(&reading->groups, &process, 0);
	index_add(&tally->group_of_process, word, position);
	return position;
}

static void take_stacks(void *context, const struct stored_stacks *stacks)
{
	int64_t covered_ms = stacks->period.to_ms - stacks->period.from_ms;
	struct tally *tally = context;
	struct coverage *coverage = tally->reading->coverage;
	struct flame *flame = tally->reading->flame;

	coverage_add(coverage, stacks->period);
	coverage->grain_ms = MAX(coverage->grain_ms, covered_ms);
	flame->elapsed_ns += covered_ms * NS_PER_MS;
	flame->period_ns = MIN(flame->period_ns ?: UINT64_MAX, stacks->sample_ns);
	array_for_each(stack, stacks->stacks, stacks->count) {
		uint32_t group = group_of(tally, stack, stacks->period);
		uint64_t word = (uint64_t)group << 32 | stack->call;
		size_t position;

		if (group == UNWANTED)
			continue;
		if (!look_up(&tally->sum_index, word, &position)) {
			position = tally->nr_sums;
			index_add(&tally->sum_index, word, position);
			*array_push(tally->sums, tally->nr_sums) =
				(struct sum){ group, stack->call, 0 };
		}
		tally->sums[position].ns += stack->samples * stacks->sample_ns;
	}
}

static void add_sums(const struct tally *tally)
{
	const struct reading *reading = tally->reading;
	const struct thread_groups *groups = &reading->groups;
	const struct stored_call *calls = tally->calls;
	uint32_t frames[THREAD_COLUMNS + DEEPEST_STORED_STACK], *end = frames + ARRAY_SIZE(frames);
	/* Each is a frame plus 1, once it is known. */
	uint32_t *frame_of __free = xcalloc(tally->nr_calls, sizeof(*frame_of));

	array_for_each(sum, tally->sums, tally->nr_sums) {
		uint32_t root = tally->roots[sum->call],
			 left_out = comm_in(&calls[root]) ? root : 0;
		uint32_t *first = end;

		for (uint32_t id = sum->call; id != left_out; id = calls[id].caller) {
			if (!frame_of[id])
				frame_of[id] = 1 + flame_frame(reading->flame,
							       inquiry_text(reading->inquiry,
									    calls[id].name),
							       calls[id].kind);
			*--first = frame_of[id] - 1;
		}
		for (size_t i = groups->by.count; i--;)
			*--first = activity_key_frame(reading->flame, groups,
						      groups_row(groups, sum->group), i);
		flame_add(reading->flame, first, end - first, (struct weight){ .total = sum->ns });
	}
}

static void read_file(struct source *source, struct period period, void *context)
{
	struct tally tally = { .reading = context };

	index_file(&tally, source, period);
	store_read_stacks(source, period, take_stacks, &tally);
	add_sums(&tally);
	free(tally.roots);
	free(tally.sums);
	process_timeline_free(&tally.timeline);
	index_free(&tally.group_of_process);
	index_free(&tally.sum_index);
}

void history_profile(struct inquiry *inquiry, struct period period, const struct column_list *by,
		     struct flame *flame, struct coverage *coverage)
{
	struct reading reading = { inquiry, flame, coverage,
				   .groups = { .texts = &inquiry->archive.texts, .by = *by } };

	reading.needs_threads =
		inquiry_columns(inquiry) || column_list_mask(by) != COLUMN_BIT(THREAD_COMM);
	archive_visit(&inquiry->archive, period, read_file, &reading);
	groups_free(&reading.groups);
	flame->title = "On CPU";
	flame->start_ns = period.from_ms * NS_PER_MS;
	flame->total = 0;
	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		stack->weight.total =
			(stack->weight.total + flame->period_ns / 2) / flame->period_ns;
		flame->total += stack->weight.total;
	}
	if (reading.met_strangers && reading.needs_threads)
		inquiry_remark(inquiry,
			       "some stacks are of processes that no thread sample caught, "
			       "so they have a pid and a folded comm but no other column");
}
