// SPDX-License-Identifier: GPL-2.0
/* Each thread has clocks that run while it is in one state. A wait gets what they gained in it. */
#include "trace/explain.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/ring.h"
#include "trace/io_site.h"
#include "util/alloc.h"

#define MAX_NESTING 4

struct clocks {
	struct shares shares;
	uint64_t calls;
	uint64_t block_in_waits; /* the part of shares.block that waits have been given */
};

struct open_wait {
	uint64_t began;
	struct clocks clocks;
};

struct followed_thread {
	uint64_t instance;
	uint64_t now; /* the clocks stand at this time */
	struct clocks clocks;
	uint64_t free_ns; /* without a request, since the thread's last own event */
	uint64_t run_delay; /* at that event */
	uint64_t io_asked, io_ended; /* of the last request that ended */
	uint32_t tid, requests, depth;
	bool in_call, in_wait;
	struct open_wait waits[MAX_NESTING];
};

/* Some volumes never report an end, so a disk's beginnings count only once it has shown one. */
struct followed_disk {
	uint64_t id, since;
};

static struct explained_instance *instance_of(struct explanation *explanation, uint64_t id)
{
	struct explained_instance *added;

	array_for_each(instance, explanation->instances, explanation->instance_count)
		if (instance->instance == id)
			return instance;
	added = array_push(explanation->instances, explanation->instance_count);
	added->instance = id;
	return added;
}

static struct explained_event *event_of(struct explanation *explanation, uint64_t instance,
					uint64_t number)
{
	uint64_t hash = ot_label_id(0, instance, number);
	struct explained_event *event;
	size_t cursor = 0, at;

	while (index_next(&explanation->event_index, hash, &cursor, &at)) {
		event = &explanation->events[at];
		if (event->instance == instance && event->event == number)
			return event;
	}
	index_add(&explanation->event_index, hash, explanation->event_count);
	event = array_push(explanation->events, explanation->event_count);
	event->instance = instance;
	event->event = number;
	return event;
}

/* A wait inside this one may have been given some of the time already. */
static void give_block_time(struct followed_thread *thread, const struct open_wait *wait)
{
	thread->clocks.block_in_waits = wait->clocks.block_in_waits + thread->clocks.shares.block -
					wait->clocks.shares.block;
}

static void retire(struct explanation *explanation, struct followed_thread *thread)
{
	struct explained_instance *instance = instance_of(explanation, thread->instance);

	if (thread->in_wait)
		give_block_time(thread, &thread->waits[thread->depth - 1]);
	instance->io_ns += thread->clocks.shares.block;
	instance->in_waits_ns += thread->clocks.block_in_waits;
}

void explain_finish(struct explanation *explanation)
{
	array_for_each(thread, explanation->threads, explanation->thread_count)
		retire(explanation, thread);
	free(explanation->threads);
	free(explanation->disks);
	index_free(&explanation->thread_index);
	index_free(&explanation->disk_index);
	explanation->threads = NULL;
	explanation->disks = NULL;
	explanation->thread_count = explanation->disk_count = 0;
}

void explain_gap(struct explanation *explanation, uint64_t from, uint64_t to)
{
	explain_finish(explanation);
	explanation->skipped_ns += to - MAX(from, explanation->trusted_from);
	explanation->trusted_from = to;
}

void explanation_free(struct explanation *explanation)
{
	explain_finish(explanation);
	free(explanation->events);
	free(explanation->instances);
	index_free(&explanation->event_index);
}

static struct followed_thread *thread_of(struct explanation *explanation, uint32_t tid,
					 uint64_t instance, uint64_t time)
{
	uint64_t hash = ot_hash_mix(instance, tid);
	struct followed_thread *thread;
	size_t cursor = 0, at;

	while (index_next(&explanation->thread_index, hash, &cursor, &at)) {
		thread = &explanation->threads[at];
		if (thread->tid == tid && thread->instance == instance)
			return thread;
	}
	if (explanation->thread_count == EXPLAIN_MAX_THREADS)
		explain_gap(explanation, time, time);
	index_add(&explanation->thread_index, hash, explanation->thread_count);
	thread = array_push(explanation->threads, explanation->thread_count);
	thread->tid = tid;
	thread->instance = instance;
	thread->now = time;
	return thread;
}

static void advance(struct followed_thread *thread, uint64_t time)
{
	if (time <= thread->now)
		return;
	*(thread->requests ? &thread->clocks.shares.block : &thread->free_ns) += time - thread->now;
	thread->now = time;
}

/* The kernel tells how long the thread waited for a CPU since its last event, but not when. */
static void settle(struct followed_thread *thread, uint64_t run_delay)
{
	uint64_t queued = MIN(run_delay - thread->run_delay, thread->free_ns);

	thread->clocks.shares.run_queue += queued;
	if (thread->in_call)
		thread->clocks.shares.call += thread->free_ns - queued;
	thread->free_ns = 0;
	thread->run_delay = run_delay;
}

