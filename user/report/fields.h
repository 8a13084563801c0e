/* SPDX-License-Identifier: GPL-2.0 */
/* A row's key as every format shows it: ids become texts, and a label may be a field of its own. */
#ifndef ORACTL_REPORT_FIELDS_H
#define ORACTL_REPORT_FIELDS_H

#include "report/model.h"

#define MAX_FIELDS (2 * OT_MAX_COLUMNS)

struct field {
	const char *name;
	bool is_number;
	char *bytes; /* with a NUL after them; NULL for a label that is missing */
	size_t length;
};

struct fields {
	size_t count;
	struct field field[MAX_FIELDS];
};

/* The names and kinds alone, with nothing to free. */
struct fields fields_of_table(const struct ot_table_spec *table);

struct fields fields_of_row(const struct report_probe *probe, const struct ot_table_spec *table,
			    const struct report_row *row);
void fields_free(struct fields *fields);
#define __fields __attribute__((cleanup(fields_free)))

/* The field's value, safe for a terminal or as CSV. Allocated. */
char *field_for_terminal(const struct field *field);
char *field_for_csv(const struct field *field);

/* How a text with these OT_TEXT_ flags is marked at its end: "" if it is whole. */
const char *text_mark(unsigned int flags, size_t length);

#endif
