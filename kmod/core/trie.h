/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash trie that only grows. It never rehashes, so no hit pays for the others, and readers and
 * writers on any CPU need no lock. A node's key words follow it directly in memory.
 */
#ifndef OT_CORE_TRIE_H
#define OT_CORE_TRIE_H

#include "core/platform.h"
#include "oratrace/names.h"

#define OT_TRIE_ROOT_BITS 7
#define OT_TRIE_CHILD_BITS 2

struct ot_node {
	struct ot_node *child[1 << OT_TRIE_CHILD_BITS];
};

struct ot_trie {
	struct ot_node *root[1 << OT_TRIE_ROOT_BITS];
};

static __always_inline const u64 *ot_node_key(const struct ot_node *node)
{
	return (const u64 *)(node + 1);
}

static __always_inline u64 ot_key_hash(const u64 *key, unsigned int words)
{
	u64 hash = 0;

	for (unsigned int i = 0; i < words; i++)
		hash = (hash + key[i]) * OT_HASH_FACTOR;
	return hash;
}

static __always_inline bool ot_node_has_key(const struct ot_node *node, const u64 *key,
					    unsigned int words)
{
	for (unsigned int i = 0; i < words; i++)
		if (ot_node_key(node)[i] != key[i])
			return false;
	return true;
}

/* ot_trie_insert() bounds the depth. */
static __always_inline struct ot_node *ot_trie_find(const struct ot_trie *trie, const u64 *key,
						    unsigned int words)
{
	u64 hash = ot_key_hash(key, words);
	struct ot_node *node = READ_ONCE(trie->root[hash >> (64 - OT_TRIE_ROOT_BITS)]);

	if (likely(!node || ot_node_has_key(node, key, words)))
		return node;
	hash <<= OT_TRIE_ROOT_BITS;
	do {
		node = READ_ONCE(node->child[hash >> (64 - OT_TRIE_CHILD_BITS)]);
		hash <<= OT_TRIE_CHILD_BITS;
	} while (node && !ot_node_has_key(node, key, words));
	return node;
}

/* Gives the node that has this key now, which may be a rival's; NULL if too many hashes collide. */
struct ot_node *ot_trie_insert(struct ot_trie *trie, struct ot_node *node, unsigned int words);

#endif
