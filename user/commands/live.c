// SPDX-License-Identifier: GPL-2.0
#include "commands/live.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "client/read.h"
#include "oracle/coverage.h"
#include "oracle/events.h"
#include "report/interval.h"
#include "stacks/keys.h"
#include "util/alloc.h"
#include "util/output.h"
#include "util/units.h"

#define CHORE_PERIOD (100 * NS_PER_MS)

static const int waking_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
static volatile sig_atomic_t interrupted;

static bool (*end_condition)(void);

void pacer_set_end_condition(bool (*condition)(void))
{
	end_condition = condition;
}

static void on_signal(int number)
{
	if (number != SIGCHLD)
		interrupted = 1;
}

void pacer_catch_signals(void)
{
	array_for_each(number, waking_signals, ARRAY_SIZE(waking_signals)) {
		struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
		struct sigaction current;

		/* nohup ignores SIGHUP. A closed terminal may send it twice. */
		sigaction(*number, NULL, &current);
		if (*number == SIGHUP && current.sa_handler == SIG_IGN)
			continue;
		if (*number == SIGINT || *number == SIGTERM)
			action.sa_flags |= SA_RESETHAND;
		sigaction(*number, &action, NULL);
	}
}

bool pacer_was_interrupted(void)
{
	return interrupted;
}

void pacer_start(struct pacer *pacer, const struct timing *timing, pid_t child)
{
	pacer_catch_signals();
	*pacer = (struct pacer){
		.timing = *timing,
		.child = child,
		.started = clock_ns(CLOCK_MONOTONIC),
	};
}

static bool must_end(const struct pacer *pacer)
{
	siginfo_t child = { 0 };

	if (interrupted || (end_condition && end_condition()))
		return true;
	return pacer->child &&
	       (waitid(P_PID, pacer->child, &child, WEXITED | WNOHANG | WNOWAIT) || child.si_pid);
}

static uint64_t elapsed(const struct pacer *pacer)
{
	return clock_ns(CLOCK_MONOTONIC) - pacer->started;
}

/* Signals are let in only while asleep, so that none slips in between the check and the sleep. */
static void sleep_until(const struct pacer *pacer, uint64_t deadline)
{
	sigset_t waking, usual;
	uint64_t now;

	sigemptyset(&waking);
	array_for_each(number, waking_signals, ARRAY_SIZE(waking_signals))
		sigaddset(&waking, *number);
	sigprocmask(SIG_BLOCK, &waking, &usual);
	while (!must_end(pacer) && (now = elapsed(pacer)) < deadline) {
		struct timespec rest = {
			.tv_sec = (time_t)((deadline - now) / NS_PER_SECOND),
			.tv_nsec = (long)((deadline - now) % NS_PER_SECOND),
		};

		if (end_condition && deadline - now > CHORE_PERIOD)
			rest = (struct timespec){ .tv_nsec = CHORE_PERIOD };
		ppoll(NULL, 0, &rest, &usual);
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

bool pacer_wait_until(struct pacer *pacer, uint64_t deadline_ns)
{
	uint64_t end = pacer->timing.duration_ns ? pacer->timing.duration_ns : UINT64_MAX;
	uint64_t tick = deadline_ns < end ? deadline_ns : end;

	if (!output_flush())
		return false;
	while (pacer->chore && !must_end(pacer) && elapsed(pacer) + CHORE_PERIOD < tick) {
		sleep_until(pacer, elapsed(pacer) + CHORE_PERIOD);
		if (!pacer->chore(pacer->chore_context) || !output_flush())
			return false;
	}
	sleep_until(pacer, tick);
	return elapsed(pacer) < end && !must_end(pacer);
}

bool pacer_wait(struct pacer *pacer)
{
	uint64_t interval = pacer->timing.interval_ns;
	/* Ticks stay on their grid. One that was missed makes its interval longer. */
	bool is_running = pacer_wait_until(
		pacer, interval ? (elapsed(pacer) / interval + 1) * interval : UINT64_MAX);

	return ++pacer->ticks != pacer->timing.count && is_running;
}

int live_read_labels(struct client *client, struct report_probe *probe)
{
	long missing = client_read_texts(client, probe);

	if (missing > 0 && events_label_probe(client, &probe->info.spec))
		missing = client_read_texts(client, probe);
	return missing < 0 ? -1 : 0;
}

int live_read_probe(struct client *client, uint32_t id, struct report *report)
{
	struct report_probe *probe;
	int found;

	report->time_ns = clock_ns(CLOCK_REALTIME);
	found = client_read_probe(client, id, report);
	if (found <= 0)
		return found;
	probe = &report->probes[report->nr_probes - 1];
	if (live_read_labels(client, probe))
		return -1;
	coverage_list_missing(client, &probe->info.spec, probe->uncovered);
	stack_keys_name(client, probe);
	return 1;
}

int live_follow(struct pacer *pacer, const struct report_options *options, struct report *before,
		totals_reader *read_totals, const void *context)
{
	struct report_writer writer __report_writer = { .out = stdout, .options = *options };

	for (bool is_last = false; !is_last;) {
		struct report totals __report = { 0 }, interval __report = { 0 };
		struct report older = *before;

		is_last = !pacer_wait(pacer);
		if (read_totals(context, is_last, &totals))
			return -1;
		if (pacer->timing.interval_ns)
			report_interval(before, &totals, &interval);
		report_write(&writer, interval.is_interval ? &interval : &totals);
		*before = totals;
		totals = older;
	}
	return 0;
}

int live_read_own(const void *context, bool is_last, struct report *totals)
{
	const struct live *live = context;
	struct ot_probe_info *running __free = xcalloc(live->nr_probes, sizeof(*running));

	for (size_t i = 0; is_last && i < live->nr_probes; i++) {
		if (client_probe_info(live->client, live->probes[i], &running[i]) ||
		    client_stop(live->client, live->probes[i]))
			return -1;
	}
	for (size_t i = 0; i < live->nr_probes; i++) {
		int found = live_read_probe(live->client, live->probes[i], totals);
		struct ot_probe_status *status;

		if (found <= 0)
			return found ? -1 : fail("the probe is gone: another oractl deleted it");
		/* The reader cares how the probe ran, not that it has now been stopped. */
		status = &totals->probes[i].info.status;
		if (is_last) {
			status->state = running[i].status.state;
			memcpy(status->reason, running[i].status.reason, sizeof(status->reason));
		}
	}
	return 0;
}

/* A failure ends the run too, and the last reading then tells of it. */
static bool has_quota_left(void *context)
{
	const struct live *live = context;
	struct ot_probe_info info;

	return !client_probe_info(live->client, live->probes[0], &info) && info.status.quota_left;
}

int live_report(const struct live *live)
{
	struct report nothing __report = { 0 };
	struct pacer pacer;

	pacer_start(&pacer, &live->timing, live->child);
	if (live->has_quota) {
		pacer.chore = has_quota_left;
		pacer.chore_context = (void *)live;
	}
	return live_follow(&pacer, &live->options, &nothing, live_read_own, live);
}
