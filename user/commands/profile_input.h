/* SPDX-License-Identifier: GPL-2.0 */
/* oractl profile --input: stacks from a file, which needs neither the module nor root. */
#ifndef ORACTL_COMMANDS_PROFILE_INPUT_H
#define ORACTL_COMMANDS_PROFILE_INPUT_H

#include "commands/profile_output.h"

struct profile_input {
	const char *path; /* NULL without --input */
	uint64_t unit_ns; /* 0 for samples */
};

extern const struct argp profile_input_argp; /* --input, --unit: struct profile_input */

/* The whole command: it opens, writes and closes the output. */
int profile_from_input(const struct profile_input *input, struct profile_output *output);

#endif
