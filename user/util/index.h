/* SPDX-License-Identifier: GPL-2.0 */
/* A hash index over an array that the caller owns, and whose items it compares itself. */
#ifndef ORACTL_UTIL_INDEX_H
#define ORACTL_UTIL_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is an empty index. */
struct index {
	struct index_slot *slots;
	size_t capacity;
	size_t count;
};

uint64_t index_hash(const void *bytes, size_t size);

void index_add(struct index *index, uint64_t hash, size_t position);

/* Gives each position with that hash in turn. *cursor is 0 at first. */
bool index_next(const struct index *index, uint64_t hash, size_t *cursor, size_t *position);

/* Starts to fetch what index_next() will read, in an index that is not empty. */
void index_prefetch(const struct index *index, uint64_t hash);

void index_free(struct index *index);
#define __index __attribute__((cleanup(index_free)))

#endif
