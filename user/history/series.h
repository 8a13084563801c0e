/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded rows of probes, added up over a period. */
#ifndef ORACTL_HISTORY_SERIES_H
#define ORACTL_HISTORY_SERIES_H

#include "history/coverage.h"
#include "history/slices.h"

/* The selections that a row's key can meet, under the same names. */
#define SERIES_COLUMNS \
	(COLUMN_BIT(THREAD_INSTANCE) | COLUMN_BIT(THREAD_EVENT) | COLUMN_BIT(THREAD_WAIT))

struct series_sum {
	struct stored_series series;
	bool is_wanted;
	struct report_row row;
	struct report_row *slices; /* see series_read_slices() */
};

struct probe_sum {
	uint32_t name;
	bool is_wanted; /* one of its rows is, or rows are not being selected */
	struct ot_probe_status status; /* hits, losses, and the time that it was paused */
	uint64_t covered_ms;
	uint64_t *slices_ms;
	struct coverage coverage;
};

/* Set the first two, and zero the rest. */
struct series_sums {
	struct inquiry *inquiry;
	/* Whether a row without the selection's key passes, as a disk's does for --instance. */
	bool spares_other_keys;
	struct period period; /* of the sums */
	struct series_sum *series;
	size_t nr_series;
	struct probe_sum *probes;
	size_t nr_probes;
	struct index series_index, probe_index;
	const struct slices *slices;
};

/* The sums start from zero. Probes and series that were met before stay, and so do their gaps. */
void series_read(struct series_sums *sums, struct period period);

/* Fills the array at .slices of those series that were given one, and each probe's slices_ms. */
void series_read_slices(struct series_sums *sums, const struct slices *slices);

/* NULL if there are too many. */
struct probe_sum *series_probe(struct series_sums *sums, uint32_t name);

/* Whether it is a histogram of times with some events, in its probe's first table. */
bool series_is_latency(const struct series_sum *sum);

/* "orcl, log file sync", or its probe if it has no keys. Allocated. */
char *series_title(const struct inquiry *inquiry, const struct stored_series *series);

/* Octave N holds the times from 2^(N-1) up to 2^N microseconds, and octave 0 all below. */
#define OCTAVES 56
void row_add_octaves(const struct report_row *row, uint64_t counts[OCTAVES]);

/* Fills the empty report. */
void series_to_report(struct series_sums *sums, struct report *report);

void series_sums_free(struct series_sums *sums);
#define __series_sums __attribute__((cleanup(series_sums_free)))

#endif
