/* SPDX-License-Identifier: GPL-2.0 */
/* What oractl report --format prometheus shares with oractl export. */
#ifndef ORACTL_COMMANDS_EXPORT_H
#define ORACTL_COMMANDS_EXPORT_H

#include <argp.h>

#include "client/client.h"
#include "metrics/metrics.h"

extern const struct argp metrics_argp; /* --rows, --include: struct metrics_options */

/* Writes the metrics of the named probe, or of all that stay, to standard output. */
int export_once(struct client *client, const char *name, const struct metrics_options *options);

#endif
