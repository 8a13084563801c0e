/* SPDX-License-Identifier: GPL-2.0 */
/* What a report holds: probes, their tables and their rows. It needs no module. */
#ifndef ORACTL_REPORT_MODEL_H
#define ORACTL_REPORT_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "oratrace/abi.h"
#include "report/pending.h"
#include "util/index.h"
#include "util/units.h"

struct report_row {
	__u64 key[OT_MAX_COLUMNS]; /* typed by the table's columns; the rest are 0 */
	__int128 sum;
	uint64_t count;
	int64_t min;
	int64_t max;
	size_t nr_buckets;
	struct ot_bucket *buckets; /* in rising order, none empty */
	bool is_hidden; /* an idle wait, in a row that has no label to say so */
};

struct report_table {
	struct report_row *rows;
	size_t nr_rows;
};

struct report_text {
	uint64_t id;
	uint16_t flags; /* OT_TEXT_LABEL among them for a label */
	size_t length;
	char *bytes; /* NULL if the id is known to have no text */
};

struct report_probe {
	struct ot_probe_info info; /* info.spec.table[i] describes table[i] */
	struct report_table table[OT_MAX_TABLES];
	uint64_t elapsed_ns; /* the time that the numbers cover */
	bool restarted; /* in this interval it was reset, or deleted and added again */
	char uncovered[OT_MESSAGE_SIZE]; /* running instances that it does not trace, or "" */
	struct pending_table pending;
	struct report_text *texts;
	size_t nr_texts;
	struct index text_index;
};

/* All zero is an empty report. */
struct report {
	struct report_probe *probes;
	size_t nr_probes;
	uint64_t time_ns; /* since 1970, when it was read */
	bool is_interval;
};

void report_free(struct report *report);
#define __report __attribute__((cleanup(report_free)))

/* Earlier probes may move. */
struct report_probe *report_add_probe(struct report *report, const struct ot_probe_info *info);
void report_drop_last_probe(struct report *report);

/* Copies the row and its row->nr_buckets buckets. */
void report_add_row(struct report_table *table, const struct ot_row *row,
		    const struct ot_bucket *buckets);

uint64_t status_lost(const struct ot_probe_status *status);
size_t probe_count_rows(const struct report_probe *probe);

/* The part of elapsed_ns in which the probe was counting. */
uint64_t probe_get_covered_ns(const struct report_probe *probe);

/* @count per second of covered time, or 0 if none is covered. After a pause it is an estimate. */
double probe_get_rate(const struct report_probe *probe, uint64_t count);

/* The same for a table cell: an estimate starts with '~'. */
struct shown probe_format_rate(const struct report_probe *probe, uint64_t count);

/* Copies the bytes, in place of any that the id had. */
void report_set_text(struct report_probe *probe, const struct report_text *text);
const struct report_text *report_find_text(const struct report_probe *probe, uint64_t id,
					   bool is_label);

/* The label of the row's key in that column, or NULL. */
const struct report_text *row_label(const struct report_probe *probe,
				    const struct ot_table_spec *table, const struct report_row *row,
				    unsigned int column);

/* An idle wait, which is shown only on request. */
bool row_is_hidden(const struct report_probe *probe, const struct ot_table_spec *table,
		   const struct report_row *row);

static inline bool table_has_sum(const struct ot_table_spec *table)
{
	return table->kind != OT_TABLE_COUNT && table->kind != OT_TABLE_BLOCKS;
}

static inline bool table_has_histogram(const struct ot_table_spec *table)
{
	return table->kind == OT_TABLE_HISTOGRAM || table->kind == OT_TABLE_LINEAR;
}

/* The least and greatest value of an interval are known only from buckets. */
bool row_has_extremes(const struct report *report, const struct ot_table_spec *table,
		      const struct report_row *row);

/* For a row with at least one bucket. */
int64_t row_percentile(const struct ot_table_spec *table, const struct report_row *row,
		       unsigned int percent);

/* For a row of a block table: the blocks read at least 2^power times. Power 0 is all distinct. */
uint64_t row_blocks_from(const struct report_row *row, unsigned int power);

#endif
