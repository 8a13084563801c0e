// SPDX-License-Identifier: GPL-2.0
#include "report/pending.h"

#include <stdlib.h>
#include <string.h>

#include "report/listing.h"
#include "report/remarks.h"
#include "util/alloc.h"
#include "util/units.h"

static bool is_same_key(const char *one, const char *other)
{
	return one && other ? !strcmp(one, other) : one == other;
}

struct pending_row *pending_get_row(struct pending_table *table, const char *first_key,
				    const char *second_key)
{
	struct pending_row *added;

	array_for_each(row, table->rows, table->row_count)
		if (is_same_key(row->key[0], first_key) && is_same_key(row->key[1], second_key))
			return row;
	added = array_push(table->rows, table->row_count);
	added->key[0] = first_key ? xstrdup(first_key) : NULL;
	added->key[1] = second_key ? xstrdup(second_key) : NULL;
	return added;
}

void pending_copy(struct pending_table *copy, const struct pending_table *table)
{
	memcpy(copy->key_names, table->key_names, sizeof(copy->key_names));
	array_for_each(row, table->rows, table->row_count) {
		struct pending_row *added = pending_get_row(copy, row->key[0], row->key[1]);

		added->count = row->count;
		added->oldest_ns = row->oldest_ns;
	}
}

void pending_free(struct pending_table *table)
{
	array_for_each(row, table->rows, table->row_count)
		array_for_each(key, row->key, PENDING_KEYS)
			free(*key);
	free(table->rows);
}

static int compare_oldest_first(const void *left, const void *right)
{
	const struct pending_row *a = left, *b = right;

	return (a->oldest_ns < b->oldest_ns) - (a->oldest_ns > b->oldest_ns);
}

/* The copies share their keys with @table. Allocated. */
static struct pending_row *rank_rows(const struct pending_table *table)
{
	struct pending_row *rows = xcalloc(table->row_count + 1, sizeof(*rows));

	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = table->rows[i];
	qsort(rows, table->row_count, sizeof(*rows), compare_oldest_first);
	return rows;
}

void pending_write_text(FILE *out, const struct ot_probe_info *probe,
			const struct pending_table *table)
{
	const struct listing_column columns[] = {
		{ table->key_names[0], table->key_names[0], false },
		{ table->key_names[1], table->key_names[1], false },
		{ "count", "count", true },
		{ "oldest", "oldest, at least", true },
	};
	struct pending_row *rows __free = rank_rows(table);
	struct listing *listing;

	if (!out) {
		array_for_each(row, rows, table->row_count)
			remark(NULL, probe, "still open: %s of %s %s, %s %s, for at least %s",
			       show_count(row->count).text, table->key_names[0], row->key[0] ?: "-",
			       table->key_names[1], row->key[1] ?: "-",
			       show_duration(row->oldest_ns).text);
		return;
	}
	if (!table->row_count)
		return;
	fputs("\nStill open, and not counted until they end:\n", out);
	listing = listing_begin(out, FORMAT_TEXT, NULL, columns, ARRAY_SIZE(columns));
	array_for_each(row, rows, table->row_count) {
		listing_text(listing, row->key[0]);
		listing_text(listing, row->key[1]);
		listing_text(listing, show_count(row->count).text);
		listing_text(listing, show_duration(row->oldest_ns).text);
	}
	listing_end(listing);
}

void pending_write_json(struct json *json, const struct pending_table *table)
{
	struct pending_row *rows __free = rank_rows(table);

	if (!table->key_names[0])
		return;
	json_begin_array(json, "open");
	array_for_each(row, rows, table->row_count) {
		json_begin_object(json, NULL);
		json_begin_object(json, "key");
		for (int i = 0; i < PENDING_KEYS; i++)
			json_string(json, table->key_names[i], row->key[i]);
		json_end_object(json);
		json_integer(json, "count", row->count);
		json_integer(json, "oldest_ns", row->oldest_ns);
		json_end_object(json);
	}
	json_end_array(json);
}
