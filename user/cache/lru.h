/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an LRU cache of every size would absorb of a stream of reads, in one pass.
 *
 * A read is watched until its block is read again. The bytes of the watches that began after it and
 * are still open are then its stack distance: the least cache that would have kept the block. When
 * the watches outgrow their room, each read is watched only with a probability, by a random draw
 * that does not depend on its address, and the distances are scaled up.
 */
#ifndef ORACTL_CACHE_LRU_H
#define ORACTL_CACHE_LRU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LRU_BLOCK_BITS 56
#define LRU_UNIT 2048 /* the least block size; the others are multiples */
#define LRU_ROOM (1 << 19) /* 10 MiB; exact up to three quarters as many distinct blocks */
#define LRU_SIZES_PER_OCTAVE 16

struct lru;

/* @room is a power of two, from 64 up. Memory is taken as it is needed. */
struct lru *lru_new(size_t room);
void lru_free(struct lru *lru);

/* @bytes: up to 32 KiB. */
void lru_read(struct lru *lru, uint64_t block, uint32_t bytes);

struct lru_point {
	uint64_t bytes;
	double absorbed; /* the share of all reads */
};

struct lru_curve {
	uint64_t reads, first_time;
	bool is_exact; /* else first_time and the points are estimates */
	struct lru_point *points; /* to free() */
	size_t count;
};

/*
 * The sizes run from the least that the sampling can tell apart to the first that absorbs all
 * repeated reads. @per_octave divides LRU_SIZES_PER_OCTAVE.
 */
struct lru_curve lru_curve(const struct lru *lru, unsigned int per_octave);

#endif
