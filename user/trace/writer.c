// SPDX-License-Identifier: GPL-2.0
/* What the formats share: the buffer, and the values of fields. */
#include <stdlib.h>

#include "report/model.h"
#include "trace/line.h"
#include "trace/stream.h"
#include "util/alloc.h"

#define FLUSH_SIZE (64 << 10)
/* Each cell may be a text; so may comm, which Perfetto is given up to three times. */
#define LONGEST_LINE ((2 * QUERY_MAX_KEYS + 6) * (MARKED_TEXT_SIZE + ESCAPED_SIZE(OT_NAME_SIZE)))

char *put_unsigned(char *out, uint64_t value)
{
	unsigned int count = 1;

	for (uint64_t power = 10; value >= power && count < 20; power *= 10)
		count++;
	return put_digits(out, value, count);
}

static char *put_signed(char *out, int64_t value)
{
	if (value >= 0)
		return put_unsigned(out, value);
	*out++ = '-';
	return put_unsigned(out, -(uint64_t)value);
}

static char *put_hex(char *out, uint64_t value)
{
	out = put_literal(out, "0x");
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*out++ = "0123456789abcdef"[value >> shift & 15];
	return out;
}

char *put_microseconds(char *out, uint64_t ns)
{
	out = put_unsigned(out, ns / NS_PER_US);
	*out++ = '.';
	return put_digits(out, ns % NS_PER_US, 3);
}

static char *put_kept(char *out, struct trace_writer *writer, const struct text_key *key)
{
	const struct ready_text *text = text_cache_get(&writer->texts, key);

	return text->bytes ? mempcpy(out, text->bytes, text->length) : NULL;
}

char *put_label(char *out, struct trace_writer *writer, const struct event_field *field,
		const struct ot_event *event)
{
	const __s64 *values = event_values(event);

	return put_kept(out, writer,
			&(struct text_key){ field->column.label_set,
					    field->column.flags & OT_COLUMN_QUALIFIED ? *values : 0,
					    values[field->index] });
}

static char *put_text(char *out, struct trace_writer *writer, const struct event_field *field,
		      const struct ot_event *event, escaper *escape)
{
	const struct ot_event_text *text;

	if (!field->is_text)
		return put_kept(out, writer, &(struct text_key){ .value = event_values(event)[field->index] }) ?:
			       stpcpy(out, writer->style->missing);
	text = event_text(event, field->index);
	return put_marked(out, escape, event_text_bytes(text), text->length, text->flags);
}

static char *put_cell(char *out, struct trace_writer *writer, const struct cell *cell,
		      const struct ot_event *event)
{
	const struct event_field *field = cell->field;
	const struct style *style = writer->style;
	unsigned int type = field->column.type;
	int64_t value;

	if (cell->is_label)
		return put_label(out, writer, field, event) ?: stpcpy(out, style->missing);
	if (field->is_text || type == OT_COLUMN_TEXT)
		return put_text(out, writer, field, event, style->escape);
	value = event_values(event)[field->index];
	if (field->is_time && style == &text_style && value >= 0)
		return put_literal(put_microseconds(out, value), "us");
	switch (type) {
	case OT_COLUMN_UNSIGNED:
		return put_unsigned(out, value);
	case OT_COLUMN_HEX:
		return stpcpy(put_hex(stpcpy(out, style->quote), value), style->quote);
	case OT_COLUMN_BASE32:
		out = stpcpy(out, style->quote);
		ot_base32(out, value);
		return stpcpy(out + OT_BASE32_SIZE - 1, style->quote);
	case OT_COLUMN_NAMED:
		return put_label(out, writer, field, event) ?: put_signed(out, value);
	default:
		return put_signed(out, value);
	}
}

char *put_comm(char *out, struct trace_writer *writer, const struct line *line,
	       const struct ot_event *event, escaper *escape)
{
	return line->comm ? put_text(out, writer, line->comm, event, escape) :
			    stpcpy(out, writer->style->missing);
}

