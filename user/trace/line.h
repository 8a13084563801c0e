/* SPDX-License-Identifier: GPL-2.0 */
/* Private to the writer: a kind's line, worked out once, and the formats that frame it. */
#ifndef ORACTL_TRACE_LINE_H
#define ORACTL_TRACE_LINE_H

#include <string.h>

#include "client/ring.h"
#include "trace/writer.h"

#define NAMED_THREADS 4096

/* Text that is the same in every line of a kind. */
struct piece {
	char *bytes;
	size_t length;
};

struct cell {
	struct piece lead;
	const struct event_field *field;
	bool is_label; /* of the field, beside its number */
};

struct line {
	const struct trace_kind *kind;
	const struct event_field *pid, *tid, *comm, *duration; /* each may be NULL */
	struct piece name, tail;
	struct cell cells[2 * QUERY_MAX_KEYS];
	size_t cell_count;
};

struct trace_writer {
	struct trace_output output;
	const struct style *style;
	struct line *lines; /* by kind */
	const char **columns; /* the names of all kinds' cells, each once */
	size_t column_count;
	char *buffer, *end;
	uint64_t delivered;
	uint64_t second; /* since 1970, which .time_of_day shows */
	char time_of_day[sizeof("23:59:59.")];
	uint32_t named[NAMED_THREADS]; /* tids whose names Perfetto was given */
	struct text_cache texts;
};

/* Those that take @out give the new end. */
struct style {
	escaper *escape, *escape_kept; /* for a text in an event, and one that it names */
	const char *quote; /* around a number that is not decimal */
	const char *missing;
	/* Fills in the line's name and tail, and its cells' leads and order. */
	void (*prepare)(struct trace_writer *writer, struct line *line);
	void (*begin)(struct trace_writer *writer);
	char *(*event)(char *out, struct trace_writer *writer, const struct line *line,
		       const struct ot_event *event, unsigned int cpu);
	void (*note)(struct trace_writer *writer, uint64_t time, const char *note);
	void (*end)(struct trace_writer *writer, uint64_t time, const char *words,
		    const struct ot_probe_status *status);
};

extern const struct style text_style, json_style, csv_style, perfetto_style;

/* Takes the allocated text. */
static inline struct piece piece_of(char *text)
{
	return (struct piece){ text, strlen(text) };
}

static inline char *put_piece(char *out, struct piece piece)
{
	return mempcpy(out, piece.bytes, piece.length);
}

#define put_literal(out, text) ((char *)mempcpy(out, text, sizeof(text) - 1))

/* The last @count digits. */
static inline char *put_digits(char *out, uint64_t value, unsigned int count)
{
	for (char *digit = out + count; digit > out; value /= 10)
		*--digit = (char)('0' + value % 10);
	return out + count;
}

char *put_unsigned(char *out, uint64_t value);

/* With three decimals. */
char *put_microseconds(char *out, uint64_t ns);

static inline const char *cell_name(const struct cell *cell)
{
	return cell->is_label ? cell->field->column.label_name : cell->field->column.name;
}

/* The field's value, or @own if the kind has no such field. */
static inline uint64_t value_or(const struct ot_event *event, const struct event_field *field,
				uint64_t own)
{
	return field ? (uint64_t)event_values(event)[field->index] : own;
}

static inline uint64_t since_1970(const struct trace_writer *writer, uint64_t time)
{
	return wall_clock_convert(writer->output.clock, time);
}

/* NULL if the value has none. */
char *put_label(char *out, struct trace_writer *writer, const struct event_field *field,
		const struct ot_event *event);

char *put_comm(char *out, struct trace_writer *writer, const struct line *line,
	       const struct ot_event *event, escaper *escape);

/* The cells and the tail. */
char *put_cells(char *out, struct trace_writer *writer, const struct line *line,
		const struct ot_event *event);

#endif
