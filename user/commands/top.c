// SPDX-License-Identifier: GPL-2.0
/* oractl top: samples threads, reads the disks and takes keys, each when it is due. */
#include "top/top.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/live.h"
#include "commands/thread_options.h"
#include "oracle/plan.h"
#include "oratrace/names.h"
#include "probe/attach.h"
#include "top/screen.h"
#include "util/alloc.h"

#define SAMPLE_PERIOD (100 * NS_PER_MS)
#define LONGEST_PERIOD (500 * NS_PER_MS) /* from a second on, the sampler would see gaps */
#define REST_PER_WORK 20 /* sampling slows down rather than take over 5% of a core */
#define SHORTEST_INTERVAL SAMPLE_PERIOD

enum {
	OPTION_BY = 0x100,
};

struct session {
	struct thread_selection selection;
	struct sampler_options sampling;
	struct column_list by;
	struct timing timing;
	struct sampler *sampler;
	struct client *client; /* NULL while there is no probe on the disks */
	uint32_t probe;
	struct top top;
	uint64_t next_sample, next_update; /* on the monotonic clock */
	uint64_t updates;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct session *session = state->input;
	void *inputs[] = { &session->selection, &session->sampling.kind, &session->timing };
	uint64_t *interval = &session->timing.interval_ns;

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_BY:
		if (column_list_parse(&session->by, arg))
			argp_error(state, "--by: %s", error_text());
		return 0;
	case ARGP_KEY_END:
		*interval = *interval ?: NS_PER_SECOND;
		if (*interval < SHORTEST_INTERVAL || *interval > RECENT_NS)
			argp_error(state, "INTERVAL is from 0.1 to 60 seconds");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "by", OPTION_BY, "COLUMN,...", 0,
	  "Start with these columns, as in oractl threads (default: sessions)", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &thread_selection_argp, 0, "Which threads:", 1 },
	{ &sampler_argp, 0, "From where:", 2 },
	{ .argp = &interval_argp },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Show the active sessions, the top waits and SQL, and a heat map of disk latency, anew "
	       "every INTERVAL (default: a second). ? lists the keys, and q quits.\v"
	       "Without root or the module it shows what /proc gives. For a file or a pipe, use "
	       "oractl threads.\n\n"
	       "Examples:\n"
	       "  oractl top\n"
	       "  oractl top --instance orcl --by db_user,sql 5",
};

static void remark_on_disks(struct top *top, char *remark)
{
	free(top->disk_remark);
	top->disk_remark = remark;
}

static void give_up_disks(struct session *session)
{
	const char *cause = error_text();

	remark_on_disks(&session->top,
			xasprintf("No disk latency: %.*s", (int)strcspn(cause, "\n"), cause));
	client_close(&session->client);
	disks_free(&session->top.disks);
}

/* Requests alone, so that an I/O through a volume counts once. */
static void watch_disks(struct session *session)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };

	session->client = client_open();
	if (!session->client || plan_request(&(struct request){ .what = "diskio" }, &plan) ||
	    plan_attach(&plan, session->client))
		give_up_disks(session);
	session->probe = plan.spec.id;
}

static char *describe_shortfall(const struct ot_probe_info *probe, const struct report *before)
{
	if (probe->status.state == OT_STATE_THROTTLED)
		return xasprintf("Disk rates are estimates, since the probe is throttled: %s",
				 probe->status.reason);
	for (int loss = 0; before->nr_probes && loss < OT_LOSSES; loss++) {
		uint64_t earlier = before->probes->info.status.lost[loss];

		if (probe->status.lost[loss] > earlier)
			return xasprintf("I/Os not counted in the last interval: %s (%s)",
					 show_count(probe->status.lost[loss] - earlier).text,
					 ot_loss_words(loss)->meaning);
	}
	return NULL;
}

