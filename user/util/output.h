/* SPDX-License-Identifier: GPL-2.0 */
/* Standard output is checked here, so that no single write has to be. */
#ifndef ORACTL_UTIL_OUTPUT_H
#define ORACTL_UTIL_OUTPUT_H

#include <stdbool.h>

/*
 * From now on, exiting after a failed write says so and gives status 1. A reader that went away,
 * such as head(1), is no failure.
 */
void output_watch(void);

/* Gives false once there is no point in writing more. */
bool output_flush(void);

#endif
