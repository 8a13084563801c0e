/* SPDX-License-Identifier: GPL-2.0 */
/* The live run that oractl profile and oractl offcpu share. */
#ifndef ORACTL_COMMANDS_STACK_RUN_H
#define ORACTL_COMMANDS_STACK_RUN_H

#include "commands/options.h"
#include "commands/profile_output.h"
#include "stacks/plan.h"

struct stack_options {
	struct request request;
	struct stack_request wanted;
	struct timing timing;
	bool histograms; /* an ordinary report in place of weighted stacks */
};

/* Whose stacks, how they are taken, and for how long: struct stack_options. */
extern const struct argp stack_argp;

/* The output is open. */
int run_stacks(const struct stack_options *options, struct profile_output *output);

#endif
