// SPDX-License-Identifier: GPL-2.0
#include "cache/distinct.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "oratrace/names.h"
#include "util/alloc.h"

#define FIRST_ROOM 8
#define RANK_BITS 12
#define RANKS (1 << RANK_BITS)
#define FREE_ROOM (RANKS / sizeof(uint64_t))

static uint64_t hash_of(uint64_t number)
{
	return ot_hash_mix(ot_hash_mix(OT_HASH_FACTOR, number), OT_HASH_FACTOR) * OT_HASH_FACTOR;
}

/* @stored is the number plus 1, since 0 is a free slot. */
static void put(struct distinct *distinct, uint64_t stored)
{
	uint64_t hash = hash_of(stored);
	size_t at = hash >> 32;

	if (distinct->ranks) {
		uint8_t *rank = &distinct->ranks[hash >> (64 - RANK_BITS)];

		*rank = MAX(*rank, 1 + __builtin_clzll(hash << RANK_BITS | RANKS / 2));
		return;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): grow() allocates ranks or slots */
	for (; distinct->slots[at &= distinct->room - 1]; at++)
		if (distinct->slots[at] == stored)
			return;
	distinct->slots[at] = stored;
	distinct->count++;
}

static size_t charge_for(size_t room)
{
	return room > FREE_ROOM ? room * sizeof(uint64_t) : 0;
}

/* The old and the new table both must fit while it is copied. */
static void grow(struct distinct *distinct, size_t *allowance)
{
	struct distinct old = *distinct;
	size_t room = old.room ? 2 * old.room : FIRST_ROOM;

	if (charge_for(room) <= *allowance)
		*distinct =
			(struct distinct){ .slots = xcalloc(room, sizeof(uint64_t)), .room = room };
	else
		*distinct = (struct distinct){ .ranks = xcalloc(RANKS, 1) };
	array_for_each(stored, old.slots, old.room)
		if (*stored)
			put(distinct, *stored);
	*allowance += charge_for(old.room) - charge_for(distinct->room);
	distinct_free(&old);
}

void distinct_add(struct distinct *distinct, uint64_t number, size_t *allowance)
{
	if (!distinct->ranks && distinct->count >= distinct->room / 4 * 3)
		grow(distinct, allowance);
	put(distinct, number + 1);
}

uint64_t distinct_count(const struct distinct *distinct)
{
	double sum = 0, empty = 0, estimate;

	if (!distinct->ranks)
		return distinct->count;
	array_for_each(rank, distinct->ranks, RANKS) {
		sum += ldexp(1, -*rank);
		empty += !*rank;
	}
	estimate = RANKS * (RANKS / sum) / (2 * M_LN2);
	/* While many ranks are empty, their number is the better guide. */
	if (empty && estimate < 3 * RANKS)
		estimate = RANKS * log(RANKS / empty);
	return llround(estimate);
}

void distinct_free(struct distinct *distinct)
{
	free(distinct->slots);
	free(distinct->ranks);
}
