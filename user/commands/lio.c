// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/command.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "oracle/plan.h"

struct arguments {
	struct request request;
	struct live live;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct request *request = &arguments->request;
	struct live *live = &arguments->live;
	void *inputs[] = { request,	  request,	 request,	request,
			   &live->timing, &live->timing, &live->options };

	(void)arg;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	memcpy(state->child_inputs, inputs, sizeof(inputs));
	return 0;
}

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 1 },
	{ &where_argp, 0, "Which reads:", 2 },
	{ &by_argp, 0, NULL, 3 },
	{ &latency_argp, 0, NULL, 4 },
	{ &duration_argp, 0, "The report:", 5 },
	{ &interval_argp, 0, NULL, 0 },
	{ &report_argp, 0, NULL, 6 },
	{ 0 },
};

static const struct argp argp = {
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Count Oracle's logical reads, consistent and current, by tablespace and object. The "
	       "report comes every INTERVAL seconds, after --duration, or on Ctrl-C.\v"
	       "--by takes the place of tablespace and object. It takes session, sql, process, and "
	       "expressions as add-probe does. These may use kind, tablespace, object, data_object, "
	       "rdba and the session's fields.\n\n"
	       "Examples:\n"
	       "  oractl lio --duration 10\n"
	       "  oractl lio --by process 5\n"
	       "  oractl lio --by sql,object --where 'kind == \"current\"'\n"
	       "  oractl lio --latency --pid 4242",
};

int command_lio(int argc, char **argv)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct arguments arguments = { .request.what = "lio" };
	struct request *request = &arguments.request;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	return plan_request(request, &plan) ?: run_plan(&plan, request, &arguments.live);
}
