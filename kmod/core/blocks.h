/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How often each block of one file was read: a radix tree over all 32 bits of the address, with a
 * byte for each block. All CPUs share it, which is what makes "distinct" exact.
 *
 * The low seven bits of the byte count. The top bit says that a second tree holds the multiples
 * of 128, which few blocks need.
 */
#ifndef OT_CORE_BLOCKS_H
#define OT_CORE_BLOCKS_H

#include "core/heap.h"

#define OT_BLOCK_LEAF_BITS 6
#define OT_BLOCK_LEAF (1 << OT_BLOCK_LEAF_BITS)
#define OT_BLOCK_ROOT_SHIFT 26
#define OT_BLOCK_LOW_BITS 7
#define OT_BLOCK_LOW_MASK ((1 << OT_BLOCK_LOW_BITS) - 1)
#define OT_BLOCK_CARRY_BITS 32

struct ot_block_tree {
	void *root[1 << (32 - OT_BLOCK_ROOT_SHIFT)];
};

struct ot_block_carries {
	struct ot_block_tree tree;
	atomic64_t reached[OT_BLOCK_CARRY_BITS];
};

struct ot_blocks {
	struct ot_block_tree tree;
	void *carries;
};

/* One CPU's count of the blocks that it took to 1, 2, 4... reads. */
struct ot_block_tally {
	u64 reached[OT_BLOCK_LOW_BITS];
};

/*
 * Nodes narrow toward the leaves, so that a lone block costs 450 bytes at most and a fully read
 * file 1.15 bytes a block. Gives the leaf, or NULL; *gap_bits is then the size of the missing part.
 */
static __always_inline void *ot_block_leaf(struct ot_block_tree *tree, struct ot_heap *heap,
					   u32 block, u32 leaf_size, unsigned int *gap_bits)
{
	static const u8 shifts[] = { OT_BLOCK_ROOT_SHIFT, 20, 15, 10, OT_BLOCK_LEAF_BITS };
	const unsigned int last = ARRAY_SIZE(shifts) - 1;
	void **node = tree->root;
	u32 mask = ~0U;

#pragma GCC unroll 5
	for (unsigned int level = 0; level <= last; level++) {
		u32 index = block >> shifts[level] & mask;

		mask = level < last ? (1 << (shifts[level] - shifts[level + 1])) - 1 : 0;
		*gap_bits = shifts[level];
		node = ot_follow(heap, &node[index],
				 level < last ? (mask + 1) * sizeof(void *) : leaf_size,
				 OT_HEAP_BULK | OT_HEAP_OWN_LINE);
		if (unlikely(!node))
			return NULL;
	}
	return node;
}

/* Tries once to count a read that needs no carry. */
static __always_inline bool ot_block_bump(u8 *byte, struct ot_block_tally *tally)
{
	u8 old = READ_ONCE(*byte);
	u32 reads = old + 1;

	if (unlikely(!(reads & OT_BLOCK_LOW_MASK) || !try_cmpxchg(byte, &old, reads)))
		return false;
	if (!(reads & (reads - 1)))
		tally->reached[__builtin_ctz(reads)]++;
	return true;
}

/* The fast path: false, with nothing changed, if it takes ot_blocks_count(). */
static __always_inline bool ot_blocks_try_count(struct ot_blocks *blocks,
						struct ot_block_tally *tally, u32 block)
{
	unsigned int gap_bits;
	u8 *leaf = ot_block_leaf(&blocks->tree, NULL, block, OT_BLOCK_LEAF, &gap_bits);

	return likely(leaf) && ot_block_bump(&leaf[block % OT_BLOCK_LEAF], tally);
}

/* False with heap->failure set. */
bool ot_blocks_count(struct ot_blocks *blocks, struct ot_block_tally *tally, struct ot_heap *heap,
		     u32 block);

/* The blocks that were read, from *position on, which it advances. Gives 0 at the end. */
u32 ot_blocks_list(struct ot_blocks *blocks, u64 *position, struct ot_block_count *list, u32 room);

#endif
