/* SPDX-License-Identifier: GPL-2.0 */
/* Inside report/: what writes each format. */
#ifndef ORACTL_REPORT_INTERNAL_H
#define ORACTL_REPORT_INTERNAL_H

#include "report/view.h"

void write_text(const struct report_writer *writer, const struct report *report);
void write_csv(struct report_writer *writer, const struct report *report);

/* With a source, each row of a block table lists its blocks; only that can fail. */
int write_json(const struct report_writer *writer, const struct report *report,
	       const struct block_source *source);

void write_histogram(FILE *out, const struct ot_table_spec *table, const struct report_row *row,
		     bool fine);
void write_block_frequency(FILE *out, const struct view *view);

/* remark_on_status(), and a restart within the interval. */
void remark_on_probe(FILE *out, const struct report_probe *probe);

#endif
