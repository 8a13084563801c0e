// SPDX-License-Identifier: GPL-2.0
#include "history/process_timeline.h"

#include <stdlib.h>

#include "store/read_thread_times.h"
#include "util/alloc.h"

/* How far outside the requested period thread samples are read. */
#define MARGIN_MS (10 * 60 * 1000L)

struct thread_time {
	uint32_t pid, thread_index;
	int64_t time_ms;
};

/* The pid is its own hash, so there is nothing more to compare. */
static bool find_last_thread(const struct process_timeline *timeline, uint32_t pid, size_t *index)
{
	size_t cursor = 0;

	return index_next(&timeline->last_thread_by_pid, pid, &cursor, index);
}

static bool is_same_process(const struct thread_sample *a, const struct thread_sample *b)
{
	return a->cells[THREAD_USER] == b->cells[THREAD_USER] &&
	       a->cells[THREAD_CMDLINE] == b->cells[THREAD_CMDLINE] &&
	       a->cells[THREAD_INSTANCE] == b->cells[THREAD_INSTANCE];
}

static void add_thread_time(void *context, int64_t time_ms, size_t thread_index)
{
	struct process_timeline *timeline = context;
	uint32_t pid = timeline->threads[thread_index].cells[THREAD_PID];
	size_t last_index;

	if (find_last_thread(timeline, pid, &last_index) && timeline->is_ambiguous[last_index])
		*array_push(timeline->times, timeline->time_count) =
			(struct thread_time){ pid, thread_index, time_ms };
}

static int compare_thread_times(const void *left, const void *right)
{
	const struct thread_time *a = left, *b = right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

void process_timeline_load(struct process_timeline *timeline, struct source *source,
			   struct period period)
{
	bool has_ambiguous_pid = false;
	size_t thread_count, last_index;

	timeline->threads = store_read_threads(source, &thread_count);
	timeline->is_ambiguous = xcalloc(thread_count, sizeof(bool));
	for (size_t i = thread_count; i--;) {
		const struct thread_sample *thread = &timeline->threads[i];

		if (!find_last_thread(timeline, thread->cells[THREAD_PID], &last_index))
			index_add(&timeline->last_thread_by_pid, thread->cells[THREAD_PID], i);
		else if (!is_same_process(thread, &timeline->threads[last_index]))
			has_ambiguous_pid = timeline->is_ambiguous[last_index] = true;
	}
	if (has_ambiguous_pid)
		store_read_thread_times(
			source,
			(struct period){ period.from_ms - MARGIN_MS, period.to_ms + MARGIN_MS },
			add_thread_time, timeline);
	if (timeline->time_count)
		qsort(timeline->times, timeline->time_count, sizeof(*timeline->times),
		      compare_thread_times);
}

void process_timeline_free(struct process_timeline *timeline)
{
	index_free(&timeline->last_thread_by_pid);
	free(timeline->is_ambiguous);
	free(timeline->times);
}

const struct thread_sample *process_timeline_find(const struct process_timeline *timeline,
						  uint32_t pid, struct period period)
{
	const struct thread_time key = {
		.pid = pid, .time_ms = period.from_ms + (period.to_ms - period.from_ms) / 2
	};
	const struct thread_time *times = timeline->times, *nearest = NULL;
	size_t low = 0, last_index;

	if (!find_last_thread(timeline, pid, &last_index))
		return NULL;
	if (!timeline->is_ambiguous[last_index])
		return &timeline->threads[last_index];
	for (size_t high = timeline->time_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_thread_times(&times[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < timeline->time_count && times[low].pid == pid)
		nearest = &times[low];
	if (low && times[low - 1].pid == pid &&
	    (!nearest || key.time_ms - times[low - 1].time_ms < nearest->time_ms - key.time_ms))
		nearest = &times[low - 1];
	return nearest ? &timeline->threads[nearest->thread_index] : NULL;
}
