// SPDX-License-Identifier: GPL-2.0
#include "core/table.h"

static unsigned int key_words(const struct ot_table_spec *spec)
{
	return max_t(unsigned int, spec->nr_columns, OT_SHORT_KEY);
}

static bool has_buckets(const struct ot_table_spec *spec)
{
	return spec->kind == OT_TABLE_HISTOGRAM || spec->kind == OT_TABLE_LINEAR;
}

static bool key_in_range(const struct ot_table_spec *spec, const u64 *key)
{
	for (unsigned int i = 0; i < spec->nr_columns; i++) {
		const struct ot_column *column = &spec->column[i];

		if (column->greatest && (key[i] < column->least || key[i] > column->greatest))
			return false;
	}
	return true;
}

struct ot_line *ot_table_find(struct ot_table *table, const u64 *key)
{
	return (struct ot_line *)ot_trie_find(&table->lines, key, key_words(table->spec));
}

static struct ot_line *make_line(struct ot_table *table, struct ot_heap *heap, const u64 *key)
{
	bool blocks = table->spec->kind == OT_TABLE_BLOCKS;
	struct ot_line *line =
		ot_heap_get(heap, sizeof(*line) + blocks * sizeof(line->blocks[0]), 0);
	struct ot_node *node;

	if (!line)
		return NULL;
	memcpy(line->key, key, sizeof(line->key));
	heap->failure = OT_LOSS_TABLE_FULL;
	node = ot_trie_insert(&table->lines, &line->node, key_words(table->spec));
	if (node == &line->node)
		ot_push(&table->newest, line);
	return (struct ot_line *)node;
}

static u32 cell_size(const struct ot_table_spec *spec)
{
	if (spec->kind == OT_TABLE_COUNT)
		return offsetof(struct ot_cell, sum);
	if (spec->kind == OT_TABLE_SUM)
		return offsetof(struct ot_cell, octaves);
	return sizeof(struct ot_cell);
}

static struct ot_cell *make_cell(struct ot_table *table, struct ot_trie *cells,
				 struct ot_heap *heap, const u64 *key)
{
	const struct ot_table_spec *spec = table->spec;
	struct ot_line *line;
	struct ot_cell *cell;

	/* Only a new key can be out of range, so the fast path need not ask. */
	heap->failure = OT_LOSS_MISMATCH;
	if (!key_in_range(spec, key))
		return NULL;
	line = ot_table_find(table, key);
	if (!line)
		line = make_line(table, heap, key);
	cell = line ? ot_heap_get(heap, cell_size(spec), 0) : NULL;
	if (!cell)
		return NULL;
	memcpy(cell->key, key, sizeof(cell->key));
	if (spec->kind == OT_TABLE_BLOCKS) {
		cell->blocks = line->blocks;
	} else if (spec->kind != OT_TABLE_COUNT) {
		cell->min = OT_VALUE_MAX;
		cell->max = OT_VALUE_MIN;
	}
	heap->failure = OT_LOSS_TABLE_FULL;
	if (!ot_trie_insert(cells, &cell->node, key_words(spec)))
		return NULL;
	ot_push(&line->cells, cell);
	return cell;
}

static u64 *find_bucket(struct ot_cell *cell, struct ot_heap *heap, u64 bucket)
{
	struct ot_octaves *octaves = &cell->octaves;
	u64 *counts;

	if (bucket < OT_BUCKET_ZERO)
		octaves = ot_follow(heap, &cell->negative_octaves, sizeof(*octaves), 0);
	counts = octaves ? ot_octave_of(octaves, heap, bucket % OT_BUCKET_ZERO) : NULL;
	return counts ? &counts[bucket % OT_OCTAVE_BUCKETS] : NULL;
}

bool ot_table_record(struct ot_table *table, struct ot_trie *cells, struct ot_heap *heap,
		     const u64 *key, s64 value)
{
	const struct ot_table_spec *spec = table->spec;
	struct ot_cell *cell = (struct ot_cell *)ot_trie_find(cells, key, key_words(spec));
	u64 *counter;

	if (!cell)
		cell = make_cell(table, cells, heap, key);
	if (!cell)
		return false;
	if (spec->kind == OT_TABLE_BLOCKS &&
	    !ot_blocks_count(cell->blocks, &cell->tally, heap, value))
		return false;
	if (spec->kind == OT_TABLE_BLOCKS || spec->kind == OT_TABLE_COUNT) {
		cell->count++;
		return true;
	}
	counter = has_buckets(spec) ? find_bucket(cell, heap, ot_bucket_of(spec, value)) :
				      &cell->count;
	if (counter)
		ot_cell_add(cell, value, counter);
	return counter;
}

