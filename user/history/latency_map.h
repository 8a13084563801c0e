/* SPDX-License-Identifier: GPL-2.0 */
/* The input of PyLatencyMap, which draws heat maps in a terminal. */
#ifndef ORACTL_HISTORY_LATENCY_MAP_H
#define ORACTL_HISTORY_LATENCY_MAP_H

#include <stdio.h>

#include "history/series.h"

/* It draws one histogram, so the latencies in the sums must be one probe's. Gives its name. */
int latency_map_choose(const struct series_sums *sums, bool with_idle, uint32_t *probe);

/* The sum of that probe's rows, as a record for each slice. */
void latency_map_write(FILE *out, struct series_sums *sums, const struct slices *slices,
		       bool with_idle, uint32_t probe);

#endif
