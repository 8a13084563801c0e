// SPDX-License-Identifier: GPL-2.0
#include "core/blocks.h"

#define CARRIED 0x80

static atomic_t *find_carry(struct ot_blocks *blocks, struct ot_heap *heap, u32 block)
{
	struct ot_block_carries *carries;
	unsigned int gap_bits;
	atomic_t *leaf;

	carries = ot_follow(heap, &blocks->carries, sizeof(*carries), OT_HEAP_BULK);
	if (!carries)
		return NULL;
	leaf = ot_block_leaf(&carries->tree, heap, block, OT_BLOCK_LEAF * sizeof(*leaf), &gap_bits);
	return leaf ? &leaf[block % OT_BLOCK_LEAF] : NULL;
}

bool ot_blocks_count(struct ot_blocks *blocks, struct ot_block_tally *tally, struct ot_heap *heap,
		     u32 block)
{
	unsigned int gap_bits;
	u8 *byte = ot_block_leaf(&blocks->tree, heap, block, OT_BLOCK_LEAF, &gap_bits);

	if (!byte)
		return false;
	byte += block % OT_BLOCK_LEAF;
	/* Lock-free: a further turn means that another CPU has counted this very block. */
	while (!ot_block_bump(byte, tally)) {
		struct ot_block_carries *carries;
		u8 old = READ_ONCE(*byte);
		atomic_t *carry;
		u32 carried;

		if ((old & OT_BLOCK_LOW_MASK) != OT_BLOCK_LOW_MASK)
			continue;
		carry = find_carry(blocks, heap, block);
		if (!carry)
			return false;
		if (!try_cmpxchg(byte, &old, CARRIED))
			continue;
		carried = atomic_inc_return(carry);
		carries = blocks->carries;
		if (carried && !(carried & (carried - 1)))
			atomic64_inc(&carries->reached[__builtin_ctz(carried)]);
		break;
	}
	return true;
}

static u64 reads_of(struct ot_blocks *blocks, u32 block, u8 byte)
{
	atomic_t *carry = byte & CARRIED ? find_carry(blocks, NULL, block) : NULL;
	/* The bit is set a moment before the first carry arrives. */
	u64 carried = carry ? max_t(u32, atomic_read(carry), 1) : 0;

	return carried << OT_BLOCK_LOW_BITS | (byte & OT_BLOCK_LOW_MASK);
}

u32 ot_blocks_list(struct ot_blocks *blocks, u64 *position, struct ot_block_count *list, u32 room)
{
	u64 block = *position;
	u32 count = 0;

	while (block <= U32_MAX && count < room) {
		unsigned int gap_bits;
		u8 *leaf = ot_block_leaf(&blocks->tree, NULL, block, OT_BLOCK_LEAF, &gap_bits);

		if (!leaf) {
			block = ((block >> gap_bits) + 1) << gap_bits;
			continue;
		}
		do {
			u8 byte = READ_ONCE(leaf[block % OT_BLOCK_LEAF]);

			if (byte) {
				list[count].block = block;
				list[count++].reads = reads_of(blocks, block, byte);
			}
		} while (++block % OT_BLOCK_LEAF && count < room);
	}
	*position = block;
	return count;
}
