/* SPDX-License-Identifier: GPL-2.0 */
/* The argp children of commands that make probes. The input of each is a struct request. */
#ifndef ORACTL_COMMANDS_PROBE_OPTIONS_H
#define ORACTL_COMMANDS_PROBE_OPTIONS_H

#include <argp.h>

#include "probe/request.h"

extern const struct argp file_argp; /* --binary, --pid */
extern const struct argp target_argp; /* those, --instance and --force */
extern const struct argp process_argp; /* the same for kernel events: --help omits --binary */
extern const struct argp event_argp; /* --where, --by, --latency, --until, --count */
extern const struct argp where_argp, by_argp, latency_argp; /* one of those each */
extern const struct argp table_argp; /* --hist, --linear, --sum */

/* Takes "-- COMMAND..." off the arguments, before argp_parse(). */
void take_command(int *argc, char **argv, struct request *request);

/* For ARGP_KEY_ARG. */
void take_what(struct argp_state *state, struct request *request, const char *word);

/* Cuts the first expression off a list, which becomes NULL after the last. */
char *next_expression(char **list);

#endif
