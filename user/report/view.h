/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of one table that a report shows, in their rank, and what it leaves out. */
#ifndef ORACTL_REPORT_VIEW_H
#define ORACTL_REPORT_VIEW_H

#include "report/writer.h"

#define BLOCK_POWERS 64

struct view {
	const struct report *report;
	const struct report_probe *probe;
	unsigned int table;
	const struct ot_table_spec *spec;
	const struct report_row **rows;
	size_t nr_rows;
	size_t nr_omitted; /* below the top */
	size_t nr_hidden;
	uint64_t hidden_count;
	/* Of all rows that are not hidden: */
	uint64_t count;
	uint64_t blocks_from[BLOCK_POWERS]; /* see row_blocks_from() */
};

struct view view_of(const struct report *report, const struct report_probe *probe,
		    unsigned int table, const struct report_options *options);
void view_free(struct view *view);
#define __view __attribute__((cleanup(view_free)))

/* The table's note, the probe's own share of its values, and the rows left out. See remark(). */
void view_remark(FILE *out, const struct view *view);

/* The blocks read from 2^power times up to, but without, twice that. */
uint64_t blocks_in_octave(const uint64_t blocks_from[BLOCK_POWERS], unsigned int power);

#endif
