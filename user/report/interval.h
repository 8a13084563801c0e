/* SPDX-License-Identifier: GPL-2.0 */
/* Counters only grow, so an interval is the difference of two totals. */
#ifndef ORACTL_REPORT_INTERVAL_H
#define ORACTL_REPORT_INTERVAL_H

#include "report/model.h"

/* Fills the empty interval. A probe that is new, or was reset, counts from zero. */
void report_interval(const struct report *before, const struct report *after,
		     struct report *interval);

/* Whether it is the same probe, and has not been reset. */
bool report_continues(const struct ot_probe_info *before, const struct ot_probe_info *after);

#endif
