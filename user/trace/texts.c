// SPDX-License-Identifier: GPL-2.0
#include "trace/texts.h"

#include <stdlib.h>
#include <string.h>

#include "report/fields.h"
#include "util/alloc.h"

char *put_marked(char *out, escaper *escape, const char *bytes, size_t length, unsigned int flags)
{
	char marked[OT_MAX_TEXT + TEXT_MARK_SIZE];

	if (!flags)
		return escape(out, bytes, length);
	return escape(out, marked,
		      stpcpy(mempcpy(marked, bytes, length), text_mark(flags, length)) - marked);
}

void text_cache_fill(const struct text_cache *cache, const struct text_key *key,
		     struct ready_text *slot)
{
	char escaped[MARKED_TEXT_SIZE];
	struct raw_text raw;

	free(slot->bytes);
	*slot = (struct ready_text){ .id = text_key_id(key) };
	if (!cache->source.read(cache->source.context, key, &raw))
		return;
	slot->length =
		put_marked(escaped, cache->escape, raw.bytes, raw.length, raw.flags) - escaped;
	slot->bytes = xstrndup(escaped, slot->length);
}

void text_cache_free(struct text_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->slots); i++)
		free(cache->slots[i].bytes);
}
