/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that run for a while share: keeping time, and reporting as they go. */
#ifndef ORACTL_COMMANDS_LIVE_H
#define ORACTL_COMMANDS_LIVE_H

#include <stdbool.h>
#include <sys/types.h>

#include "client/client.h"
#include "commands/options.h"
#include "report/writer.h"

struct pacer {
	struct timing timing;
	pid_t child;
	uint64_t started;
	uint64_t ticks;
	/* If set after pacer_start(), it runs ten times a second, and ends the run with false. */
	bool (*chore)(void *context);
	void *chore_context;
};

/*
 * From now on SIGINT, SIGTERM and SIGHUP end the run cleanly, and a second SIGINT or SIGTERM kills.
 * An ignored SIGHUP stays ignored.
 */
void pacer_catch_signals(void);
bool pacer_was_interrupted(void);

/* Also ends every run once @condition returns true. It is polled at least ten times a second. */
void pacer_set_end_condition(bool (*condition)(void));

/* Catches them too. The child, if not 0, ends the run when it exits; the caller reaps it. */
void pacer_start(struct pacer *pacer, const struct timing *timing, pid_t child);

/*
 * Flushes standard output and sleeps to the end of the interval. Gives false if that was the last:
 * the count or duration is reached, a signal came, the child exited or the output is broken.
 */
bool pacer_wait(struct pacer *pacer);

/* The same without interval and count: sleeps until @deadline_ns after pacer->started. */
bool pacer_wait_until(struct pacer *pacer, uint64_t deadline_ns);

/* Gives the probe's rows the texts that they lack, and every label to be had. */
int live_read_labels(struct client *client, struct report_probe *probe);

/* Appends the probe's totals to the report, with every label to be had. Gives 1, or 0 if gone. */
int live_read_probe(struct client *client, uint32_t id, struct report *report);

/* Fills the empty report with totals. */
typedef int totals_reader(const void *context, bool is_last, struct report *totals);

/*
 * Until the pacer ends, writes what each interval added to the totals before it, which it replaces.
 * Without an interval it writes the totals, once, at the end.
 */
int live_follow(struct pacer *pacer, const struct report_options *options, struct report *before,
		totals_reader *read_totals, const void *context);

struct live {
	struct client *client;
	const uint32_t *probes; /* started, and owned by the client */
	size_t nr_probes;
	pid_t child;
	bool has_quota; /* the run ends when the first probe has used it up */
	struct timing timing;
	struct report_options options;
};

/* Reads all the probes of a struct live. */
totals_reader live_read_own;

/* Reports each interval, or once at the end. The probes are stopped before the last reading. */
int live_report(const struct live *live);

#endif
