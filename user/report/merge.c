// SPDX-License-Identifier: GPL-2.0
#include "report/merge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"

/* Looks from that place on, and gives the bucket's. A row has a few hundred buckets at most. */
static size_t add_bucket(struct report_row *row, const struct ot_bucket *bucket, size_t at)
{
	while (at < row->nr_buckets && row->buckets[at].index < bucket->index)
		at++;
	if (at < row->nr_buckets && row->buckets[at].index == bucket->index) {
		row->buckets[at].count += bucket->count;
		return at;
	}
	row->buckets = xrealloc(row->buckets, row->nr_buckets + 1, sizeof(*bucket));
	memmove(&row->buckets[at + 1], &row->buckets[at],
		(row->nr_buckets++ - at) * sizeof(*bucket));
	row->buckets[at] = *bucket;
	return at;
}

static struct report_row *row_like(struct report_table *table, struct index *index,
				   const struct report_row *row)
{
	uint64_t hash = index_hash(row->key, sizeof(row->key));
	struct report_row *rows = table->rows, *fresh;
	size_t cursor = 0, at;

	while (rows && index_next(index, hash, &cursor, &at))
		if (!memcmp(rows[at].key, row->key, sizeof(row->key)))
			return &rows[at];
	index_add(index, hash, table->nr_rows);
	fresh = array_push(table->rows, table->nr_rows);
	memcpy(fresh->key, row->key, sizeof(row->key));
	return fresh;
}

void report_row_add(struct report_row *sum, const struct report_row *row)
{
	bool is_first = !sum->count && !sum->nr_buckets;
	size_t at = 0;

	sum->count += row->count;
	sum->sum += row->sum;
	sum->min = is_first ? row->min : MIN(sum->min, row->min);
	sum->max = is_first ? row->max : MAX(sum->max, row->max);
	array_for_each(bucket, row->buckets, row->nr_buckets)
		at = add_bucket(sum, bucket, at);
}

void table_merge_row(struct report_table *table, struct index *index, const struct report_row *row)
{
	report_row_add(row_like(table, index, row), row);
}

void table_merge_equal_rows(struct report_table *table)
{
	struct report_table merged = { 0 };
	struct index index __index = { 0 };

	array_for_each(row, table->rows, table->nr_rows) {
		table_merge_row(&merged, &index, row);
		free(row->buckets);
	}
	free(table->rows);
	*table = merged;
}
