/* SPDX-License-Identifier: GPL-2.0 */
/* Texts by id, so that a key is always one word. A forged id finds nothing. */
#ifndef OT_CORE_TEXTS_H
#define OT_CORE_TEXTS_H

#include "core/heap.h"
#include "core/trie.h"

struct ot_text {
	struct ot_node node;
	u64 id;
	u32 length;
	u32 flags;
	char bytes[];
};

static inline const struct ot_text *ot_text_find(const struct ot_trie *texts, u64 id)
{
	return (const struct ot_text *)ot_trie_find(texts, &id, 1);
}

/* Gives the text that has this id now, or NULL with heap->failure set. */
const struct ot_text *ot_text_put(struct ot_trie *texts, struct ot_heap *heap, u64 id,
				  const char *bytes, u32 length, u32 flags);

/* The ot_text_id() of a text that is stored, else 0. */
u64 ot_text_known(const struct ot_trie *texts, const char *bytes, u32 length, u32 flags);

u64 ot_text_keep_anew(struct ot_trie *texts, struct ot_heap *heap, const char *bytes, u32 length,
		      u32 flags);

/* Stores a text under its ot_text_id() and gives that, or 0 with heap->failure set. */
static inline u64 ot_text_keep(struct ot_trie *texts, struct ot_heap *heap, const char *bytes,
			       u32 length, u32 flags)
{
	return ot_text_known(texts, bytes, length, flags) ?:
		       ot_text_keep_anew(texts, heap, bytes, length, flags);
}

/* Where a program holds a text for the length of one hit. */
struct ot_text_register {
	u32 length;
	u32 flags;
	char bytes[OT_MAX_TEXT + 8];
};

/* As OT_OP_TEXT_READ and OT_OP_TEXT_MATCH describe. */
void ot_text_read(struct ot_text_register *text, u64 address, s64 length, u32 limit);
bool ot_text_matches(const struct ot_text_register *text, enum ot_match how, const char *pattern,
		     u32 length);

#endif
