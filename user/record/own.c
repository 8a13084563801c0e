// SPDX-License-Identifier: GPL-2.0
#include "record/own.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "oracle/layout.h"
#include "oracle/plan.h"
#include "probe/attach.h"
#include "util/alloc.h"

/* A table frees nothing, so a probe is replaced once it is mostly the past. */
#define MOST_IDLE_ROWS 500
#define LEAST_LIFE_NS (3600 * NS_PER_SECOND)
#define MOST_LIFE_NS (24 * LEAST_LIFE_NS)
#define MOST_GROWTH (64 << 20)

const char *const own_names[OWN_KINDS] = {
	[OWN_BLOCKIO] = "blockio",
	[OWN_STACKS] = STORE_STACKS_PROBE,
	[OWN_WAITS] = "waits",
};

static void discard(struct incarnation *probe)
{
	cpu_stacks_close(&probe->stacks);
	client_close(&probe->watch.client);
	report_free(&probe->watch.totals);
	*probe = (struct incarnation){ 0 };
}

void own_init(struct own_probe *own, enum own_kind kind, unsigned int hz, struct queue *queue)
{
	*own = (struct own_probe){
		.kind = kind, .hz = hz, .queue = queue, .lock = PTHREAD_MUTEX_INITIALIZER
	};
}

/* Installs @next, and returns the probe that it replaces. */
static struct incarnation exchange_probe(struct own_probe *own, struct incarnation next)
{
	struct incarnation previous;

	pthread_mutex_lock(&own->lock);
	previous = own->current;
	own->current = next;
	free(own->complaint);
	own->complaint = NULL;
	pthread_mutex_unlock(&own->lock);
	own->is_outdated = false;
	return previous;
}

void own_forget(struct own_probe *own)
{
	struct incarnation previous = exchange_probe(own, (struct incarnation){ 0 });

	/* Without a probe the reading thread does not use the backoff. */
	own->backoff = (struct backoff){ 0 };
	discard(&previous);
}

static void complain(struct own_probe *own, const char *cause)
{
	char *earlier __free = own->complaint;

	backoff_begin(&own->backoff, clock_ns(CLOCK_MONOTONIC));
	own->complaint = xstrdup(cause);
	if (!earlier || strcmp(earlier, cause) != 0)
		queue_tell(own->queue, "recorder", own_names[own->kind],
			   "%s is not being recorded, and will be tried again: %s",
			   own_names[own->kind], cause);
}

static void give_up(struct own_probe *own)
{
	/* That the whole module has gone is told elsewhere, and once. */
	if (errno != ENOTTY)
		complain(own, errno == ENOENT ? "its probe was deleted" : error_text());
	discard(&own->current);
}

void own_drain(struct own_probe *own)
{
	pthread_mutex_lock(&own->lock);
	if (own->current.stacks && cpu_stacks_drain(own->current.stacks, &own->current.watch))
		give_up(own);
	pthread_mutex_unlock(&own->lock);
}

static int read_into(const struct own_probe *own, struct incarnation *probe, struct entry *reading)
{
	struct report_probe *interval = watch_read(&probe->watch, &reading->interval);

	if (!interval)
		return -1;
	reading->at = probe->watch.read_at_ns;
	probe_rename(interval, own_names[own->kind], "");
	probe->idle_rows =
		probe_count_rows(probe->watch.totals.probes) - probe_count_rows(interval);
	probe->first_memory = probe->first_memory ?: interval->info.status.memory;
	return probe->stacks ?
		       cpu_stacks_fold(probe->stacks, &probe->watch, interval, &reading->stacks) :
		       0;
}

static int queue_reading(const struct own_probe *own, struct incarnation *probe)
{
	struct entry *reading = entry_new(ENTRY_READING);

	if (read_into(own, probe, reading)) {
		entry_free(reading);
		return -1;
	}
	queue_push(own->queue, reading);
	return 0;
}