static void read_disks(struct session *session)
{
	struct live live = { .client = session->client, .probes = &session->probe, .nr_probes = 1 };
	struct report totals __report = { 0 };
	struct top *top = &session->top;

	if (!session->client)
		return;
	if (live_read_own(&live, false, &totals)) {
		give_up_disks(session);
		return;
	}
	remark_on_disks(top, describe_shortfall(&totals.probes->info, &top->disks.totals));
	top_update_disks(top, &totals);
}

static int take_sample(struct session *session)
{
	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID), rest;
	struct thread_snapshot snapshot;

	if (sampler_take(session->sampler, &session->top.recent.texts, &snapshot))
		return -1;
	recent_add(&session->top.recent, &snapshot);
	rest = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before) * REST_PER_WORK;
	rest = MIN(MAX(rest, SAMPLE_PERIOD), LONGEST_PERIOD);
	/* At random times, or work that comes at the same pace would always or never be seen. */
	session->next_sample = clock_ns(CLOCK_MONOTONIC) + rest * 3 / 4 + random() % (rest / 2);
	return 0;
}

static void update(struct session *session)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), interval = session->timing.interval_ns;
	struct top *top = &session->top;

	read_disks(session);
	top->source = sampler_status(session->sampler)->source;
	free(top->remarks);
	top->remarks = sampler_remarks(session->sampler);
	top_regroup(top);
	top_draw(top);
	session->next_update = now + interval - (now - session->next_update) % interval;
	session->updates++;
}

static int do_what_is_due(struct session *session)
{
	if (clock_ns(CLOCK_MONOTONIC) >= session->next_sample && take_sample(session))
		return -1;
	if (clock_ns(CLOCK_MONOTONIC) >= session->next_update)
		update(session);
	return 0;
}

/* After a freeze, the old samples are not of the last seconds any more. */
static void start_afresh(struct session *session)
{
	recent_free(&session->top.recent);
	disks_forget(&session->top.disks);
	session->next_sample = session->next_update = 0;
}

/* Gives false to quit, which it also does if the terminal is gone. */
static bool take_key(struct session *session)
{
	uint64_t due = MIN(session->next_sample, session->next_update);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct top *top = &session->top;
	bool was_frozen = top->is_frozen;
	int key;

	if (was_frozen)
		due = now + SAMPLE_PERIOD;
	timeout(due > now ? (int)((due - now) / NS_PER_MS) + 1 : 0);
	if (!was_frozen && due == session->next_sample)
		sampler_stand_by(session->sampler);
	key = getch();
	if (key == ERR)
		return isatty(STDIN_FILENO);
	if (key != KEY_RESIZE && !top_press(top, key))
		return false;
	if (was_frozen && !top->is_frozen)
		start_afresh(session);
	else
		top_draw(top);
	return true;
}

static int show(struct session *session)
{
	uint64_t count = session->timing.count ?: UINT64_MAX;
	int result = 0;

	/* First, so that ncurses leaves the signals to us. */
	pacer_catch_signals();
	if (screen_open())
		return -1;
	watch_disks(session);
	do
		if (!session->top.is_frozen)
			result = do_what_is_due(session);
	while (!result && session->updates <= count && !pacer_was_interrupted() &&
	       take_key(session));
	screen_close();
	return result;
}

int command_top(int argc, char **argv)
{
	struct session session = { .sampling = { .columns = ALL_THREAD_COLUMNS,
						 .selection = &session.selection,
						 .period_ns = SAMPLE_PERIOD } };
	int result;

	argp_parse(&argp, argc, argv, 0, NULL, &session);
	top_init(&session.top, &session.by);
	session.top.interval_ns = session.timing.interval_ns;
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
		if (!thread_selection_check_instances(&session.selection))
			session.sampler = sampler_open(&session.sampling);
		result = session.sampler ? show(&session) : -1;
	} else {
		result = fail("top needs a terminal; for a file or a pipe, use: oractl threads 1");
	}
	sampler_close(&session.sampler);
	client_close(&session.client);
	top_free(&session.top);
	selection_free(&session.selection);
	return result;
}
