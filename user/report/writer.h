/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a report, or a series of intervals, in the chosen format. */
#ifndef ORACTL_REPORT_WRITER_H
#define ORACTL_REPORT_WRITER_H

#include <stdio.h>

#include "report/format.h"
#include "report/model.h"

#define REPORT_ALL_ROWS SIZE_MAX
#define REPORT_TEXT_ROWS 50

struct report_writer;

/* All zero is the default. */
struct report_options {
	enum format format;
	size_t top; /* rows of each table; 0 is REPORT_TEXT_ROWS in text, and else all */
	bool fine; /* a bar for every bucket */
	bool idle; /* also the rows with a hidden label */
	/* A command's own layout, in place of the format's. */
	void (*write)(const struct report_writer *writer, const struct report *report);
};

/* Gives false to end the stream. */
typedef bool block_taker(void *context, const struct ot_block_count *blocks, size_t count);

/* Where the count of each block comes from: there are too many for the model. */
struct block_source {
	int (*stream)(void *context, const struct report_probe *probe, unsigned int table,
		      const struct report_row *row, block_taker *take, void *take_context);
	void *context;
};

/* Set out and options, and zero the rest. */
struct report_writer {
	FILE *out;
	struct report_options options;
	size_t nr_written;
	char **csv_keys; /* the key columns, fixed by the header */
	size_t nr_csv_keys;
};

void report_write(struct report_writer *writer, const struct report *report);

/* Writes every block of the report's one probe, in constant memory. */
int report_write_blocks(const struct report_writer *writer, const struct report *report,
			const struct block_source *source);

void report_writer_free(struct report_writer *writer);
#define __report_writer __attribute__((cleanup(report_writer_free)))

#endif
