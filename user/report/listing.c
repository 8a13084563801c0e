// SPDX-License-Identifier: GPL-2.0
#include "report/listing.h"

#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/units.h"

struct listing {
	FILE *out;
	enum format format;
	const struct listing_column *columns;
	size_t nr_columns;
	size_t next_column;
	struct json *json;
	struct json document; /* unless it is a member of another */
	struct libscols_table *table;
	struct libscols_line *line;
};

static void begin_text(struct listing *listing)
{
	listing->table = checked_allocation(scols_new_table());
	scols_table_set_stream(listing->table, listing->out);
	scols_table_set_column_separator(listing->table, "  ");
	/* Cells come escaped, and none may be cut to fit a terminal. */
	scols_table_enable_noencoding(listing->table, 1);
	scols_table_set_termforce(listing->table, SCOLS_TERMFORCE_NEVER);
	array_for_each(column, listing->columns, listing->nr_columns) {
		const char *title = column->title ? column->title : "";
		char *safe __free = escape_terminal(title, strlen(title));
		int flags = (column->is_number ? SCOLS_FL_RIGHT : 0) |
			    (column->title ? 0 : SCOLS_FL_HIDDEN);

		checked_allocation(scols_table_new_column(listing->table, safe, 0, flags));
	}
}

static struct listing *new_listing(FILE *out, enum format format,
				   const struct listing_column *columns, size_t nr_columns)
{
	struct listing *listing = xcalloc(1, sizeof(*listing));

	listing->out = out;
	listing->format = format;
	listing->columns = columns;
	listing->nr_columns = nr_columns;
	return listing;
}

struct listing *listing_begin_member(struct json *json, const char *name,
				     const struct listing_column *columns, size_t nr_columns)
{
	struct listing *listing = new_listing(json->out, FORMAT_JSON, columns, nr_columns);

	listing->json = json;
	json_begin_array(json, name);
	return listing;
}

struct listing *listing_continue_csv(FILE *out, const struct listing_column *columns,
				     size_t nr_columns)
{
	return new_listing(out, FORMAT_CSV, columns, nr_columns);
}

struct listing *listing_begin(FILE *out, enum format format, const char *name,
			      const struct listing_column *columns, size_t nr_columns)
{
	struct listing *listing = new_listing(out, format, columns, nr_columns);

	if (format == FORMAT_JSON) {
		listing->document.out = out;
		listing->json = &listing->document;
		json_begin_object(listing->json, NULL);
		json_integer(listing->json, "format", JSON_FORMAT_VERSION);
		json_begin_array(listing->json, name);
	} else if (format == FORMAT_CSV) {
		array_for_each(column, columns, nr_columns)
			listing_text(listing, column->name);
	} else {
		begin_text(listing);
	}
	return listing;
}

/* The cell is in the listing's format already. */
static void add_cell(struct listing *listing, const char *cell)
{
	size_t column = listing->next_column;

	listing->next_column = (column + 1) % listing->nr_columns;
	if (listing->format == FORMAT_JSON) {
		if (!column)
			json_begin_object(listing->json, NULL);
		json_raw(listing->json, listing->columns[column].name, cell);
		if (!listing->next_column)
			json_end_object(listing->json);
	} else if (listing->format == FORMAT_CSV) {
		fputs(cell, listing->out);
		putc(listing->next_column ? ',' : '\n', listing->out);
	} else {
		if (!column)
			listing->line =
				checked_allocation(scols_table_new_line(listing->table, NULL));
		scols_line_refer_data(listing->line, column, xstrdup(cell));
	}
}

void listing_text(struct listing *listing, const char *text)
{
	static const struct {
		char *(*escape)(const char *text, size_t length);
		const char *nothing;
	} styles[FORMATS] = {
		[FORMAT_TEXT] = { escape_terminal, "-" },
		[FORMAT_JSON] = { escape_json, "null" },
		[FORMAT_CSV] = { escape_csv, "" },
	};
	char *cell __free = text ? styles[listing->format].escape(text, strlen(text)) : NULL;

	add_cell(listing, cell ? cell : styles[listing->format].nothing);
}

void listing_quantity(struct listing *listing, const char *number, const char *readable)
{
	add_cell(listing, listing->format == FORMAT_TEXT ? readable : number);
}

void listing_number(struct listing *listing, uint64_t number)
{
	listing_quantity(listing, show_integer(number).text, show_count(number).text);
}

void listing_unless_zero(struct listing *listing, uint64_t number)
{
	if (number)
		listing_number(listing, number);
	else
		listing_text(listing, NULL);
}

void listing_end(struct listing *listing)
{
	if (listing->format == FORMAT_JSON) {
		json_end_array(listing->json);
		if (listing->json == &listing->document)
			json_end_object(listing->json);
	} else if (listing->line) {
		scols_print_table(listing->table);
	}
	scols_unref_table(listing->table);
	free(listing);
}
