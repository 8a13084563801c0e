// SPDX-License-Identifier: GPL-2.0
/*
 * Every user stack comes as a copy, so the module's table holds only kernel threads, and a reading
 * costs no more as time goes on. Kernel stacks, names and spaces still pile up in the module, so
 * the probe is reset now and then. A new probe would begin its timers afresh, and lose part of a
 * period.
 */
#include "record/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "client/read.h"
#include "stacks/copies.h"
#include "stacks/fold.h"
#include "stacks/plan.h"
#include "threads/sample.h"
#include "trace/stream.h"
#include "util/alloc.h"

#define RING_PER_SAMPLE (2 * OT_RING_MIN_SIZE) /* the largest copy, wherever the ring wraps */
#define MOST_SAMPLES_PER_DRAIN 16
#define MAX_DRAIN_PERIOD_NS (600 * NS_PER_MS) /* below the usual least interval at 1 Hz */
#define COLLECT_NS (15 * NS_PER_SECOND)
#define SHARE_OF_MEMORY 128 /* of the module's limit, by which the probe may grow */
#define MOST_ROWS 500
#define MOST_SPACES 4000

struct cpu_stacks {
	unsigned int hz;
	struct ring *ring;
	struct copies copies;
	struct probe_spaces spaces;
	uint32_t epoch;
	uint64_t least_memory; /* that the probe was seen to have */
	uint64_t accounted; /* the hits since the last reset that are in a flame */
	uint64_t collected_at;
};

int cpu_stacks_plan(unsigned int hz, const char *name, struct plan *plan)
{
	const struct request request = {
		.what = "profile", .name = name, .by = { "pid", "comm" }, .by_count = 2
	};

	return stacks_plan(&(struct stack_request){ .hz = hz }, &request, plan);
}

uint64_t cpu_stacks_drain_period(unsigned int hz)
{
	return MAX_DRAIN_PERIOD_NS / howmany(hz, MOST_SAMPLES_PER_DRAIN);
}

struct cpu_stacks *cpu_stacks_open(struct client *client, unsigned int hz)
{
	struct cpu_stacks *stacks;
	struct ring *ring;
	uint32_t size = RING_PER_SAMPLE;

	while (size < MIN(hz, MOST_SAMPLES_PER_DRAIN) * RING_PER_SAMPLE)
		size *= 2;
	ring = ring_open(client, MIN(size, ring_size_for(&client->module)));
	if (!ring)
		return NULL;
	stacks = xcalloc(1, sizeof(*stacks));
	stacks->hz = hz;
	stacks->ring = ring;
	stacks->least_memory = UINT64_MAX;
	stacks->spaces = (struct probe_spaces){ .client = client, .is_unattended = true };
	return stacks;
}

void cpu_stacks_close(struct cpu_stacks **stacks)
{
	if (!*stacks)
		return;
	copies_free(&(*stacks)->copies);
	probe_spaces_free(&(*stacks)->spaces);
	ring_close(&(*stacks)->ring);
	free(*stacks);
	*stacks = NULL;
}

/* A reset, ours or someone's, took the texts that earlier copies need. */
static void follow_reset(struct cpu_stacks *stacks, const struct ot_probe_status *status)
{
	if (status->epoch == stacks->epoch)
		return;
	stacks->epoch = status->epoch;
	stacks->accounted = 0;
	copies_free(&stacks->copies);
	probe_spaces_forget(&stacks->spaces);
}

int cpu_stacks_drain(struct cpu_stacks *stacks, struct watch *watch)
{
	const struct ot_event *event;
	struct ot_probe_info info;
	unsigned int cpu;

	if (ring_is_empty(stacks->ring))
		return 0;
	/* The newest events are held back, which gives the module time to note their spaces. */
	if (ring_poll(stacks->ring, watch->is_stopped) ||
	    client_probe_info(watch->client, watch->probe, &info))
		return -1;
	follow_reset(stacks, &info.status);
	stacks->spaces.probe = watch->probe;
	while ((event = ring_next(stacks->ring, &cpu)))
		if (event->time >= info.status.since)
			copies_add(&stacks->copies, &stacks->spaces, &info, event);
	return 0;
}

/* Each Oracle process has its number in its name, and would else have a tree of its own. */
static void fold_names(struct report_probe *probe)
{
	array_for_each(text, probe->texts, probe->nr_texts) {
		char *name __free = NULL;

		if (!text->bytes || text_is_stack(text))
			continue;
		name = xstrndup(text->bytes, text->length);
		free(text->bytes);
		text->bytes = fold_digits(name);
		text->length = strlen(text->bytes);
	}
}

static int name_copies(struct cpu_stacks *stacks, struct report_probe *interval)
{
	const struct report_text in_user_mode = no_kernel_stack();

	copies_append(&stacks->copies, interval);
	copies_free(&stacks->copies);
	if (client_read_texts(stacks->spaces.client, interval) < 0)
		return -1;
	report_set_text(interval, &in_user_mode);
	fold_names(interval);
	return 0;
}

static bool is_bloated(const struct cpu_stacks *stacks, const struct report_probe *totals)
{
	uint64_t most_growth = stacks->spaces.client->module.memory_limit / SHARE_OF_MEMORY;

	return totals->info.status.memory > stacks->least_memory + most_growth ||
	       probe_count_rows(totals) > MOST_ROWS || stacks->spaces.nr_known > MOST_SPACES;
}

/* Gives the samples that came too late for the reading, and go with the reset. */
static int64_t shed(struct cpu_stacks *stacks, struct watch *watch)
{
	struct ot_probe_info info;

	if (client_probe_info(watch->client, watch->probe, &info) ||
	    client_reset(watch->client, watch->probe))
		return -1;
	return info.status.hits > stacks->accounted ?
		       (int64_t)(info.status.hits - stacks->accounted) :
		       0;
}

static void collect(struct cpu_stacks *stacks)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - stacks->collected_at < COLLECT_NS)
		return;
	stacks->collected_at = now;
	probe_spaces_collect(&stacks->spaces);
}

int cpu_stacks_fold(struct cpu_stacks *stacks, struct watch *watch, struct report_probe *interval,
		    struct flame *flame)
{
	const struct ot_probe_status *status = &interval->info.status;
	uint64_t lost = status_lost(status);
	int64_t late = 0;

	follow_reset(stacks, status);
	stacks->spaces.probe = watch->probe;
	if (cpu_stacks_drain(stacks, watch) || name_copies(stacks, interval))
		return -1;
	stacks->accounted += lost;
	array_for_each(row, interval->table->rows, interval->table->nr_rows)
		stacks->accounted += row->count;
	stacks->least_memory = MIN(stacks->least_memory, status->memory);
	/* At once, so that few come too late. Unwinding has read the spaces that naming needs. */
	if (is_bloated(stacks, watch->totals.probes))
		late = shed(stacks, watch);
	flame->period_ns = NS_PER_SECOND / stacks->hz;
	flame->elapsed_ns = probe_get_covered_ns(interval);
	stacks_fold(&stacks->spaces, interval, flame);
	collect(stacks);
	flame_add(flame, (uint32_t[]){ flame_frame(flame, "[lost]", FRAME_KEY) }, 1,
		  (struct weight){ .total = lost + MAX(late, 0) });
	interval->info.spec.nr_tables = 0;
	return late < 0 ? -1 : 0;
}
