/* SPDX-License-Identifier: GPL-2.0 */
/* The time that a report is about, from its ends as people type them. */
#ifndef ORACTL_HISTORY_PERIOD_H
#define ORACTL_HISTORY_PERIOD_H

#include "store/archive.h"
#include "util/units.h"

/*
 * Either text may be NULL. A missing end is @length_ms from the other one. If that is 0, the
 * period lasts until @now, or for an hour before @to. With neither it ends at @now.
 */
int period_parse(const char *from, const char *to, uint64_t length_ms, int64_t now,
		 struct period *period);

/* In local time: "2030-01-31 09:00:00 to 10:00:00 CET". Allocated. */
char *period_text(struct period period);

/* In its two greatest units: "1 h 5 min". */
struct shown show_length(int64_t ms);

#endif
