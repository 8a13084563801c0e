/* SPDX-License-Identifier: GPL-2.0 */
/* Texts stored once each, so that a sample is a row of small numbers. */
#ifndef ORACTL_THREADS_TEXTS_H
#define ORACTL_THREADS_TEXTS_H

#include "util/index.h"

/* All zero is an empty pool. Ids run from 1 to count, in the order of arrival; 0 is no text. */
struct text_pool {
	char **texts;
	size_t count;
	size_t bytes; /* about what the pool takes, for an owner who must bound it */
	uint64_t generation; /* differs between any two pools that have texts */
	struct index index;
};

/* The text may hold any byte but NUL. NULL and "" give 0. */
uint32_t text_pool_add(struct text_pool *pool, const char *text);

/* NULL for 0. The text lasts as long as the pool. */
static inline const char *text_pool_get(const struct text_pool *pool, uint32_t id)
{
	return id ? pool->texts[id - 1] : NULL;
}

/* Leaves an empty pool, which may be used again. */
void text_pool_free(struct text_pool *pool);
#define __text_pool __attribute__((cleanup(text_pool_free)))

#endif