/* Oracle's errors can leave a wait without its end, so the oldest gives way. */
static void begin_wait(struct followed_thread *thread)
{
	if (thread->depth == MAX_NESTING)
		memmove(thread->waits, thread->waits + 1, --thread->depth * sizeof(*thread->waits));
	thread->waits[thread->depth++] = (struct open_wait){ thread->now, thread->clocks };
	thread->in_wait = true;
}

static uint64_t take(uint64_t *left, uint64_t wanted)
{
	wanted = MIN(wanted, *left);
	*left -= wanted;
	return wanted;
}

static void end_wait(struct followed_thread *thread, struct explained_event *event, uint64_t ns)
{
	const struct shares *now = &thread->clocks.shares, *then;
	const struct open_wait *wait;
	bool has_calls;

	thread->in_wait = false;
	if (!thread->depth) {
		event->left_out++;
		thread->clocks.block_in_waits = now->block;
		return;
	}
	wait = &thread->waits[--thread->depth];
	then = &wait->clocks.shares;
	has_calls = thread->clocks.calls != wait->clocks.calls;
	give_block_time(thread, wait);
	event->waits++;
	event->wait_ns += ns;
	/* Oracle stops its clock a little before it tells us, and its time is what counts. */
	event->shares.block += take(&ns, now->block - then->block);
	event->shares.call += take(&ns, now->call - then->call);
	event->shares.run_queue += take(&ns, now->run_queue - then->run_queue);
	event->with_calls += has_calls;
	event->invisible += !has_calls && now->block == then->block;
	if (thread->io_ended <= wait->began)
		return;
	event->with_io++;
	event->io_latency_ns += thread->io_ended - thread->io_asked;
	event->io_before_ns += wait->began - MIN(thread->io_asked, wait->began);
}

static void on_own_event(struct explanation *explanation, const struct ot_event *event)
{
	const __s64 *values = event_values(event);
	uint64_t instance = values[EXPLAIN_INSTANCE];
	struct followed_thread *thread = thread_of(explanation, event->tid, instance, event->time);

	advance(thread, event->time);
	settle(thread, values[EXPLAIN_RUN_DELAY]);
	thread->in_call = event->kind == EXPLAIN_CALL_BEGIN;
	thread->clocks.calls += thread->in_call;
	if (event->kind == EXPLAIN_WAIT_BEGIN)
		begin_wait(thread);
	else if (event->kind == EXPLAIN_WAIT_END)
		end_wait(thread, event_of(explanation, instance, values[EXPLAIN_EVENT]),
			 values[EXPLAIN_WAIT_TIME]);
}

static const struct followed_disk *find_disk(const struct explanation *explanation, uint64_t id)
{
	size_t cursor = 0, at;

	while (index_next(&explanation->disk_index, id, &cursor, &at))
		if (explanation->disks[at].id == id)
			return &explanation->disks[at];
	return NULL;
}

/* A request counts from when it was asked for, as far back as the thread's last event. */
static void on_io(struct explanation *explanation, const struct ot_event *event, bool is_end)
{
	const __s64 *values = event_values(event);
	uint64_t asked = values[IO_ASKED], id = values[IO_PLACE];
	struct followed_thread *thread = thread_of(explanation, values[IO_TID], values[IO_INSTANCE],
						   MAX(asked, explanation->trusted_from));
	const struct followed_disk *disk = find_disk(explanation, id);
	bool counts_from_beginning = disk && asked > disk->since;

	if (is_end != counts_from_beginning) {
		advance(thread, asked);
		thread->requests++;
	}
	if (!is_end)
		return;
	advance(thread, event->time);
	thread->requests -= thread->requests > 0;
	thread->io_asked = asked;
	thread->io_ended = event->time;
	if (disk)
		return;
	index_add(&explanation->disk_index, id, explanation->disk_count);
	*array_push(explanation->disks, explanation->disk_count) =
		(struct followed_disk){ id, event->time };
}

void explain_event(struct explanation *explanation, const struct ot_event *event)
{
	const __s64 *values = event_values(event);

	if (event->time < explanation->trusted_from) {
		if (event->kind == EXPLAIN_WAIT_END)
			event_of(explanation, values[EXPLAIN_INSTANCE], values[EXPLAIN_EVENT])
				->left_out++;
	} else if (event->kind == EXPLAIN_REQUEST_BEGIN || event->kind == EXPLAIN_VOLUME_BEGIN) {
		on_io(explanation, event, false);
	} else if (event->kind == EXPLAIN_REQUEST_END || event->kind == EXPLAIN_VOLUME_END) {
		on_io(explanation, event, true);
	} else {
		on_own_event(explanation, event);
	}
}
