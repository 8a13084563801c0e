// SPDX-License-Identifier: GPL-2.0
/* Events as JSON lines, and as the trace JSON that Perfetto opens. */
#include "report/format.h"
#include "report/model.h"
#include "trace/line.h"
#include "trace/stream.h"
#include "util/alloc.h"
#include "util/json.h"

static void prepare_members(struct line *line, const char *tail)
{
	line->name = piece_of(escape_json(line->kind->name, strlen(line->kind->name)));
	line->tail = piece_of(xstrdup(tail));
	for (struct cell *cell = line->cells; cell < line->cells + line->cell_count; cell++) {
		char *key __free = escape_json(cell_name(cell), strlen(cell_name(cell)));

		cell->lead = piece_of(xasprintf(", %s: ", key));
	}
}

static char *put_task(char *out, const struct line *line, const struct ot_event *event)
{
	out = put_unsigned(put_literal(out, ", \"pid\": "), value_or(event, line->pid, event->pid));
	return put_unsigned(put_literal(out, ", \"tid\": "),
			    value_or(event, line->tid, event->tid));
}

static void write_summary(const struct trace_writer *writer, struct json *json,
			  const struct ot_probe_status *status)
{
	json_begin_object(json, NULL);
	json_integer(json, "format", JSON_FORMAT_VERSION);
	json_string(json, "started", show_time(since_1970(writer, writer->output.started)).text);
	json_integer(json, "generated", writer->delivered + status_lost(status));
	json_integer(json, "delivered", writer->delivered);
	status_write_json(json, status);
	json_end_object(json);
}

static void prepare_json(struct trace_writer *writer, struct line *line)
{
	(void)writer;
	prepare_members(line, "}\n");
}

static char *put_json_event(char *out, struct trace_writer *writer, const struct line *line,
			    const struct ot_event *event, unsigned int cpu)
{
	out = put_unsigned(put_literal(out, "{\"time_ns\": "), since_1970(writer, event->time));
	out = put_piece(put_literal(out, ", \"type\": "), line->name);
	out = put_task(put_unsigned(put_literal(out, ", \"cpu\": "), cpu), line, event);
	out = put_comm(put_literal(out, ", \"comm\": "), writer, line, event, put_json);
	return put_cells(out, writer, line, event);
}

static void note_json(struct trace_writer *writer, uint64_t time, const char *note)
{
	struct json json = { .out = writer->output.out };

	json_begin_object(&json, NULL);
	json_integer(&json, "time_ns", since_1970(writer, time));
	json_string(&json, "note", note);
	json_end_object(&json);
}

static void end_json(struct trace_writer *writer, uint64_t time, const char *words,
		     const struct ot_probe_status *status)
{
	(void)time;
	(void)words;
	write_summary(writer, &(struct json){ .out = writer->output.out }, status);
}

const struct style json_style = {
	.escape = put_json,
	.escape_kept = put_json,
	.quote = "\"",
	.missing = "null",
	.prepare = prepare_json,
	.event = put_json_event,
	.note = note_json,
	.end = end_json,
};

/* Every element ends in a comma, but for the note that closes the array. */
static void prepare_perfetto(struct trace_writer *writer, struct line *line)
{
	(void)writer;
	prepare_members(line, "}},\n");
}

static void begin_perfetto(struct trace_writer *writer)
{
	fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n", writer->output.out);
}

static char *put_task_name(char *out, struct trace_writer *writer, const struct line *line,
			   const struct ot_event *event, const char *what)
{
	out = stpcpy(put_literal(out, "{\"ph\": \"M\", \"name\": "), what);
	out = put_literal(put_task(out, line, event), ", \"args\": {\"name\": ");
	return put_literal(put_comm(out, writer, line, event, put_json), "}},\n");
}

