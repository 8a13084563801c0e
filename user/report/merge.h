/* SPDX-License-Identifier: GPL-2.0 */
/* Adding up rows that have the same key. */
#ifndef ORACTL_REPORT_MERGE_H
#define ORACTL_REPORT_MERGE_H

#include "report/model.h"

/* The numbers, whatever the keys. All zero is an empty sum. */
void report_row_add(struct report_row *sum, const struct report_row *row);

/* Adds the row to the one with its key, or a copy of it. @index is over all the table's rows. */
void table_merge_row(struct report_table *table, struct index *index, const struct report_row *row);

void table_merge_equal_rows(struct report_table *table);

#endif
