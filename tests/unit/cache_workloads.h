/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded streams of block numbers, and a plain LRU cache that knows nothing of stack distances. */
#ifndef TESTS_CACHE_WORKLOADS_H
#define TESTS_CACHE_WORKLOADS_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "util/alloc.h"

enum workload_kind {
	ZIPF,
	LOOP,
	MIXED, /* Zipf, a loop and uniform reads at once */
	PHASES, /* the same, one after another */
	WORKLOAD_KINDS
};

static const char *const workload_names[WORKLOAD_KINDS] = { "Zipf", "loop", "mixed", "phases" };

struct workload {
	enum workload_kind kind;
	uint32_t blocks;
	uint64_t reads;
	uint64_t done, looped, random;
};

static inline double workload_draw(struct workload *workload)
{
	workload->random = workload->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (double)(workload->random >> 11) * 0x1p-53;
}

/* The chance of rank r is in proportion to r^-0.75. */
static inline uint32_t workload_zipf(struct workload *workload)
{
	double draw = workload_draw(workload);

	return (uint32_t)(draw * draw * draw * draw * workload->blocks);
}

static inline uint32_t workload_next(struct workload *workload)
{
	uint32_t fifth = workload->blocks / 5;
	uint64_t part = workload->done++ * 3 / workload->reads;

	if (workload->kind == ZIPF)
		return workload_zipf(workload);
	if (workload->kind == LOOP)
		return workload->looped++ % workload->blocks;
	if (workload->kind == MIXED)
		part = (uint64_t)(workload_draw(workload) * 3);
	if (part == 1)
		return 4 * fifth + workload->looped++ % fifth;
	return part ? (uint32_t)(workload_draw(workload) * workload->blocks) :
		      workload_zipf(workload);
}

struct plain_lru {
	struct plain_buffer {
		uint32_t older, newer, bytes;
	} *buffers; /* by block, in a ring through the one past the last */
	uint32_t head;
	uint64_t size, used, hits, distinct;
};

static inline struct plain_lru plain_lru_begin(uint32_t blocks, uint64_t size)
{
	struct plain_lru cache = {
		xcalloc(blocks + 1, sizeof(*cache.buffers)), blocks, size, 0, 0, 0
	};

	cache.buffers[blocks].older = cache.buffers[blocks].newer = blocks;
	return cache;
}

static inline void plain_lru_evict(struct plain_lru *cache, uint32_t block)
{
	struct plain_buffer *buffer = &cache->buffers[block];

	cache->buffers[buffer->older].newer = buffer->newer;
	cache->buffers[buffer->newer].older = buffer->older;
	cache->used -= buffer->bytes;
	buffer->bytes = 0;
}

static inline void plain_lru_read(struct plain_lru *cache, uint32_t block, uint32_t bytes)
{
	struct plain_buffer *head = &cache->buffers[cache->head], *buffer = &cache->buffers[block];

	cache->distinct += !buffer->older && !buffer->newer;
	if (buffer->bytes) {
		cache->hits++;
		plain_lru_evict(cache, block);
	}
	*buffer = (struct plain_buffer){ head->older, cache->head, bytes };
	cache->buffers[head->older].newer = block;
	head->older = block;
	for (cache->used += bytes; cache->used > cache->size;)
		plain_lru_evict(cache, head->newer);
}

/* Runs the whole workload through a cache of that size. */
static inline struct plain_lru simulate(struct workload workload, uint64_t size,
					uint32_t (*bytes_of)(uint32_t block))
{
	struct plain_lru cache = plain_lru_begin(workload.blocks, size);

	while (workload.done < workload.reads) {
		uint32_t block = workload_next(&workload);

		plain_lru_read(&cache, block, bytes_of(block));
	}
	free(cache.buffers);
	cache.buffers = NULL;
	return cache;
}

static inline uint32_t all_8k(uint32_t block __attribute__((unused)))
{
	return 8192;
}

#endif