static char *name_task_once(char *out, struct trace_writer *writer, const struct line *line,
			    const struct ot_event *event)
{
	uint32_t tid = value_or(event, line->tid, event->tid);

	if (!line->comm || writer->named[tid % NAMED_THREADS] == tid)
		return out;
	writer->named[tid % NAMED_THREADS] = tid;
	if (tid == value_or(event, line->pid, event->pid))
		out = put_task_name(out, writer, line, event, "\"process_name\"");
	return put_task_name(out, writer, line, event, "\"thread_name\"");
}

/* A wait goes by its event's name, and one of a glob by its function's. */
static char *put_slice_name(char *out, struct trace_writer *writer, const struct line *line,
			    const struct ot_event *event)
{
	for (const struct cell *cell = line->cells; cell < line->cells + line->cell_count; cell++)
		if ((cell->is_label && line->duration) ||
		    cell->field->column.label_set == LABEL_SET_FUNCTIONS)
			return put_label(out, writer, cell->field, event) ?:
				       put_piece(out, line->name);
	return put_piece(out, line->name);
}

/* It leaves the element open. */
static char *put_slice(char *out, struct trace_writer *writer, const struct line *line,
		       const struct ot_event *event, const char *phase, uint64_t time)
{
	out = put_slice_name(put_literal(out, "{\"name\": "), writer, line, event);
	out = put_task(put_piece(put_literal(out, ", \"cat\": "), line->name), line, event);
	out = put_microseconds(put_literal(out, ", \"ts\": "), time);
	return stpcpy(put_literal(out, ", \"ph\": "), phase);
}

static char *put_id(char *out, const struct trace_writer *writer)
{
	out = put_unsigned(put_literal(out, ", \"id2\": {\"local\": \""), writer->delivered);
	return put_literal(out, "\"}");
}

static char *put_perfetto_event(char *out, struct trace_writer *writer, const struct line *line,
				const struct ot_event *event, unsigned int cpu)
{
	uint64_t end = event->time - writer->output.started;
	uint64_t duration = value_or(event, line->duration, 0);
	uint64_t start = duration < end ? end - duration : 0; /* Perfetto drops negative times */

	out = name_task_once(out, writer, line, event);
	if (!line->duration) {
		out = put_slice(out, writer, line, event, "\"i\", \"s\": \"t\"", end);
	} else if (!line->kind->overlaps) {
		out = put_slice(out, writer, line, event, "\"X\", \"dur\": ", start);
		out = put_microseconds(out, end - start);
	} else {
		out = put_id(put_slice(out, writer, line, event, "\"b\"", start), writer);
		out = put_literal(out, "},\n");
		out = put_id(put_slice(out, writer, line, event, "\"e\"", end), writer);
	}
	out = put_unsigned(put_literal(out, ", \"args\": {\"cpu\": "), cpu);
	out = put_comm(put_literal(out, ", \"comm\": "), writer, line, event, put_json);
	return put_cells(out, writer, line, event);
}

static void write_mark(struct trace_writer *writer, uint64_t time, const char *note,
		       const char *then)
{
	char *name __free = escape_json(note, strlen(note));

	fprintf(writer->output.out,
		"{\"name\": %s, \"ph\": \"i\", \"s\": \"g\", \"pid\": 0, \"tid\": 0, \"ts\": %s}%s",
		name, show_integer((time - writer->output.started) / NS_PER_US).text, then);
}

static void note_perfetto(struct trace_writer *writer, uint64_t time, const char *note)
{
	write_mark(writer, time, note, ",\n");
}

static void end_perfetto(struct trace_writer *writer, uint64_t time, const char *words,
			 const struct ot_probe_status *status)
{
	write_mark(writer, time, words, "\n], \"otherData\": ");
	end_json(writer, time, words, status);
	fputs("}\n", writer->output.out);
}

const struct style perfetto_style = {
	.escape = put_json,
	.escape_kept = put_json,
	.quote = "\"",
	.missing = "null",
	.prepare = prepare_perfetto,
	.begin = begin_perfetto,
	.event = put_perfetto_event,
	.note = note_perfetto,
	.end = end_perfetto,
};
