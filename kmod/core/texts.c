// SPDX-License-Identifier: GPL-2.0
#include "core/texts.h"

/* Most strings are short, and a step never crosses a page, which may not be there. */
#define READ_STEP 128

const struct ot_text *ot_text_put(struct ot_trie *texts, struct ot_heap *heap, u64 id,
				  const char *bytes, u32 length, u32 flags)
{
	const struct ot_text *known = ot_text_find(texts, id);
	struct ot_text *text;

	BUILD_BUG_ON(sizeof(*text) + OT_MAX_TEXT > OT_HEAP_MAX_OBJECT);
	if (known)
		return known;
	text = ot_heap_get(heap, sizeof(*text) + length, OT_HEAP_OWN_LINE);
	if (!text)
		return NULL;
	text->id = id;
	text->length = length;
	text->flags = flags;
	memcpy(text->bytes, bytes, length);
	heap->failure = OT_LOSS_TABLE_FULL;
	return (const struct ot_text *)ot_trie_insert(texts, &text->node, 1);
}

/* Stacks are compared on every sample, and the kernel's memcmp() takes twice the steps. */
static __always_inline bool is_same(const struct ot_text *text, const char *bytes, u32 length,
				    u32 flags)
{
	if (text->length != length || text->flags != flags)
		return false;
	if (length < sizeof(u64))
		return !length || !memcmp(text->bytes, bytes, length);
#pragma GCC unroll 4
	for (size_t at = 0; at < length - sizeof(u64); at += sizeof(u64))
		if (ot_word_at(text->bytes + at) != ot_word_at(bytes + at))
			return false;
	return ot_word_at(text->bytes + length - sizeof(u64)) ==
	       ot_word_at(bytes + length - sizeof(u64));
}

u64 ot_text_known(const struct ot_trie *texts, const char *bytes, u32 length, u32 flags)
{
	u64 id = ot_text_id(bytes, length, flags);
	const struct ot_text *text = ot_text_find(texts, id);

	return text && is_same(text, bytes, length, flags) ? id : 0;
}

u64 ot_text_keep_anew(struct ot_trie *texts, struct ot_heap *heap, const char *bytes, u32 length,
		      u32 flags)
{
	u64 id = ot_text_id(bytes, length, flags);
	const struct ot_text *text = ot_text_put(texts, heap, id, bytes, length, flags);

	if (!text)
		return 0;
	if (is_same(text, bytes, length, flags))
		return id;
	heap->failure = OT_LOSS_TABLE_FULL;
	return 0;
}

void ot_text_read(struct ot_text_register *text, u64 address, s64 length, u32 limit)
{
	/* One byte past the limit tells a text that just fits from one that is cut. */
	u32 wanted = length >= 0 && length <= limit ? length : limit + 1;
	u32 step_limit = length < 0 ? READ_STEP : OT_PAGE_SIZE;

	text->length = 0;
	text->flags = 0;
	while (text->length < wanted) {
		u64 from = address + text->length;
		u32 step = min_t(u32, wanted - text->length, step_limit - from % step_limit);
		char *to = text->bytes + text->length;
		u32 used;

		if (!ot_user_copy(to, from, step)) {
			text->flags = OT_TEXT_UNREADABLE;
			return;
		}
		used = length < 0 ? strnlen(to, step) : step;
		text->length += used;
		if (used < step)
			return;
	}
	if (length == text->length)
		while (text->length && !text->bytes[text->length - 1])
			text->length--;
	if (text->length > limit) {
		text->length = limit;
		text->flags = OT_TEXT_CUT;
	}
}

bool ot_text_matches(const struct ot_text_register *text, enum ot_match how, const char *pattern,
		     u32 length)
{
	u32 last_start;

	if (length > text->length)
		return false;
	if (how == OT_MATCH_EQUAL && (length != text->length || text->flags))
		return false;
	last_start = how == OT_MATCH_CONTAINS ? text->length - length : 0;
	for (u32 at = 0; length && at <= last_start; at++)
		if (text->bytes[at] == pattern[0] && !memcmp(text->bytes + at, pattern, length))
			return true;
	return !length;
}
