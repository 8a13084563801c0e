/* SPDX-License-Identifier: GPL-2.0 */
/* Inside metrics/: the series of one table. */
#ifndef ORACTL_METRICS_SERIES_H
#define ORACTL_METRICS_SERIES_H

#include "metrics/metrics.h"
#include "report/fields.h"

#define MAX_BOUNDS 34

enum family {
	FAMILY_LATENCY,
	FAMILY_VALUE,
	FAMILY_EVENTS,
	FAMILIES
};

struct series {
	char *labels; /* as they are written, without the braces */
	__int128 sum;
	uint64_t counts[MAX_BOUNDS + 1]; /* up to each bound from the one before, and beyond */
};

struct series_set {
	enum family family;
	char *labels; /* those that all its series have */
	char *label_names[MAX_FIELDS]; /* NULL for a field that is withheld */
	int64_t bounds[MAX_BOUNDS]; /* each is the greatest value of some bucket in the module */
	size_t nr_bounds;
	struct series *series;
	size_t nr_series;
	struct index index;
};

struct metrics_probe {
	struct series_set table[OT_MAX_TABLES];
};

/* Says on standard error what it withholds. */
void series_set_init(struct series_set *set, const struct ot_probe_info *probe, unsigned int table,
		     const struct metrics_options *options);

/* Adds what an interval brought to that table. */
void series_set_add(struct series_set *set, const struct report_probe *change, unsigned int table,
		    const struct metrics_options *options);
void series_set_free(struct series_set *set);

/* name="value", whatever bytes the value has. Allocated. */
char *label_pair(const char *name, const char *value, size_t length);

#endif
