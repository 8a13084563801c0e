/* SPDX-License-Identifier: GPL-2.0 */
/* Prints events, one to a line. It allocates nothing for an event whose labels it has met. */
#ifndef ORACTL_TRACE_WRITER_H
#define ORACTL_TRACE_WRITER_H

#include <stdio.h>

#include "trace/texts.h"
#include "trace/trace.h"
#include "trace/wall_clock.h"

enum trace_format {
	TRACE_TEXT,
	TRACE_JSON,
	TRACE_CSV,
	TRACE_PERFETTO,
	TRACE_FORMATS
};

struct trace_output {
	FILE *out;
	enum trace_format format;
	const struct trace_kind *kinds;
	size_t kind_count;
	struct text_source texts;
	uint64_t started; /* on the clock of the events */
	const struct wall_clock *clock;
};

struct trace_writer;

struct trace_writer *writer_begin(const struct trace_output *output);
void writer_event(struct trace_writer *writer, const struct ot_event *event, unsigned int cpu);

/* Something that happened to the trace itself. Text leaves that to standard error. */
void writer_note(struct trace_writer *writer, uint64_t time, const char *note);

/* Hands what it holds to the FILE. */
void writer_flush(struct trace_writer *writer);

/* Closes the output with the totals, frees the writer, and gives the totals in words. Allocated. */
char *writer_end(struct trace_writer *writer, uint64_t time, const struct ot_probe_status *status);

#endif
