// SPDX-License-Identifier: GPL-2.0
/* Events for people, and as CSV. */
#include <inttypes.h>

#include "trace/line.h"
#include "util/alloc.h"
#include "util/units.h"

#define ID_WIDTH 8
#define COMM_WIDTH 16
#define NAME_WIDTH 12

/* Names of instances, disks and operations read better without quotes. */
static char *put_word(char *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] <= ' ' || text[i] > '~' || strchr("\"\\=", text[i]))
			return put_quoted(out, text, length);
	return length ? mempcpy(out, text, length) : put_literal(out, "\"\"");
}

static void prepare_text(struct trace_writer *writer, struct line *line)
{
	char *name __free = escape_terminal(line->kind->name, strlen(line->kind->name));

	(void)writer;
	line->name = piece_of(xasprintf("%-*s", line->cell_count ? NAME_WIDTH : 0, name));
	line->tail = piece_of(xstrdup("\n"));
	for (struct cell *cell = line->cells; cell < line->cells + line->cell_count; cell++) {
		char *key __free = escape_terminal(cell_name(cell), strlen(cell_name(cell)));

		cell->lead = piece_of(xasprintf(" %s=", key));
	}
}

static void begin_text(struct trace_writer *writer)
{
	fprintf(writer->output.out, "%-16s%-*s%-*s%-*s%s\n", "TIME", ID_WIDTH, "PID", ID_WIDTH,
		"TID", COMM_WIDTH, "COMM", "TYPE");
}

static char *put_time_of_day(char *out, struct trace_writer *writer, uint64_t ns)
{
	if (ns / NS_PER_SECOND != writer->second) {
		time_t second = (time_t)(ns / NS_PER_SECOND);

		writer->second = second;
		strftime(writer->time_of_day, sizeof(writer->time_of_day), "%H:%M:%S.",
			 localtime_r(&second, &(struct tm){ 0 }));
	}
	out = mempcpy(out, writer->time_of_day, sizeof(writer->time_of_day) - 1);
	return put_digits(out, ns % NS_PER_SECOND / NS_PER_US, 6);
}

/* Pads what was written since @start, and by one space if it is too long. */
static inline char *pad(char *start, char *end, size_t width)
{
	memset(end, ' ', width);
	return end < start + width ? start + width : end + 1;
}

static char *put_text_event(char *out, struct trace_writer *writer, const struct line *line,
			    const struct ot_event *event, unsigned int cpu)
{
	(void)cpu;
	out = put_time_of_day(out, writer, since_1970(writer, event->time));
	*out++ = ' ';
	out = pad(out, put_unsigned(out, value_or(event, line->pid, event->pid)), ID_WIDTH);
	out = pad(out, put_unsigned(out, value_or(event, line->tid, event->tid)), ID_WIDTH);
	out = pad(out, put_comm(out, writer, line, event, put_terminal), COMM_WIDTH);
	return put_cells(put_piece(out, line->name), writer, line, event);
}

const struct style text_style = {
	.escape = put_quoted,
	.escape_kept = put_word,
	.quote = "",
	.missing = "(unknown)",
	.prepare = prepare_text,
	.begin = begin_text,
	.event = put_text_event,
};

static char *commas(size_t count, const char *then)
{
	char *text = xasprintf("%*s%s", (int)count, "", then);

	return memset(text, ',', count);
}

/* All kinds share the columns, and the last one is for notes. */
static void prepare_csv(struct trace_writer *writer, struct line *line)
{
	const struct line unsorted = *line;
	char *name __free = escape_csv(line->kind->name, strlen(line->kind->name));
	size_t gap = 0;

	line->name = piece_of(xasprintf(",%s,", name));
	line->cell_count = 0;
	array_for_each(column, writer->columns, writer->column_count) {
		gap++;
		for (size_t i = 0; gap && i < unsorted.cell_count; i++) {
			if (strcmp(cell_name(&unsorted.cells[i]), *column) != 0)
				continue;
			line->cells[line->cell_count] = unsorted.cells[i];
			line->cells[line->cell_count++].lead = piece_of(commas(gap, ""));
			gap = 0;
		}
	}
	line->tail = piece_of(commas(gap + 1, "\n"));
}

static void begin_csv(struct trace_writer *writer)
{
	fputs("time_ns,type,cpu,pid,tid,comm", writer->output.out);
	array_for_each(column, writer->columns, writer->column_count) {
		char *name __free = escape_csv(*column, strlen(*column));

		fprintf(writer->output.out, ",%s", name);
	}
	fputs(",note\n", writer->output.out);
}

static char *put_csv_event(char *out, struct trace_writer *writer, const struct line *line,
			   const struct ot_event *event, unsigned int cpu)
{
	out = put_piece(put_unsigned(out, since_1970(writer, event->time)), line->name);
	out = put_literal(put_unsigned(out, cpu), ",");
	out = put_literal(put_unsigned(out, value_or(event, line->pid, event->pid)), ",");
	out = put_literal(put_unsigned(out, value_or(event, line->tid, event->tid)), ",");
	return put_cells(put_comm(out, writer, line, event, put_csv), writer, line, event);
}

static void note_csv(struct trace_writer *writer, uint64_t time, const char *note)
{
	char *cell __free = escape_csv(note, strlen(note));
	char *rest __free = commas(writer->column_count + 1, cell);

	fprintf(writer->output.out, "%" PRIu64 ",,,,,%s\n", since_1970(writer, time), rest);
}

static void end_csv(struct trace_writer *writer, uint64_t time, const char *words,
		    const struct ot_probe_status *status)
{
	(void)status;
	note_csv(writer, time, words);
}

const struct style csv_style = {
	.escape = put_csv,
	.escape_kept = put_csv,
	.quote = "",
	.missing = "",
	.prepare = prepare_csv,
	.begin = begin_csv,
	.event = put_csv_event,
	.note = note_csv,
	.end = end_csv,
};
