// SPDX-License-Identifier: GPL-2.0
#include "doctor/doctor.h"

#include "commands/command.h"
#include "commands/options.h"
#include "util/units.h"

enum {
	OPTION_NAMES = 0x100,
};

struct arguments {
	enum format format;
	bool names;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	(void)arg;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->format;
	else if (key == OPTION_NAMES)
		arguments->names = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "names", OPTION_NAMES, NULL, 0,
	  "Add paths and causes, which a bug report should not have", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = (const struct argp_child[]){ { .argp = &format_argp }, { 0 } },
	.doc = "Check the kernel, the module and each Oracle home, and give the remedy for each "
	       "finding. The output names no host, user, instance or home, and is what a bug report "
	       "needs.\v"
	       "As root, with the module loaded, it probes the running instances for a few seconds, to "
	       "see whether the profiles hold. The exit status is 1 if there is a problem.\n\n"
	       "Examples:\n"
	       "  oractl doctor\n"
	       "  oractl doctor --format json",
};

int command_doctor(int argc, char **argv)
{
	struct findings findings __attribute__((cleanup(findings_free))) = { 0 };
	struct arguments arguments = { 0 };
	size_t problems;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	findings.with_names = arguments.names;
	/* They name paths and instances, and would be pasted along. */
	notices_mute(!arguments.names);
	examine_kernel(&findings);
	examine_oracle(&findings, examine_module(&findings));
	notices_mute(false);
	findings_write(&findings, arguments.format);
	problems = findings_count(&findings, VERDICT_PROBLEM);
	return problems ? fail("%zu problem%s found", problems, plural(problems)) : 0;
}
