// SPDX-License-Identifier: GPL-2.0
#include "report/fields.h"

#include <stdlib.h>
#include <string.h>

#include "oratrace/names.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

#define UNKNOWN "(unknown)"

const char *text_mark(unsigned int flags, size_t length)
{
	if (flags & OT_TEXT_UNREADABLE)
		return length ? "...(unreadable)" : "(unreadable)";
	return flags & OT_TEXT_CUT ? "...(cut)" : "";
}

struct fields fields_of_table(const struct ot_table_spec *table)
{
	struct fields fields = { 0 };

	array_for_each(column, table->column, table->nr_columns) {
		struct field *value = &fields.field[fields.count++];

		value->name = column->name;
		value->is_number =
			column->type == OT_COLUMN_SIGNED || column->type == OT_COLUMN_UNSIGNED;
		if (column->label_name[0])
			fields.field[fields.count++].name = column->label_name;
	}
	return fields;
}

static bool take_text(struct field *field, const struct report_text *text)
{
	const char *mark;

	if (!text || !text->bytes)
		return false;
	mark = text_mark(text->flags, text->length);
	field->length = text->length + strlen(mark);
	field->bytes = xcalloc(field->length + 1, 1);
	memcpy(mempcpy(field->bytes, text->bytes, text->length), mark, strlen(mark) + 1);
	return true;
}

static void take_value(struct field *field, const struct report_probe *probe, unsigned int type,
		       uint64_t value)
{
	switch (type) {
	case OT_COLUMN_TEXT:
		if (take_text(field, report_find_text(probe, value, false)))
			return;
		field->bytes = xstrdup(UNKNOWN);
		break;
	case OT_COLUMN_HEX:
		field->bytes = xasprintf("0x%llx", (unsigned long long)value);
		break;
	case OT_COLUMN_BASE32:
		field->bytes = xstrdup(ot_base32((char[OT_BASE32_SIZE]){ 0 }, value));
		break;
	case OT_COLUMN_UNSIGNED:
		field->bytes = xstrdup(show_integer(value).text);
		break;
	default:
		field->bytes = xstrdup(show_integer((int64_t)value).text);
	}
	field->length = strlen(field->bytes);
}

struct fields fields_of_row(const struct report_probe *probe, const struct ot_table_spec *table,
			    const struct report_row *row)
{
	struct fields fields = fields_of_table(table);
	struct field *field = fields.field;

	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct ot_column *column = &table->column[i];
		const struct report_text *label = row_label(probe, table, row, i);

		if (column->type != OT_COLUMN_NAMED || !take_text(field, label))
			take_value(field, probe, column->type, row->key[i]);
		field++;
		if (column->label_name[0])
			take_text(field++, label);
	}
	return fields;
}

void fields_free(struct fields *fields)
{
	array_for_each(field, fields->field, fields->count)
		free(field->bytes);
}

char *field_for_terminal(const struct field *field)
{
	return field->bytes ? escape_terminal(field->bytes, field->length) : xstrdup(UNKNOWN);
}

char *field_for_csv(const struct field *field)
{
	if (!field->bytes)
		return xstrdup("");
	return field->is_number ? xstrdup(field->bytes) : escape_csv(field->bytes, field->length);
}
