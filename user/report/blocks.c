// SPDX-License-Identifier: GPL-2.0
/* A line for each block. Only the keys are measured first: the blocks are streamed. */
#include <stdlib.h>
#include <string.h>

#include "report/fields.h"
#include "report/internal.h"
#include "util/alloc.h"
#include "util/units.h"

#define NUMBER_WIDTH 10 /* of the greatest block number */

struct lines {
	FILE *out;
	bool is_csv;
	int widths[MAX_FIELDS];
	char *keys; /* how each line of the current row begins */
};

static void measure(struct lines *lines, const struct fields *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		char *cell __free = field_for_terminal(&fields->field[i]);

		if ((int)strlen(cell) > lines->widths[i])
			lines->widths[i] = (int)strlen(cell);
	}
}

static void set_keys(struct lines *lines, const struct fields *fields)
{
	free(lines->keys);
	lines->keys = xstrdup("");
	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = &fields->field[i];
		char *cell __free =
			lines->is_csv ? field_for_csv(field) : field_for_terminal(field);
		char *earlier __free = lines->keys;

		lines->keys = lines->is_csv ?
				      xasprintf("%s%s,", earlier, cell) :
				      xasprintf("%s%-*s  ", earlier, lines->widths[i], cell);
	}
}

static void write_line(const struct lines *lines, const char *block, const char *reads)
{
	int width = lines->is_csv ? 0 : NUMBER_WIDTH;

	fprintf(lines->out, "%s%*s%c%*s\n", lines->keys, width, block, lines->is_csv ? ',' : ' ',
		width, reads);
}

static bool write_lines(void *context, const struct ot_block_count *blocks, size_t count)
{
	const struct lines *lines = context;

	array_for_each(block, blocks, count)
		write_line(lines, show_integer(block->block).text, show_integer(block->reads).text);
	return !ferror(lines->out);
}

static void write_header(struct lines *lines, const struct view *view)
{
	struct fields titles __fields = fields_of_table(view->spec);

	array_for_each(title, titles.field, titles.count) {
		title->bytes = xstrdup(title->name);
		title->length = strlen(title->name);
		title->is_number = false;
	}
	measure(lines, &titles);
	array_for_each(row, view->rows, view->nr_rows) {
		struct fields fields __fields = fields_of_row(view->probe, view->spec, *row);

		measure(lines, &fields);
	}
	set_keys(lines, &titles);
	write_line(lines, "block", "reads");
}

static int write_table(const struct report_writer *writer, const struct report *report,
		       unsigned int table, const struct block_source *source)
{
	struct lines lines = { .out = writer->out, .is_csv = writer->options.format == FORMAT_CSV };
	struct view view __view = view_of(report, report->probes, table, &writer->options);
	int result = 0;

	remark_on_probe(NULL, view.probe);
	view_remark(NULL, &view);
	write_header(&lines, &view);
	for (size_t i = 0; i < view.nr_rows && !result; i++) {
		struct fields fields __fields = fields_of_row(view.probe, view.spec, view.rows[i]);

		set_keys(&lines, &fields);
		result = source->stream(source->context, view.probe, table, view.rows[i],
					write_lines, &lines);
	}
	free(lines.keys);
	return result;
}

int report_write_blocks(const struct report_writer *writer, const struct report *report,
			const struct block_source *source)
{
	const struct ot_probe_spec *probe = &report->probes[0].info.spec;

	for (unsigned int i = 0; i < probe->nr_tables; i++) {
		if (probe->table[i].kind != OT_TABLE_BLOCKS)
			continue;
		if (writer->options.format == FORMAT_JSON)
			return write_json(writer, report, source);
		return write_table(writer, report, i, source);
	}
	return fail("'%s' does not count blocks; the probe kcbzvb does", probe->name);
}
