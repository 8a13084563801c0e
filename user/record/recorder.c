// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "oracle/profile.h"
#include "record/writer.h"
#include "threads/sampler.h"
#include "threads/schedule.h"
#include "util/alloc.h"
#include "util/thread.h"

struct recorder {
	struct queue queue;
	struct store *store;
	struct sampler *sampler;
	struct probing probing;
	struct probe_threads *probe_threads;
	struct schedule schedule;
	pthread_t writer;
	char *write_failure;
	char *remarks; /* the last that were told */
	struct backoff remarking;
	size_t ticks;
};

static void *write_thread(void *context)
{
	struct recorder *recorder = context;

	if (writer_run(&recorder->queue, recorder->store))
		recorder->write_failure = xstrdup(error_text());
	error_forget();
	return NULL;
}

static void stop_writer(struct recorder *recorder)
{
	queue_close(&recorder->queue);
	pthread_join(recorder->writer, NULL);
}

static void recorder_free(struct recorder *recorder)
{
	cleanup_descriptor(&recorder->probing.stop_fd);
	sampler_close(&recorder->sampler);
	free(recorder->write_failure);
	free(recorder->remarks);
	free(recorder);
}

static int start(struct recorder *recorder, const struct store_options *store)
{
	const struct sampler_options sampling = { .columns = ALL_THREAD_COLUMNS,
						  .period_ns = RECORDER_TICK_NS };

	recorder->probing.stop_fd = eventfd(0, EFD_CLOEXEC);
	if (recorder->probing.stop_fd < 0)
		return fail("cannot make an eventfd: %s", strerror(errno));
	recorder->store = store_open(store);
	if (!recorder->store)
		return -1;
	recorder->sampler = sampler_open(&sampling);
	if (!recorder->sampler || thread_start(&recorder->writer, write_thread, recorder)) {
		store_close(&recorder->store);
		return -1;
	}
	queue_tell(&recorder->queue, "started", NULL, "recording into %s", store->folder);
	/* Threads share the profiles, so none may load them later. The sampler tells a failure. */
	if (profiles_load())
		recorder->probing.wanted &= ~(1U << OWN_WAITS);
	recorder->probe_threads = probing_start(&recorder->probing);
	if (recorder->probe_threads)
		return 0;
	stop_writer(recorder);
	return -1;
}

struct recorder *recorder_start(const struct recorder_options *options)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	queue_init(&recorder->queue);
	recorder->probing.queue = &recorder->queue;
	recorder->probing.wanted = options->probes;
	recorder->probing.hz = options->hz;
	if (!start(recorder, &options->store))
		return recorder;
	recorder_free(recorder);
	return NULL;
}

/* Takes the text. What the sampler lacks may change each tick, and is told ever more rarely. */
static void remark_on_sampling(struct recorder *recorder, char *remarks)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!remarks || !backoff_is_over(&recorder->remarking, now) ||
	    !strcmp(remarks, recorder->remarks ?: "")) {
		free(remarks);
		return;
	}
	queue_tell(&recorder->queue, "recorder", NULL, "%s", remarks);
	free(recorder->remarks);
	recorder->remarks = remarks;
	backoff_begin(&recorder->remarking, now);
}

/* Each tick starts its search elsewhere, so that no instance hides behind a busier one. */
static void point_out_oracle(struct recorder *recorder, const struct thread_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		const uint32_t *cells =
			snapshot->samples[(recorder->ticks + i) % snapshot->count].cells;

		if (cells[THREAD_INSTANCE]) {
			atomic_store(&recorder->probing.oracle_suspect, (pid_t)cells[THREAD_PID]);
			return;
		}
	}
}

/* Periods are the seconds of the wall clock, so that each interval of history has its samples. */
static uint64_t advance_schedule(struct recorder *recorder)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!recorder->schedule.period_ns)
		schedule_init(&recorder->schedule, RECORDER_TICK_NS,
			      now - clock_ns(CLOCK_REALTIME) % RECORDER_TICK_NS);
	return schedule_advance(&recorder->schedule, now);
}

static void take_sample(struct recorder *recorder)
{
	struct entry *entry = entry_new(ENTRY_TICK);
	struct thread_snapshot *snapshot = &entry->tick.snapshot, taken;
	int result = sampler_take(recorder->sampler, &entry->texts, &taken);
	size_t size;

	taken.weight_ns = advance_schedule(recorder);
	if (result) {
		remark_on_sampling(recorder, xasprintf("a sample is missing: %s", error_text()));
		entry_free(entry);
		return;
	}
	size = taken.count * sizeof(*taken.samples);
	*snapshot = taken;
	snapshot->samples = size ? memcpy(xrealloc(NULL, size, 1), taken.samples, size) : NULL;
	entry->tick.remaining_ns = (int64_t)(recorder->schedule.covered_until_ns - entry->at);
	entry->tick.sampler = sampler_status(recorder->sampler)->source;
	entry->tick.hidden = sampler_status(recorder->sampler)->hidden;
	recorder->ticks++;
	point_out_oracle(recorder, &taken);
	queue_push(&recorder->queue, entry);
	remark_on_sampling(recorder, sampler_remarks(recorder->sampler));
}

uint64_t recorder_tick(struct recorder *recorder)
{
	take_sample(recorder);
	sampler_stand_by(recorder->sampler);
	return recorder->schedule.next_sample_ns;
}

int recorder_stop(struct recorder *recorder)
{
	int result;

	probing_stop(recorder->probe_threads);
	queue_tell(&recorder->queue, "stopped", NULL, "recording has stopped");
	stop_writer(recorder);
	result = recorder->write_failure ? fail("%s", recorder->write_failure) : 0;
	recorder_free(recorder);
	return result;
}
