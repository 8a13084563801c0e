/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The argp children that commands share. A parent points state->child_inputs[] at each one's input
 * on ARGP_KEY_INIT. All zero is each input's default.
 */
#ifndef ORACTL_COMMANDS_OPTIONS_H
#define ORACTL_COMMANDS_OPTIONS_H

#include <argp.h>
#include <stdint.h>

#include "report/format.h"

/* Each is 0 if it was not given. */
struct timing {
	uint64_t interval_ns;
	uint64_t count;
	uint64_t duration_ns;
};

extern const struct argp format_argp; /* --format: enum format */
extern const struct argp rows_argp; /* --top, --fine, --idle: struct report_options */
extern const struct argp report_argp; /* both of those: struct report_options */
extern const struct argp duration_argp; /* --duration: struct timing */

/* INTERVAL [COUNT], from the arguments that the parent does not take: struct timing. */
extern const struct argp interval_argp;

/* The parser of a command that takes at most one NAME: const char *. */
error_t parse_probe_name(int key, char *arg, struct argp_state *state);

/* These end the program with a usage error that names what, as in "--count". */
uint64_t option_duration(const struct argp_state *state, const char *what, const char *text);
uint64_t option_count(const struct argp_state *state, const char *what, const char *text);
size_t option_top(const struct argp_state *state, const char *text);

/* For a command with formats of its own, and so a --format of its own. */
error_t option_format(const struct argp_state *state, const char *text, const char *choices,
		      enum format *format);

#endif
