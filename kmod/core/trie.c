// SPDX-License-Identifier: GPL-2.0
#include "core/trie.h"

/* The hash runs out at 30 levels; below them equal hashes form a short chain. */
#define MAX_DEPTH 40

struct ot_node *ot_trie_insert(struct ot_trie *trie, struct ot_node *node, unsigned int words)
{
	const u64 *key = ot_node_key(node);
	u64 hash = ot_key_hash(key, words);
	struct ot_node **link = &trie->root[hash >> (64 - OT_TRIE_ROOT_BITS)];

	hash <<= OT_TRIE_ROOT_BITS;
	for (unsigned int depth = 0; depth < MAX_DEPTH; depth++) {
		struct ot_node *other = READ_ONCE(*link);

		if (!other)
			other = cmpxchg(link, NULL, node);
		if (!other)
			return node;
		if (ot_node_has_key(other, key, words))
			return other;
		link = &other->child[hash >> (64 - OT_TRIE_CHILD_BITS)];
		hash <<= OT_TRIE_CHILD_BITS;
	}
	return NULL;
}
