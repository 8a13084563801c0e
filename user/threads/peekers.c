// SPDX-License-Identifier: GPL-2.0
/*
 * One helper does all the work, and another starts only when that one is stuck. A helper works on
 * its own copy of a peek, and hands it back only if the sampler is still waiting.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/thread.h"
#include "threads/peek.h"
#include "util/alloc.h"
#include "util/units.h"

#define MOST_HELPERS 64
#define MOST_STUCK_PER_USER 16 /* so that one user cannot tie them all up */
#define STACK_SIZE (256 << 10)
#define STALL_NS (10 * NS_PER_MS)
#define MOST_STALLS 20
#define LONGEST_ROUND_NS (5 * NS_PER_SECOND) /* even if the helper only lacks a CPU */

struct peekers {
	pthread_mutex_t lock;
	pthread_cond_t has_work, is_finished;
	struct peek *peeks; /* NULL while the sampler is not waiting */
	size_t count, next, finished;
	uint64_t round;
	unsigned int helpers, idle;
	bool is_closed;
	const struct ot_census_entry *reading[MOST_HELPERS]; /* what each busy helper reads */
	unsigned int busy;
	pid_t latest_reader;
};

static bool would_stick(const struct peekers *peekers, const struct ot_census_entry *thread)
{
	unsigned int of_user = 0;

	for (unsigned int i = 0; i < peekers->busy; i++) {
		if (peekers->reading[i]->pid == thread->pid)
			return true;
		of_user += peekers->reading[i]->uid == thread->uid;
	}
	return of_user >= MOST_STUCK_PER_USER;
}

/* The lock is let go meanwhile. */
static void read_unlocked(struct peekers *peekers, struct peek *peek)
{
	unsigned int at = 0;

	peekers->reading[peekers->busy++] = &peek->thread;
	pthread_mutex_unlock(&peekers->lock);
	peek_run(peek);
	pthread_mutex_lock(&peekers->lock);
	while (peekers->reading[at] != &peek->thread)
		at++;
	peekers->reading[at] = peekers->reading[--peekers->busy];
}

static void serve_next(struct peekers *peekers, pid_t self)
{
	size_t position = peekers->next++;
	struct peek copy = peekers->peeks[position];
	uint64_t round = peekers->round;

	if (!would_stick(peekers, &copy.thread)) {
		peekers->latest_reader = self;
		read_unlocked(peekers, &copy);
	}
	if (round != peekers->round) {
		free(copy.cmdline);
		return;
	}
	peekers->peeks[position] = copy;
	if (++peekers->finished == peekers->count)
		pthread_cond_signal(&peekers->is_finished);
}

/* Whoever leaves last, the sampler or a helper, frees it. */
static void leave(struct peekers *peekers)
{
	bool is_last = peekers->is_closed && !peekers->helpers;

	pthread_mutex_unlock(&peekers->lock);
	if (is_last)
		free(peekers);
}

static void *help(void *context)
{
	pid_t self = (pid_t)syscall(SYS_gettid);
	struct peekers *peekers = context;

	pthread_mutex_lock(&peekers->lock);
	while (!peekers->is_closed) {
		if (peekers->peeks && peekers->next < peekers->count) {
			serve_next(peekers, self);
		} else if (peekers->idle) {
			break;
		} else {
			peekers->idle++;
			pthread_cond_wait(&peekers->has_work, &peekers->lock);
			peekers->idle--;
		}
	}
	peekers->helpers--;
	leave(peekers);
	return NULL;
}

/* Gives false if every helper is stuck and there can be no other. Signals are not for helpers. */
static bool call_helper(struct peekers *peekers)
{
	pthread_attr_t attributes;
	sigset_t all, usual;
	pthread_t thread;

	pthread_cond_signal(&peekers->has_work);
	if (peekers->helpers == peekers->busy && peekers->helpers < MOST_HELPERS) {
		pthread_attr_init(&attributes);
		pthread_attr_setstacksize(&attributes, STACK_SIZE);
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &usual);
		peekers->helpers += !pthread_create(&thread, &attributes, help, peekers);
		pthread_sigmask(SIG_SETMASK, &usual, NULL);
		pthread_attr_destroy(&attributes);
	}
	return peekers->helpers > peekers->busy;
}

static void wait_a_while(struct peekers *peekers)
{
	uint64_t until = clock_ns(CLOCK_MONOTONIC) + STALL_NS;
	struct timespec time = { (time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND) };

	pthread_cond_timedwait(&peekers->is_finished, &peekers->lock, &time);
}

/* On a saturated host a helper may wait long for a CPU, and giving up then would lose sessions. */
static bool is_stalled(struct peekers *peekers)
{
	struct ot_census_entry helper = { .tid = peekers->latest_reader, .pid = getpid() };
	bool is_blocked;

	if (peekers->finished == peekers->count ||
	    (peekers->next < peekers->count && peekers->helpers > peekers->busy))
		return false;
	pthread_mutex_unlock(&peekers->lock);
	is_blocked = !thread_read_stat(&helper) || helper.state != OT_RUNNABLE;
	pthread_mutex_lock(&peekers->lock);
	return is_blocked;
}

static void await_round(struct peekers *peekers)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LONGEST_ROUND_NS;
	unsigned int stalls = 0;

	while (peekers->finished < peekers->count && stalls < MOST_STALLS &&
	       clock_ns(CLOCK_MONOTONIC) < deadline) {
		wait_a_while(peekers);
		if (!is_stalled(peekers))
			continue;
		stalls++;
		if (peekers->next < peekers->count)
			call_helper(peekers);
	}
}

void peekers_run(struct peekers *peekers, struct peek *peeks, size_t count)
{
	pthread_mutex_lock(&peekers->lock);
	peekers->peeks = peeks;
	peekers->count = count;
	peekers->next = peekers->finished = 0;
	if (call_helper(peekers))
		await_round(peekers);
	peekers->peeks = NULL;
	peekers->round++;
	pthread_mutex_unlock(&peekers->lock);
}

struct peekers *peekers_open(void)
{
	struct peekers *peekers = xcalloc(1, sizeof(*peekers));
	pthread_condattr_t attributes;

	pthread_mutex_init(&peekers->lock, NULL);
	pthread_cond_init(&peekers->has_work, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&peekers->is_finished, &attributes);
	pthread_condattr_destroy(&attributes);
	return peekers;
}

void peekers_close(struct peekers *peekers)
{
	pthread_mutex_lock(&peekers->lock);
	peekers->is_closed = true;
	pthread_cond_broadcast(&peekers->has_work);
	leave(peekers);
}
