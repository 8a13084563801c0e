// SPDX-License-Identifier: GPL-2.0
#include "cache/lru.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "oratrace/names.h"
#include "util/alloc.h"

#define FIRST_ROOM 64
#define WATCHES_IN_LEAST_SIZE 32 /* a distance counted from fewer is too rough to show */

_Static_assert(LRU_SIZES_PER_OCTAVE == OT_OCTAVE_BUCKETS, "sizes are the edges of buckets");

struct watch {
	uint64_t block : LRU_BLOCK_BITS;
	uint64_t units : 64 - LRU_BLOCK_BITS; /* 0 once it is closed */
};

struct lru {
	struct watch *watches; /* oldest first */
	uint32_t *sums; /* a Fenwick tree of their units, from 1 */
	uint32_t *slots; /* a hash table of 2 * room: a watch's index plus 1 */
	size_t count, room, most_room;
	size_t open;
	uint32_t open_units, greatest_units;
	unsigned int shift; /* one read in 2^shift is watched */
	uint64_t random;
	uint64_t reads;
	uint64_t reuses[OT_BUCKET_ZERO]; /* by ot_log_bucket() of the distance in units, less 1 */
};

static bool one_in(struct lru *lru, unsigned int shift)
{
	uint64_t draw = ot_hash_mix(ot_hash_mix(OT_HASH_FACTOR, ++lru->random), OT_HASH_FACTOR);

	return !shift || !(draw * OT_HASH_FACTOR >> (64 - shift));
}

static uint32_t *slot_at(const struct lru *lru, uint64_t block, size_t step)
{
	uint64_t home = ot_hash_mix(OT_HASH_FACTOR, block) * OT_HASH_FACTOR >> 32;

	return &lru->slots[(home + step) & (2 * lru->room - 1)];
}

static struct watch *find_open(const struct lru *lru, uint64_t block)
{
	uint32_t number;

	for (size_t step = 0; (number = *slot_at(lru, block, step)); step++)
		if (lru->watches[number - 1].block == block && lru->watches[number - 1].units)
			return &lru->watches[number - 1];
	return NULL;
}

static void add_units(struct lru *lru, size_t index, int units)
{
	for (size_t at = index + 1; at <= lru->room; at += at & -at)
		lru->sums[at] += units;
	lru->open_units += units;
}

static uint32_t units_after(const struct lru *lru, size_t index)
{
	uint32_t units = lru->open_units;

	for (size_t at = index + 1; at; at &= at - 1)
		units -= lru->sums[at];
	return units;
}

/* It takes over the slot of a closed watch, or a hot block would make an ever longer chain. */
static void open_watch(struct lru *lru, struct watch watch)
{
	uint32_t *slot;
	size_t step = 0;

	do
		slot = slot_at(lru, watch.block, step++);
	while (*slot && lru->watches[*slot - 1].units);
	add_units(lru, lru->count, watch.units);
	lru->watches[lru->count++] = watch;
	lru->open++;
	*slot = lru->count;
}

static void close_watch(struct lru *lru, struct watch *watch)
{
	add_units(lru, watch - lru->watches, -watch->units);
	watch->units = 0;
	lru->open--;
}

/* Drops the closed watches. */
static void rebuild(struct lru *lru, size_t room)
{
	size_t count = lru->count;

	lru->room = room;
	lru->watches = xrealloc(lru->watches, room, sizeof(*lru->watches));
	free(lru->sums);
	free(lru->slots);
	lru->sums = xcalloc(room + 1, sizeof(*lru->sums));
	lru->slots = xcalloc(2 * room, sizeof(*lru->slots));
	lru->count = lru->open = lru->open_units = 0;
	for (size_t i = 0; i < count; i++)
		if (lru->watches[i].units)
			open_watch(lru, lru->watches[i]);
}

static void make_room(struct lru *lru)
{
	if (lru->open > lru->room / 2 && lru->room < lru->most_room) {
		rebuild(lru, 2 * lru->room);
		return;
	}
	while (lru->open > lru->room / 4 * 3) {
		lru->shift++;
		array_for_each(watch, lru->watches, lru->count)
			if (watch->units && one_in(lru, 1))
				close_watch(lru, watch);
	}
	rebuild(lru, lru->room);
}

struct lru *lru_new(size_t room)
{
	struct lru *lru = xcalloc(1, sizeof(*lru));

	lru->most_room = room;
	rebuild(lru, FIRST_ROOM);
	return lru;
}

void lru_free(struct lru *lru)
{
	free(lru->watches);
	free(lru->sums);
	free(lru->slots);
	free(lru);
}

void lru_read(struct lru *lru, uint64_t block, uint32_t bytes)
{
	struct watch *watch = find_open(lru, block);
	uint32_t units = bytes / LRU_UNIT;

	lru->reads++;
	lru->greatest_units = MAX(lru->greatest_units, units);
	if (watch) {
		uint64_t others = (uint64_t)units_after(lru, watch - lru->watches) << lru->shift;

		lru->reuses[ot_log_bucket(others + watch->units - 1, 0)] += 1ULL << lru->shift;
		close_watch(lru, watch);
	}
	if (lru->count == lru->room)
		make_room(lru);
	if (one_in(lru, lru->shift))
		open_watch(lru, (struct watch){ block, units });
}

struct lru_curve lru_curve(const struct lru *lru, unsigned int per_octave)
{
	struct lru_curve curve = { .reads = lru->reads, .is_exact = !lru->shift };
	uint64_t least = lru->greatest_units, repeated = 0, absorbed = 0;
	/* Each block has one last read, whose watch is still open. */
	uint64_t blocks = (uint64_t)lru->open << lru->shift;

	array_for_each(reuses, lru->reuses, ARRAY_SIZE(lru->reuses))
		repeated += *reuses;
	curve.first_time = blocks;
	if (lru->shift) {
		least = least * WATCHES_IN_LEAST_SIZE << lru->shift;
		curve.first_time =
			llround((double)lru->reads * (double)blocks / (double)(blocks + repeated));
	}
	for (size_t bucket = 0, shown = 0; shown < repeated; absorbed += lru->reuses[bucket++]) {
		uint64_t units = ot_log_bucket_from(bucket, false);

		/* A size is on the grid if its leading bits are all that it has. */
		if (units < least || (units * per_octave) % (1ULL << (63 - __builtin_clzll(units))))
			continue;
		*array_push(curve.points, curve.count) =
			(struct lru_point){ units * LRU_UNIT,
					    (double)absorbed / (double)(blocks + repeated) };
		shown = absorbed;
	}
	return curve;
}
