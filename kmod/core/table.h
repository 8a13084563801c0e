/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table's row is the sum of one cell for each CPU that has seen its key. A hit finds the cell in
 * its own CPU's trie and writes nothing else, the block tree aside. The shared line that links a
 * key's cells is written once per CPU, and lets readers add them up without memory of their own.
 */
#ifndef OT_CORE_TABLE_H
#define OT_CORE_TABLE_H

#include "core/blocks.h"
#include "core/trie.h"
#include "oratrace/buckets.h"

/* Keys of up to this many columns are padded to it, and take the fast path. */
#define OT_SHORT_KEY 2

/* Buckets are made an octave at a time, under nodes of eight octaves. */
#define OT_FAN_BITS 3
#define OT_FAN (1 << OT_FAN_BITS)

struct ot_octaves {
	void *node[OT_FAN];
};

struct ot_line {
	struct ot_node node;
	u64 key[OT_MAX_COLUMNS];
	struct ot_line *next;
	struct ot_cell *cells;
	struct ot_blocks blocks[]; /* one, in a block table */
};

struct ot_cell {
	struct ot_node node;
	u64 key[OT_MAX_COLUMNS];
	struct ot_cell *next;
	u64 count; /* in a table with buckets, those are added up instead */
	union {
		struct {
			s64 sum, min, max;
			s64 sum_wraps; /* the idle time of 10,000 sessions wraps in ten days */
			struct ot_octaves octaves;
			void *negative_octaves;
		};
		struct {
			struct ot_blocks *blocks;
			struct ot_block_tally tally;
		};
	};
};

struct ot_table {
	const struct ot_table_spec *spec;
	struct ot_line *newest;
	struct ot_trie lines;
};

/* The counters of the octave that holds the bucket, which is below OT_BUCKET_ZERO. */
static __always_inline u64 *ot_octave_of(struct ot_octaves *octaves, struct ot_heap *heap,
					 u64 bucket)
{
	u64 octave = bucket >> OT_OCTAVE_BITS;
	void **node = ot_follow(heap, octaves->node + octave / OT_FAN, OT_FAN * sizeof(*node), 0);

	if (unlikely(!node))
		return NULL;
	return ot_follow(heap, &node[octave % OT_FAN], OT_OCTAVE_BUCKETS * sizeof(u64), 0);
}

/* A reader takes the counter first, so it never sees a count without its min and max. */
static __always_inline void ot_cell_add(struct ot_cell *cell, s64 value, u64 *counter)
{
	if (unlikely(__builtin_add_overflow(cell->sum, value, &cell->sum)))
		cell->sum_wraps += value < 0 ? -1 : 1;
	if (unlikely(value < cell->min))
		WRITE_ONCE(cell->min, value);
	if (unlikely(value > cell->max))
		WRITE_ONCE(cell->max, value);
	barrier();
	++*counter;
}

/* The fast path: false, with nothing changed, if it takes ot_table_record(). */
static __always_inline bool ot_cell_try_histogram(struct ot_cell *cell, s64 value, u64 stretch)
{
	u64 bucket, *counts;

	if (unlikely(value < 0))
		return false;
	bucket = ot_log_bucket(value, stretch);
	counts = ot_octave_of(&cell->octaves, NULL, bucket);
	if (unlikely(!counts))
		return false;
	ot_cell_add(cell, value, &counts[bucket % OT_OCTAVE_BUCKETS]);
	return true;
}

/*
 * Adds a value, already scaled, on the CPU that owns the cells and the heap. The key has
 * OT_MAX_COLUMNS words, the unused ones zero. False with heap->failure set.
 */
bool ot_table_record(struct ot_table *table, struct ot_trie *cells, struct ot_heap *heap,
		     const u64 *key, s64 value);

struct ot_line *ot_table_find(struct ot_table *table, const u64 *key);

struct ot_row_buffer {
	struct ot_row row;
	struct ot_bucket bucket[OT_BUCKETS];
};

/* Adds up a line while handlers go on writing it. False if it has counted nothing yet. */
bool ot_table_read(const struct ot_table *table, struct ot_line *line, struct ot_row_buffer *out);

#endif
