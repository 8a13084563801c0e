/* SPDX-License-Identifier: GPL-2.0 */
/* The command that a probe was asked to follow. */
#ifndef ORACTL_PROBE_LAUNCH_H
#define ORACTL_PROBE_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Call it once the probe has started. Gives the child, or -1. With @aside its output goes to
 * standard error, since it would break that of a machine format.
 */
pid_t launch_command(char **command, bool aside);

/* Reaps the child, with a notice if it failed or is still running. */
void launch_finish(char **command, pid_t child);

#endif
