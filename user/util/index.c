// SPDX-License-Identifier: GPL-2.0
#include "util/index.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define FIRST_CAPACITY 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct index_slot {
	uint64_t hash;
	size_t number; /* the position plus 1, or 0 in a free slot */
};

uint64_t index_hash(const void *bytes, size_t size)
{
	uint64_t hash = size, word = 0;
	const char *rest = bytes;

	for (; size > sizeof(word); size -= sizeof(word), rest += sizeof(word)) {
		memcpy(&word, rest, sizeof(word));
		hash = (hash ^ word) * GOLDEN_RATIO;
		hash ^= hash >> 29;
	}
	word = 0;
	memcpy(&word, rest, size);
	return (hash ^ word) * GOLDEN_RATIO;
}

static struct index_slot *slot_at(const struct index *index, uint64_t hash, size_t step)
{
	size_t home = hash * GOLDEN_RATIO >> (64 - __builtin_ctzll(index->capacity));

	return &index->slots[(home + step) & (index->capacity - 1)];
}

static void place(struct index *index, const struct index_slot *slot)
{
	size_t step = 0;

	while (slot_at(index, slot->hash, step)->number)
		step++;
	*slot_at(index, slot->hash, step) = *slot;
}

static void grow(struct index *index)
{
	struct index_slot *old __free = index->slots;
	size_t old_capacity = index->capacity;

	index->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
	index->slots = xcalloc(index->capacity, sizeof(*index->slots));
	array_for_each(slot, old, old_capacity)
		if (slot->number)
			place(index, slot);
}

void index_add(struct index *index, uint64_t hash, size_t position)
{
	if (3 * ++index->count > 2 * index->capacity)
		grow(index);
	place(index, &(struct index_slot){ hash, position + 1 });
}

bool index_next(const struct index *index, uint64_t hash, size_t *cursor, size_t *position)
{
	while (index->capacity) {
		const struct index_slot *slot = slot_at(index, hash, (*cursor)++);

		if (!slot->number)
			break;
		if (slot->hash == hash) {
			*position = slot->number - 1;
			return true;
		}
	}
	return false;
}

void index_prefetch(const struct index *index, uint64_t hash)
{
	__builtin_prefetch(slot_at(index, hash, 0));
}

void index_free(struct index *index)
{
	free(index->slots);
	*index = (struct index){ 0 };
}
