/* SPDX-License-Identifier: GPL-2.0 */
/* Between instants and what a wall clock shows. A wall time is counted as if it were UTC. */
#ifndef ORACTL_HISTORY_CALENDAR_H
#define ORACTL_HISTORY_CALENDAR_H

#include <stdbool.h>

#include "util/units.h"

#define SECONDS_PER_DAY 86400

/* How far the local clock is ahead of UTC at that instant, in seconds. */
long local_offset(time_t instant);

/*
 * Gives the number of instants at which the local clock shows that time, earliest first: 2 if it
 * was put back over it. If it was put forward over it there is none, and instants[0] is as far
 * after the change as the wall time is.
 */
int local_instants(time_t wall, time_t instants[2]);

/*
 * Makes a region such as Europe/Berlin, in any letter case, the local time zone. *before is for
 * zone_leave(), which undoes it.
 */
int zone_enter(const char *region, char **before);
void zone_leave(char *before);

#endif
