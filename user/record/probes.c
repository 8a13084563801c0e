// SPDX-License-Identifier: GPL-2.0
/*
 * Attaching a probe, or loading a program's symbols, can take many seconds. So each of the
 * recorder's own probes has a thread that reads it, one thread attaches them, and one follows the
 * module, its notices and the added probes.
 */
#include "record/probes.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "record/added.h"
#include "record/listener.h"
#include "record/oracles.h"
#include "util/alloc.h"
#include "util/thread.h"

/* On the grid of the time of day, so that five of them make up a period of the store. */
#define READING_NS (3 * NS_PER_SECOND)

struct own_reader {
	const struct probing *probing;
	struct own_probe probe;
};

struct probe_threads {
	struct probing *probing;
	pthread_t threads[OWN_KINDS + 2];
	size_t thread_count;
	struct own_reader readers[OWN_KINDS];

	/* From the module thread to the attach thread, which runs once for each write to the fd. */
	int attach_fd;
	_Atomic unsigned int unload_count;
	_Atomic bool has_module;

	/* The module thread's. */
	struct client *client; /* NULL while there is no module */
	struct listener listener;
	struct added_probes added;
	bool has_told_absence;
};

enum wait_result {
	WAIT_TIMEOUT,
	WAIT_READABLE,
	WAIT_STOP,
};

/* @fd may be -1. @timeout_ns of UINT64_MAX is none. */
static enum wait_result wait_for_fd(const struct probing *probing, int fd, uint64_t timeout_ns)
{
	struct pollfd fds[] = { { .fd = probing->stop_fd, .events = POLLIN },
				{ .fd = fd, .events = POLLIN } };

	poll(fds, ARRAY_SIZE(fds),
	     timeout_ns == UINT64_MAX ? -1 : (int)howmany(timeout_ns, NS_PER_MS));
	if (fds[0].revents)
		return WAIT_STOP;
	return fds[1].revents ? WAIT_READABLE : WAIT_TIMEOUT;
}

static uint64_t get_next_reading_time(void)
{
	return clock_ns(CLOCK_MONOTONIC) + READING_NS - clock_ns(CLOCK_REALTIME) % READING_NS;
}

static uint64_t get_time_until(uint64_t deadline_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	return deadline_ns - MIN(now, deadline_ns);
}

static void *run_reader_thread(void *context)
{
	struct own_reader *reader = context;
	struct own_probe *own = &reader->probe;
	uint64_t due_ns = get_next_reading_time();
	uint64_t drain_ns = own->kind == OWN_STACKS ? cpu_stacks_drain_period(own->hz) : READING_NS;

	while (wait_for_fd(reader->probing, -1, MIN(get_time_until(due_ns), drain_ns)) !=
	       WAIT_STOP) {
		own_drain(own);
		if (get_time_until(due_ns))
			continue;
		own_read(own);
		due_ns = get_next_reading_time();
	}
	error_forget();
	return NULL;
}

static void maintain_probes(struct probe_threads *run, struct oracles *oracles)
{
	array_for_each(reader, run->readers, OWN_KINDS) {
		struct own_probe *own = &reader->probe;

		if (!(run->probing->wanted & 1U << own->kind))
			continue;
		if (own->kind == OWN_WAITS) {
			own->is_outdated |= oracles_update(
				oracles, atomic_exchange(&run->probing->oracle_suspect, 0));
			if (!oracles->count) {
				own_finish(own);
				continue;
			}
		}
		own_maintain(own);
	}
}

static void *run_attach_thread(void *context)
{
	struct oracles oracles __attribute__((cleanup(oracles_free))) = { 0 };
	struct probe_threads *run = context;
	unsigned int unload_count = 0;
	eventfd_t request_count;

	while (wait_for_fd(run->probing, run->attach_fd, UINT64_MAX) != WAIT_STOP) {
		eventfd_read(run->attach_fd, &request_count);
		if (unload_count != run->unload_count) {
			unload_count = run->unload_count;
			array_for_each(reader, run->readers, OWN_KINDS)
				own_forget(&reader->probe);
			oracles_free(&oracles);
		}
		if (run->has_module)
			maintain_probes(run, &oracles);
	}
	array_for_each(reader, run->readers, OWN_KINDS) {
		own_finish(&reader->probe);
		own_forget(&reader->probe);
	}
	error_forget();
	return NULL;
}

