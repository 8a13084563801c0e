// SPDX-License-Identifier: GPL-2.0
#include "commands/command.h"
#include "commands/probe_options.h"
#include "commands/profile_input.h"
#include "commands/stack_run.h"
#include "util/units.h"

/* Long enough for a few samples of a thread that spins. */
#define MOMENT_NS (100 * NS_PER_MS)

enum {
	OPTION_ONCE = 0x100,
};

struct arguments {
	struct stack_options run;
	struct profile_input input;
	struct profile_output output;
	bool once;
};

static bool asks_for_a_run(const struct arguments *arguments)
{
	const struct stack_options *run = &arguments->run;
	const struct request *request = &run->request;

	return request->pid || request->instance || request->command || request->binary ||
	       request->where || request->by_count || run->wanted.hz ||
	       run->wanted.frame_pointers || run->timing.duration_ns || run->timing.interval_ns ||
	       arguments->once;
}

/* A hung thread either waits or spins, so both are looked at. */
static void look_once(struct argp_state *state, struct arguments *arguments)
{
	struct stack_options *run = &arguments->run;
	struct request *request = &run->request;

	if (!request->pid && !request->instance)
		argp_error(state, "--once needs --pid or --instance");
	if (run->timing.duration_ns || run->timing.interval_ns)
		argp_error(state, "--once takes a moment, and no --duration or INTERVAL");
	if (!request->by_count) {
		request->by[request->by_count++] = "comm";
		request->by[request->by_count++] = "tid";
	}
	run->timing.duration_ns = MOMENT_NS;
	run->wanted.off_cpu = true;
	arguments->output.by_stack = true;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	(void)arg;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->run;
		state->child_inputs[1] = &arguments->run.timing;
		state->child_inputs[2] = &arguments->input;
		state->child_inputs[3] = &arguments->output;
		return 0;
	case OPTION_ONCE:
		arguments->once = true;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (arguments->input.path && asks_for_a_run(arguments))
			argp_error(state, "--input takes no samples, and so no options for them");
		if (arguments->run.timing.interval_ns &&
		    !profile_output_repeats(&arguments->output))
			argp_error(state,
				   "this format holds one profile; give --duration, not INTERVAL");
		if (arguments->once)
			look_once(state, arguments);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "once", OPTION_ONCE, NULL, 0, "Show where each thread is now, running or not", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &stack_argp, 0,
	  "Whose samples (default: those of the whole host), and for how long:", 1 },
	{ &interval_argp, 0, NULL, 0 },
	{ &profile_input_argp, 0, "Or stacks that were taken before:", 2 },
	{ &profile_output_argp, 0, "The report:", 3 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]] [-- COMMAND...]",
	.doc = "Show where the CPU time goes, in Oracle's terms.\v"
	       "--by takes event, sql, and expressions as add-probe does; the default is comm.\n\n"
	       "Examples:\n"
	       "  oractl profile 5\n"
	       "  oractl profile --pid 4242 --duration 30 -o flame.html\n"
	       "  oractl profile --instance orcl --by sql --plan --duration 30\n"
	       "  oractl profile --pid 4242 --once\n"
	       "  oractl profile --input stacks.folded -o flame.html",
};

int command_profile(int argc, char **argv)
{
	struct arguments arguments = { .run.request.what = "profile" };
	struct stack_options *run = &arguments.run;
	int result;

	take_command(&argc, argv, &run->request);
	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (arguments.input.path)
		return profile_from_input(&arguments.input, &arguments.output);
	if (!run->wanted.hz)
		run->wanted.hz = DEFAULT_SAMPLE_HZ;
	result = profile_output_open(&arguments.output) ?: run_stacks(run, &arguments.output);
	return profile_output_close(&arguments.output) ?: result;
}
