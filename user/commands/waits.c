// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/command.h"
#include "commands/explain.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "oracle/plan.h"
#include "pending/pending.h"
#include "probe/attach.h"

enum {
	OPTION_EXPLAIN = 0x100,
};

struct arguments {
	struct request request;
	struct live live;
	bool explain;
	struct blocked_threads *blocked;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct request *request = &arguments->request;
	struct live *live = &arguments->live;
	void *inputs[] = {
		request, request, request, &live->timing, &live->timing, &live->options
	};

	(void)arg;
	if (key == ARGP_KEY_INIT)
		memcpy(state->child_inputs, inputs, sizeof(inputs));
	else if (key == OPTION_EXPLAIN)
		arguments->explain = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "explain", OPTION_EXPLAIN, NULL, 0,
	  "Divide each I/O wait event's time into block I/O, system call and run queue", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 1 },
	{ &where_argp, 0, "Which waits:", 2 },
	{ &by_argp, 0, NULL, 3 },
	{ &duration_argp, 0, "The report:", 5 },
	{ &interval_argp, 0, NULL, 0 },
	{ &report_argp, 0, NULL, 6 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Rank Oracle's wait events by time, with a histogram of each. The report comes every "
	       "INTERVAL seconds, after --duration, or on Ctrl-C.\v"
	       "--by takes session, sql, process, and expressions as add-probe does. These may use "
	       "event, event_id, wait_time, sid, serial, container, user, sql_hash, sql_id, object, "
	       "p1, p2 and p3.\n\n"
	       "Examples:\n"
	       "  oractl waits --duration 30\n"
	       "  oractl waits --explain --duration 30\n"
	       "  oractl waits --by session 5\n"
	       "  oractl waits --by sql --where 'wait_time > 10ms'\n"
	       "  oractl waits --by p1 --where 'event == \"db file sequential read\"'",
};

static bool poll_blocked_threads(void *blocked)
{
	blocked_threads_poll(blocked);
	return true;
}

static int read_totals(const void *context, bool is_last, struct report *totals)
{
	const struct arguments *arguments = context;

	return live_read_own(&arguments->live, is_last, totals) ?:
		       blocked_threads_collect(arguments->blocked, &totals->probes->pending);
}

static int follow_waits(struct plan *plan, struct arguments *arguments)
{
	struct client *client __client = client_open();
	struct blocked_threads *blocked __blocked_threads =
		client ? blocked_threads_open(BLOCKED_IN_WAIT, &arguments->request, client) : NULL;
	struct report nothing __report = { 0 };
	struct live *live = &arguments->live;
	struct pacer pacer;

	if (!blocked || plan_attach(plan, client))
		return -1;
	announce_plan(plan, &arguments->request, &live->timing);
	arguments->blocked = blocked;
	live->client = client;
	live->probes = &plan->spec.id;
	live->nr_probes = 1;
	pacer_start(&pacer, &live->timing, 0);
	pacer.chore = poll_blocked_threads;
	pacer.chore_context = blocked;
	return live_follow(&pacer, &live->options, &nothing, read_totals, arguments);
}

int command_waits(int argc, char **argv)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct arguments arguments = { .request.what = "waits" };
	struct request *request = &arguments.request;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (arguments.explain)
		return explain_waits(request, &arguments.live);
	return plan_request(request, &plan) ?: follow_waits(&plan, &arguments);
}
