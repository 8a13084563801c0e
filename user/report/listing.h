/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flat table in any format. Cells are given in order, row after row, and are escaped here.
 * JSON is {"format": 1, NAME: [{COLUMN: CELL, ...}, ...]}.
 */
#ifndef ORACTL_REPORT_LISTING_H
#define ORACTL_REPORT_LISTING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "report/format.h"
#include "util/json.h"

struct listing_column {
	const char *name; /* in JSON and CSV */
	const char *title; /* in text; NULL leaves the column out of text */
	bool is_number;
};

struct listing;

struct listing *listing_begin(FILE *out, enum format format, const char *name,
			      const struct listing_column *columns, size_t nr_columns);

/* More rows for CSV that has its header already. */
struct listing *listing_continue_csv(FILE *out, const struct listing_column *columns,
				     size_t nr_columns);

/* The array alone, in a JSON object that is being written. */
struct listing *listing_begin_member(struct json *json, const char *name,
				     const struct listing_column *columns, size_t nr_columns);

/* NULL is a cell without a value. */
void listing_text(struct listing *listing, const char *text);
void listing_number(struct listing *listing, uint64_t number);

/* 0 is a cell without a value. */
void listing_unless_zero(struct listing *listing, uint64_t number);

/* A number, written as JSON has them, and how to show it to people. */
void listing_quantity(struct listing *listing, const char *number, const char *readable);

/* Text is written only now, and not at all if there are no rows. Frees the listing. */
void listing_end(struct listing *listing);

#endif
