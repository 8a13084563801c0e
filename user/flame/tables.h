/* SPDX-License-Identifier: GPL-2.0 */
/* A flame as tables: its top functions, layers, keys and stacks. */
#ifndef ORACTL_FLAME_TABLES_H
#define ORACTL_FLAME_TABLES_H

#include <stdio.h>

#include "flame/model.h"
#include "report/format.h"

struct table_options {
	enum format format;
	size_t top; /* rows of each table; 0 is a screenful of text, and all of JSON and CSV */
	bool by_stack;
	const char *inside; /* a function's name or glob, or NULL */
	bool is_repeated; /* an earlier interval has been written */
};

void tables_write(FILE *out, const struct flame *flame, const struct table_options *options);

#endif
