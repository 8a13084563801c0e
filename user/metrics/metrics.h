/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes as Prometheus series. A table's oldest keys get a series each, and the rest share one. So
 * a key never changes series, and a new process that reads the same probes gives the same numbers.
 */
#ifndef ORACTL_METRICS_METRICS_H
#define ORACTL_METRICS_METRICS_H

#include <stdio.h>

#include "report/model.h"

#define METRICS_DEFAULT_ROWS 200
#define METRICS_MAX_ROWS 5000
#define METRICS_MAX_INCLUDED 16

/* All zero is the default. */
struct metrics_options {
	size_t rows; /* of each table, before they fold */
	bool idle; /* also the rows with a hidden label */
	/* Keys and values beyond those that are known to tell nothing of the traced data. */
	const char *included[METRICS_MAX_INCLUDED];
	size_t nr_included;
};

/* Set options, and zero the rest. */
struct metrics {
	struct metrics_options options;
	struct report totals;
	struct metrics_probe *probes; /* beside totals.probes */
};

/* Takes the totals, whose rows come newest first as the module gives them, and leaves it empty. */
void metrics_update(struct metrics *metrics, struct report *totals);

/* In the text format 0.0.4, without timestamps. @module is NULL if it could not be read. */
void metrics_write(FILE *out, const struct metrics *metrics, const struct ot_module_info *module);

void metrics_free(struct metrics *metrics);
#define __metrics __attribute__((cleanup(metrics_free)))

#endif
