/* SPDX-License-Identifier: GPL-2.0 */
/* The texts and labels that events name by number, kept ready to print in bounded memory. */
#ifndef ORACTL_TRACE_TEXTS_H
#define ORACTL_TRACE_TEXTS_H

#include <stdbool.h>
#include <stdint.h>

#include "oratrace/names.h"
#include "util/escape.h"

#define TEXT_MARK_SIZE 16 /* see text_mark() */
#define MARKED_TEXT_SIZE ESCAPED_SIZE(OT_MAX_TEXT + TEXT_MARK_SIZE)
#define TEXT_CACHE_BITS 12

struct text_key {
	unsigned int label_set; /* 0 for a text, whose id is the value */
	uint64_t qualifier, value;
};

static inline uint64_t text_key_id(const struct text_key *key)
{
	return key->label_set ?
		       ot_label_id(key->label_set, ot_group_qualifier(key->qualifier), key->value) :
		       key->value;
}

struct raw_text {
	size_t length;
	unsigned int flags;
	char bytes[OT_MAX_TEXT + 1];
};

struct text_source {
	bool (*read)(void *context, const struct text_key *key, struct raw_text *text);
	void *context;
};

struct ready_text {
	uint64_t id;
	size_t length;
	char *bytes; /* NULL if the key has no text */
};

/* Set the first two members, and zero the rest. */
struct text_cache {
	struct text_source source;
	escaper *escape;
	struct ready_text slots[1 << TEXT_CACHE_BITS];
};

void text_cache_fill(const struct text_cache *cache, const struct text_key *key,
		     struct ready_text *slot);
void text_cache_free(struct text_cache *cache);

/* Valid until the next call. */
static inline const struct ready_text *text_cache_get(struct text_cache *cache,
						      const struct text_key *key)
{
	uint64_t id = text_key_id(key);
	struct ready_text *slot = &cache->slots[id * OT_HASH_FACTOR >> (64 - TEXT_CACHE_BITS)];

	if (slot->id != id)
		text_cache_fill(cache, key, slot);
	return slot;
}

/* Escapes a text with the mark of its OT_TEXT_ flags, in at most MARKED_TEXT_SIZE bytes. */
char *put_marked(char *out, escaper *escape, const char *bytes, size_t length, unsigned int flags);

#endif