/* It goes on listening, since the module's last notices come after its requests begin to fail. */
static void leave_module(struct probe_threads *run)
{
	run->has_module = false;
	run->unload_count++;
	added_free(&run->added);
	client_close(&run->client);
}

/* Explaining why there is no module takes much longer than seeing it. */
static void find_module(struct probe_threads *run)
{
	if (run->has_told_absence && !client_is_offered())
		return;
	run->client = run->added.client = client_open_loosely();
	if (run->client)
		listener_close(&run->listener);
	else if (!run->has_told_absence)
		queue_tell(run->probing->queue, "recorder", NULL,
			   "only thread samples are recorded, no stacks, histograms or notices: %s",
			   error_text());
	run->has_told_absence = !run->client;
	run->has_module = run->client;
}

static void read_added_probes(struct probe_threads *run)
{
	if (run->client && run->probing->wanted & RECORD_ADDED)
		added_read(&run->added);
}

static void take_turn(struct probe_threads *run)
{
	if (run->client && client_refresh(run->client)) {
		leave_module(run);
		queue_tell(
			run->probing->queue, "recorder", NULL,
			"the module was unloaded: only thread samples are recorded until it is back");
		run->has_told_absence = true;
	}
	if (!run->client)
		find_module(run);
	if (run->client)
		listener_open(&run->listener);
	eventfd_write(run->attach_fd, 1);
	read_added_probes(run);
}

static void *run_module_thread(void *context)
{
	struct probe_threads *run = context;
	uint64_t due_ns = 0;

	do {
		listener_drain(&run->listener);
		if (get_time_until(due_ns))
			continue;
		take_turn(run);
		due_ns = get_next_reading_time();
	} while (wait_for_fd(run->probing, listener_get_fd(&run->listener),
			     get_time_until(due_ns)) != WAIT_STOP);
	if (run->client && !client_refresh(run->client))
		read_added_probes(run);
	error_forget();
	return NULL;
}

static int add_thread(struct probe_threads *run, void *(*function)(void *), void *context)
{
	if (thread_start(&run->threads[run->thread_count], function, context))
		return -1;
	run->thread_count++;
	return 0;
}

static int start_threads(struct probe_threads *run)
{
	run->attach_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (run->attach_fd < 0)
		return fail("cannot create an eventfd: %s", strerror(errno));
	array_for_each(reader, run->readers, OWN_KINDS)
		if (run->probing->wanted & 1U << reader->probe.kind &&
		    add_thread(run, run_reader_thread, reader))
			return -1;
	return add_thread(run, run_attach_thread, run) ?: add_thread(run, run_module_thread, run);
}

struct probe_threads *probing_start(struct probing *probing)
{
	struct probe_threads *run = xcalloc(1, sizeof(*run));
	bool includes_private = probing->wanted & RECORD_PRIVATE;

	run->probing = probing;
	run->listener =
		(struct listener){ .queue = probing->queue, .includes_private = includes_private };
	run->added = (struct added_probes){ .queue = probing->queue,
					    .own = probing->wanted,
					    .includes_private = includes_private };
	for (int kind = 0; kind < OWN_KINDS; kind++) {
		run->readers[kind].probing = probing;
		own_init(&run->readers[kind].probe, kind, probing->hz, probing->queue);
	}
	if (!start_threads(run))
		return run;
	probing_stop(run);
	return NULL;
}

void probing_stop(struct probe_threads *threads)
{
	eventfd_write(threads->probing->stop_fd, 1);
	array_for_each(thread, threads->threads, threads->thread_count)
		pthread_join(*thread, NULL);
	leave_module(threads);
	listener_close(&threads->listener);
	cleanup_descriptor(&threads->attach_fd);
	free(threads);
}
