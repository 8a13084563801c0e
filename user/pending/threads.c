// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "pending/pending.h"
#include "threads/sampler.h"
#include "util/alloc.h"

/* A lock wait wakes every few seconds, so its age is more than the thread's time asleep. */
struct observed_wait {
	uint32_t tid, fingerprint;
	uint64_t since_ns; /* monotonic; the wait was open then already */
};

struct wait_list {
	struct observed_wait *waits;
	size_t count;
	struct index by_tid;
};

struct blocked_threads {
	const struct blocked_keys *keys;
	struct client *client;
	struct thread_selection selection;
	struct sampler *sampler;
	struct wait_list observed; /* in the last snapshot */
	uint64_t polled_ns;
};

static const struct blocked_keys {
	enum thread_column columns[PENDING_KEYS]; /* a thread counts only if it has the first */
	const char *states;
} keys_by_kind[] = {
	[BLOCKED_IN_WAIT] = { { THREAD_INSTANCE, THREAD_EVENT }, "active" },
	[BLOCKED_IN_FILE_CALL] = { { THREAD_FILE, THREAD_SYSCALL }, "D" },
};

static void free_wait_list(struct wait_list *list)
{
	free(list->waits);
	index_free(&list->by_tid);
}

static const struct observed_wait *find_wait(const struct wait_list *list,
					     const struct thread_sample *sample)
{
	size_t cursor = 0, position;

	if (!index_next(&list->by_tid, sample->cells[THREAD_TID], &cursor, &position) ||
	    list->waits[position].fingerprint != sample->wait_fingerprint)
		return NULL;
	return &list->waits[position];
}

/* Most waits are short, so the module is asked only about one that a second snapshot shows. */
static uint64_t get_age_ns(struct blocked_threads *threads, const struct thread_sample *sample,
			   bool is_reported, uint64_t now)
{
	const struct observed_wait *earlier =
		sample->wait_fingerprint ? find_wait(&threads->observed, sample) : NULL;
	uint64_t age_ns = earlier ? now - earlier->since_ns : 0;

	if (is_reported || (earlier && age_ns < 3 * PENDING_POLL_NS))
		age_ns = MAX(age_ns,
			     client_get_sleep_ns(threads->client, sample->cells[THREAD_TID]));
	return age_ns;
}

/* With @table NULL it only updates the observed waits. */
static int take_snapshot(struct blocked_threads *threads, struct pending_table *table)
{
	const enum thread_column *columns = threads->keys->columns;
	struct text_pool texts __text_pool = { 0 };
	struct thread_snapshot snapshot;
	struct wait_list observed = { 0 };

	if (sampler_take(threads->sampler, &texts, &snapshot))
		return -1;
	threads->polled_ns = clock_ns(CLOCK_MONOTONIC);
	array_for_each(sample, snapshot.samples, snapshot.count) {
		struct pending_row *row;
		uint64_t age_ns;

		if (!sample->cells[columns[0]])
			continue;
		age_ns = get_age_ns(threads, sample, table, threads->polled_ns);
		index_add(&observed.by_tid, sample->cells[THREAD_TID], observed.count);
		*array_push(observed.waits, observed.count) =
			(struct observed_wait){ sample->cells[THREAD_TID], sample->wait_fingerprint,
						threads->polled_ns - age_ns };
		if (!table || age_ns < PENDING_MIN_AGE_NS)
			continue;
		row = pending_get_row(table, text_pool_get(&texts, sample->cells[columns[0]]),
				      text_pool_get(&texts, sample->cells[columns[1]]));
		row->count++;
		row->oldest_ns = MAX(row->oldest_ns, age_ns);
	}
	free_wait_list(&threads->observed);
	threads->observed = observed;
	return 0;
}

struct blocked_threads *blocked_threads_open(enum blocked_kind kind, const struct request *request,
					     struct client *client)
{
	struct blocked_threads *threads = xcalloc(1, sizeof(*threads));
	const struct blocked_keys *keys = &keys_by_kind[kind];
	/* The module's sampler would attach a probe of its own to check session layouts. */
	struct sampler_options options = {
		.kind = SAMPLER_PROC,
		.columns = COLUMN_BIT(keys->columns[0]) | COLUMN_BIT(keys->columns[1]),
		.selection = &threads->selection,
		.period_ns = PENDING_POLL_NS,
		.skips_warm_up = true,
	};

	threads->keys = keys;
	threads->client = client;
	if (request->pid)
		selection_add_value(&threads->selection, THREAD_PID,
				    show_integer(request->pid).text);
	if (request->instance)
		selection_add_value(&threads->selection, THREAD_INSTANCE, request->instance);
	if (!selection_add_states(&threads->selection, keys->states))
		threads->sampler = sampler_open(&options);
	if (!threads->sampler)
		blocked_threads_close(&threads);
	return threads;
}

/* A failure repeats in blocked_threads_collect(), which reports it. */
void blocked_threads_poll(struct blocked_threads *threads)
{
	if (clock_ns(CLOCK_MONOTONIC) - threads->polled_ns >= PENDING_POLL_NS)
		take_snapshot(threads, NULL);
}

int blocked_threads_collect(struct blocked_threads *threads, struct pending_table *table)
{
	for (int i = 0; i < PENDING_KEYS; i++)
		table->key_names[i] = thread_columns[threads->keys->columns[i]].name;
	return take_snapshot(threads, table);
}

void blocked_threads_close(struct blocked_threads **threads)
{
	if (!*threads)
		return;
	sampler_close(&(*threads)->sampler);
	selection_free(&(*threads)->selection);
	free_wait_list(&(*threads)->observed);
	free(*threads);
	*threads = NULL;
}
