/* SPDX-License-Identifier: GPL-2.0 */
/* Waits and I/O that are still open at a report. No table has them: those count at the end. */
#ifndef ORACTL_REPORT_PENDING_H
#define ORACTL_REPORT_PENDING_H

#include <stdint.h>

#include "oratrace/abi.h"
#include "util/json.h"

#define PENDING_KEYS 2

struct pending_row {
	char *key[PENDING_KEYS]; /* NULL if it is not known */
	uint64_t count;
	uint64_t oldest_ns; /* a lower bound of the oldest one's age */
};

/* All zero is a table that nobody has looked for, which is not written. */
struct pending_table {
	const char *key_names[PENDING_KEYS];
	struct pending_row *rows;
	size_t row_count;
};

/* The row with these keys, which is added with a count of 0 if needed. Earlier rows may move. */
struct pending_row *pending_get_row(struct pending_table *table, const char *first_key,
				    const char *second_key);

void pending_copy(struct pending_table *copy, const struct pending_table *table);
void pending_free(struct pending_table *table);

/* A table on @out. With @out NULL each row is a notice that names @probe. */
void pending_write_text(FILE *out, const struct ot_probe_info *probe,
			const struct pending_table *table);

/* The member "open" of the current object. */
void pending_write_json(struct json *json, const struct pending_table *table);

#endif