void own_read(struct own_probe *own)
{
	pthread_mutex_lock(&own->lock);
	if (own->current.watch.client && queue_reading(own, &own->current))
		give_up(own);
	pthread_mutex_unlock(&own->lock);
}

/* Installs @next, then stops the previous probe and queues its last numbers. */
static void switch_probe(struct own_probe *own, struct incarnation next)
{
	struct incarnation previous = exchange_probe(own, next);
	struct watch *watch = &previous.watch;

	watch->read_at_ns = clock_ns(CLOCK_MONOTONIC);
	watch->is_stopped = watch->client && !client_stop(watch->client, watch->probe);
	if (watch->is_stopped)
		queue_reading(own, &previous);
	discard(&previous);
}

void own_finish(struct own_probe *own)
{
	switch_probe(own, (struct incarnation){ 0 });
}

bool own_is_probe_name(const char *name)
{
	array_for_each(kind_name, own_names, OWN_KINDS) {
		char *pattern __free = xasprintf("record.%s?(.+([0-9]))", *kind_name);

		if (!fnmatch(pattern, name, FNM_EXTMATCH))
			return true;
	}
	return false;
}

/* The probe that it replaces has one name, and other recorders may have others. */
static char *free_name(struct client *client, const char *what)
{
	char *name = xasprintf("record.%s", what);
	struct ot_probe_info info;

	for (unsigned int number = 2; !client_find_probe(client, name, &info); number++) {
		free(name);
		name = xasprintf("record.%s.%u", what, number);
	}
	return name;
}

static int make_plan(const struct own_probe *own, struct incarnation *probe, struct plan *plan)
{
	const char *what = own_names[own->kind];
	char *name __free = free_name(probe->watch.client, what);

	if (own->kind == OWN_STACKS) {
		probe->stacks = cpu_stacks_open(probe->watch.client, own->hz);
		return probe->stacks ? cpu_stacks_plan(own->hz, name, plan) : -1;
	}
	/* A patched binary may have the inode of the one before it. */
	layouts_forget();
	return plan_request(&(struct request){ .what = what, .name = name }, plan);
}

/* The new probe starts before the old one stops, so that no event falls between them. */
static void replace(struct own_probe *own)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct incarnation fresh = { .watch.client = client_open_loosely() };
	char *summary __free = NULL;

	if (!fresh.watch.client || make_plan(own, &fresh, &plan) ||
	    plan_attach(&plan, fresh.watch.client)) {
		pthread_mutex_lock(&own->lock);
		complain(own, error_text());
		pthread_mutex_unlock(&own->lock);
		discard(&fresh);
		return;
	}
	fresh.watch.probe = plan.spec.id;
	fresh.began = clock_ns(CLOCK_MONOTONIC);
	switch_probe(own, fresh);
	summary = plan_summary(&plan);
	queue_tell(own->queue, "recorder", own_names[own->kind], "%s is attached to %s",
		   plan.spec.name, summary);
}

static bool is_worn(const struct incarnation *probe, const struct ot_probe_status *status,
		    uint64_t now)
{
	uint64_t age = now - probe->began;

	if (status->state == OT_STATE_STALE || status->memory > probe->first_memory + MOST_GROWTH)
		return true;
	if (probe->idle_rows > MOST_IDLE_ROWS && age > LEAST_LIFE_NS)
		return true;
	/* The names of the kernel's code change as its modules come and go. */
	return probe->stacks && age > MOST_LIFE_NS;
}

void own_maintain(struct own_probe *own)
{
	const struct report_probe *totals;
	uint64_t now;
	bool is_due;

	pthread_mutex_lock(&own->lock);
	totals = own->current.watch.totals.probes;
	now = clock_ns(CLOCK_MONOTONIC);
	own->is_outdated |= totals && is_worn(&own->current, &totals->info.status, now);
	is_due = (own->is_outdated || !own->current.watch.client) &&
		 backoff_is_over(&own->backoff, now);
	pthread_mutex_unlock(&own->lock);
	if (is_due)
		replace(own);
}