char *put_cells(char *out, struct trace_writer *writer, const struct line *line,
		const struct ot_event *event)
{
	for (const struct cell *cell = line->cells; cell < line->cells + line->cell_count; cell++)
		out = put_cell(put_piece(out, cell->lead), writer, cell, event);
	return put_piece(out, line->tail);
}

static void add_cell(struct trace_writer *writer, struct line *line, struct cell cell)
{
	line->cells[line->cell_count++] = cell;
	array_for_each(column, writer->columns, writer->column_count)
		if (!strcmp(*column, cell_name(&cell)))
			return;
	*array_push(writer->columns, writer->column_count) = cell_name(&cell);
}

static void line_init(struct trace_writer *writer, struct line *line, const struct trace_kind *kind)
{
	const struct event_field *cpu = kind_field(kind, "cpu");

	*line = (struct line){ .kind = kind,
			       .pid = kind_field(kind, "pid"),
			       .tid = kind_field(kind, "tid"),
			       .comm = kind_field(kind, "comm"),
			       .duration = kind_duration(kind) };
	for (size_t i = 0; i < kind->field_count; i++) {
		const struct event_field *field = &kind->fields[i];

		if (field == line->pid || field == line->tid || field == line->comm || field == cpu)
			continue;
		add_cell(writer, line, (struct cell){ .field = field });
		if (field->column.label_name[0])
			add_cell(writer, line, (struct cell){ .field = field, .is_label = true });
	}
}

struct trace_writer *writer_begin(const struct trace_output *output)
{
	static const struct style *const styles[TRACE_FORMATS] = {
		[TRACE_TEXT] = &text_style,
		[TRACE_JSON] = &json_style,
		[TRACE_CSV] = &csv_style,
		[TRACE_PERFETTO] = &perfetto_style,
	};
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));
	size_t longest_name = 0;

	writer->output = *output;
	writer->style = styles[output->format];
	writer->texts.source = output->texts;
	writer->texts.escape = writer->style->escape_kept;
	writer->lines = xcalloc(output->kind_count, sizeof(*writer->lines));
	for (size_t i = 0; i < output->kind_count; i++)
		line_init(writer, &writer->lines[i], &output->kinds[i]);
	array_for_each(line, writer->lines, output->kind_count) {
		writer->style->prepare(writer, line);
		if (line->name.length > longest_name)
			longest_name = line->name.length;
	}
	writer->buffer = writer->end = xcalloc(FLUSH_SIZE + LONGEST_LINE + 2 * longest_name, 1);
	if (writer->style->begin)
		writer->style->begin(writer);
	return writer;
}

void writer_flush(struct trace_writer *writer)
{
	fwrite(writer->buffer, 1, writer->end - writer->buffer, writer->output.out);
	writer->end = writer->buffer;
}

void writer_event(struct trace_writer *writer, const struct ot_event *event, unsigned int cpu)
{
	writer->end =
		writer->style->event(writer->end, writer, &writer->lines[event->kind], event, cpu);
	writer->delivered++;
	if (writer->end - writer->buffer >= FLUSH_SIZE)
		writer_flush(writer);
}

void writer_note(struct trace_writer *writer, uint64_t time, const char *note)
{
	writer_flush(writer);
	if (writer->style->note)
		writer->style->note(writer, time, note);
}

char *writer_end(struct trace_writer *writer, uint64_t time, const struct ot_probe_status *status)
{
	uint64_t lost = status_lost(status), generated = writer->delivered + lost;
	char *words = xasprintf("%s event%s: %s delivered, %s lost", show_count(generated).text,
				plural(generated), show_count(writer->delivered).text,
				show_count(lost).text);

	writer_flush(writer);
	if (writer->style->end)
		writer->style->end(writer, time, words, status);
	array_for_each(line, writer->lines, writer->output.kind_count) {
		for (size_t i = 0; i < line->cell_count; i++)
			free(line->cells[i].lead.bytes);
		free(line->name.bytes);
		free(line->tail.bytes);
	}
	text_cache_free(&writer->texts);
	free(writer->lines);
	free(writer->columns);
	free(writer->buffer);
	free(writer);
	return words;
}
