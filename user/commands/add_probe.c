// SPDX-License-Identifier: GPL-2.0
#include "commands/add_probe.h"

#include <string.h>

#include "commands/command.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "oracle/plan.h"

enum {
	OPTION_NAME = 0x100,
	OPTION_NOTIFY,
};

struct arguments {
	struct request request;
	struct live live;
};

static void check_arguments(struct argp_state *state, struct arguments *arguments)
{
	const struct report_options *options = &arguments->live.options;
	struct request *request = &arguments->request;

	if (!request->what)
		argp_error(state, "say what to probe, such as waits, blockio or a function");
	request->persistent = !request->command && !arguments->live.timing.duration_ns;
	if (request->persistent &&
	    (options->format || options->top || options->fine || options->idle))
		argp_error(
			state,
			"this probe stays, and oractl report takes the options for its report; for a report now, add --duration or -- COMMAND");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct request *request = &arguments->request;
	void *inputs[] = { request, request, request, &arguments->live.timing,
			   &arguments->live.options };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_NAME:
		request->name = arg;
		return 0;
	case OPTION_NOTIFY:
		request->notify_ns = option_duration(state, "--notify", arg);
		return 0;
	case ARGP_KEY_ARG:
		take_what(state, request, arg);
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, arguments);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "name", OPTION_NAME, "NAME", 0, "Call the probe NAME (default: WHAT)", 0 },
	{ "notify", OPTION_NOTIFY, "DURATION", 0,
	  "Tell monitor and record of each event that takes longer, such as 20ms", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 1 },
	{ &event_argp, 0, "Which events:", 2 },
	{ &table_argp, 0, "What to keep (default: a count):", 3 },
	{ &duration_argp, 0, "To report at the end and leave nothing behind:", 4 },
	{ &report_argp, 0, "For that report:", 5 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "WHAT [-- COMMAND...]",
	.doc = "Start counting or timing something. The probe stays until del-probe. With a COMMAND, "
	       "it follows that alone, and reports when it exits.\v"
	       "WHAT is waits, lio, syncio, aio, uring, blockio (or its parts diskio and volumeio), "
	       "FUNCTION, FUNCTION+OFFSET, usdt:PROVIDER:NAME, "
	       "kernel:FUNCTION, syscall:NAME, tracepoint:NAME, timer:HZ or offcpu:TIME. "
	       "Names may be globs.\n\n"
	       "Expressions are as in C, with arg0..., retval, latency, %registers, pid, tid, comm, "
	       "cpu, func, ustack, kstack, "
	       "reads such as u32(arg0 + 8), str(arg0), contains(), startswith(), hex(), "
	       "and times such as 10ms.\n\n"
	       "Examples:\n"
	       "  oractl add-probe waits\n"
	       "  oractl add-probe blockio --by comm\n"
	       "  oractl add-probe malloc --binary libc --hist arg0 -- ls -l\n"
	       "  oractl add-probe kernel:vfs_fsync_range --latency --by comm\n"
	       "  oractl add-probe syscall:pread64 --where 'latency > 10ms' --by comm,arg0\n"
	       "  oractl add-probe usdt:postgresql:query__start --pid 4242 \\\n"
	       "      --until usdt:postgresql:query__done --by 'str(arg0)'",
};

void add_probe_parse(int argc, char **argv, struct request *request)
{
	struct arguments arguments = { 0 };

	take_command(&argc, argv, &arguments.request);
	argp_parse(&argp, argc, argv, ARGP_NO_HELP, NULL, &arguments);
	*request = arguments.request;
}

int command_add_probe(int argc, char **argv)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct arguments arguments = { 0 };
	struct request *request = &arguments.request;

	take_command(&argc, argv, request);
	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	return plan_request(request, &plan) ?: run_plan(&plan, request, &arguments.live);
}