static void add_bucket(struct ot_row_buffer *out, u64 index, u64 count)
{
	if (count)
		out->bucket[out->row.nr_buckets++] = (struct ot_bucket){ index, count };
}

/* A bit for each octave in use, so that a row costs what it holds. */
static u64 octaves_in_use(const struct ot_octaves *octaves)
{
	u64 used = 0;

	for (unsigned int i = 0; octaves && i < OT_FAN; i++) {
		void **node = READ_ONCE(octaves->node[i]);

		for (unsigned int j = 0; node && j < OT_FAN; j++)
			if (READ_ONCE(node[j]))
				used |= 1ULL << (i * OT_FAN + j);
	}
	return used;
}

static void read_buckets(struct ot_cell *cells, u64 first_bucket, struct ot_row_buffer *out)
{
	struct ot_cell *cell;
	u64 used = 0;

	for (cell = cells; cell; cell = cell->next)
		used |= octaves_in_use(first_bucket ? &cell->octaves :
						      READ_ONCE(cell->negative_octaves));
	for (; used; used &= used - 1) {
		u64 bucket = first_bucket + (u64)__builtin_ctzll(used) * OT_OCTAVE_BUCKETS;
		u64 total[OT_OCTAVE_BUCKETS] = { 0 };

		for (cell = cells; cell; cell = cell->next) {
			const u64 *counts = find_bucket(cell, NULL, bucket);

			for (unsigned int i = 0; counts && i < OT_OCTAVE_BUCKETS; i++)
				total[i] += READ_ONCE(counts[i]);
		}
		for (unsigned int i = 0; i < OT_OCTAVE_BUCKETS; i++) {
			add_bucket(out, bucket + i, total[i]);
			out->row.count += total[i];
		}
	}
}

static void read_values(struct ot_cell *cells, struct ot_row *row)
{
	__int128 sum = 0;

	row->min = OT_VALUE_MAX;
	row->max = OT_VALUE_MIN;
	for (struct ot_cell *cell = cells; cell; cell = cell->next) {
		sum += READ_ONCE(cell->sum) + READ_ONCE(cell->sum_wraps) * ((__int128)1 << 64);
		row->min = min_t(s64, row->min, READ_ONCE(cell->min));
		row->max = max_t(s64, row->max, READ_ONCE(cell->max));
	}
	row->sum_low = (u64)sum;
	row->sum_high = (s64)(sum >> 64);
}

static void read_frequencies(struct ot_line *line, struct ot_cell *cells, struct ot_row_buffer *out)
{
	struct ot_block_carries *carries = READ_ONCE(line->blocks->carries);
	u64 reached[OT_BLOCK_LOW_BITS + OT_BLOCK_CARRY_BITS] = { 0 };
	unsigned int level;

	for (level = 0; carries && level < OT_BLOCK_CARRY_BITS; level++)
		reached[OT_BLOCK_LOW_BITS + level] = atomic64_read(&carries->reached[level]);
	for (struct ot_cell *cell = cells; cell; cell = cell->next)
		for (level = 0; level < OT_BLOCK_LOW_BITS; level++)
			reached[level] += READ_ONCE(cell->tally.reached[level]);
	/* Reads go on meanwhile; never show more blocks at a level than at the one before. */
	for (level = 0; level < ARRAY_SIZE(reached); level++) {
		reached[level] =
			min_t(u64, reached[level], level ? reached[level - 1] : out->row.count);
		add_bucket(out, level, reached[level]);
	}
}

bool ot_table_read(const struct ot_table *table, struct ot_line *line, struct ot_row_buffer *out)
{
	const struct ot_table_spec *spec = table->spec;
	struct ot_cell *cells = READ_ONCE(line->cells);

	memset(&out->row, 0, sizeof(out->row));
	memcpy(out->row.key, line->key, sizeof(line->key));
	for (struct ot_cell *cell = cells; cell; cell = cell->next)
		out->row.count += READ_ONCE(cell->count);
	if (has_buckets(spec)) {
		read_buckets(cells, 0, out);
		read_buckets(cells, OT_BUCKET_ZERO, out);
	}
	smp_rmb(); /* pairs with ot_cell_add() */
	if (spec->kind == OT_TABLE_BLOCKS)
		read_frequencies(line, cells, out);
	else if (spec->kind != OT_TABLE_COUNT)
		read_values(cells, &out->row);
	return out->row.count;
}
