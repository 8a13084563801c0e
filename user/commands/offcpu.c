// SPDX-License-Identifier: GPL-2.0
#include "commands/command.h"
#include "commands/probe_options.h"
#include "commands/stack_run.h"

enum {
	OPTION_MIN_DURATION = 0x100,
	OPTION_WALL,
	OPTION_HISTOGRAMS,
};

struct arguments {
	struct stack_options run;
	struct profile_output output;
	bool wall;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct stack_request *wanted = &arguments->run.wanted;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->run;
		state->child_inputs[1] = &arguments->output;
		return 0;
	case OPTION_MIN_DURATION:
		wanted->least_ns = option_duration(state, "--min-duration", arg);
		return 0;
	case OPTION_WALL:
		arguments->wall = true;
		return 0;
	case OPTION_HISTOGRAMS:
		arguments->run.histograms = true;
		return 0;
	case ARGP_KEY_END:
		if (wanted->hz && !arguments->wall)
			argp_error(state, "--frequency is for the samples that --wall adds");
		if (arguments->wall && !wanted->hz)
			wanted->hz = DEFAULT_SAMPLE_HZ;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "min-duration", OPTION_MIN_DURATION, "TIME", 0,
	  "Take no stack for shorter waits, as in 1ms, and only add them up", 0 },
	{ "wall", OPTION_WALL, NULL, 0, "Add the time on the CPU, so that all of it is there", 0 },
	{ "histograms", OPTION_HISTOGRAMS, NULL, 0,
	  "Give each stack's histogram, as text, json or csv", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &stack_argp, 0, "Whose waits (default: those of every process), and for how long:", 1 },
	{ &profile_output_argp, 0, "The report:", 2 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[-- COMMAND...]",
	.doc = "Show where threads wait: the time that they were blocked or in a run queue, by "
	       "stack.\v"
	       "--by takes event, sql, and expressions as add-probe does; the default is comm. A "
	       "wait that began before the run or outlasts it is under [clipped].\n\n"
	       "Examples:\n"
	       "  oractl offcpu --pid 4242 --duration 10\n"
	       "  oractl offcpu --instance orcl --by event --min-duration 1ms --output waits.html\n"
	       "  oractl offcpu --wall --output wall.html -- ./program",
};

static int run(struct arguments *arguments)
{
	if (arguments->run.histograms && arguments->output.format >= FORMATS)
		return fail_usage("--histograms come as text, json or csv");
	return run_stacks(&arguments->run, &arguments->output);
}

int command_offcpu(int argc, char **argv)
{
	struct arguments arguments = { .run = { .request.what = "offcpu", .wanted.off_cpu = true },
				       .output.by_stack = true };
	int result;

	take_command(&argc, argv, &arguments.run.request);
	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	result = profile_output_open(&arguments.output) ?: run(&arguments);
	return profile_output_close(&arguments.output) ?: result;
}
