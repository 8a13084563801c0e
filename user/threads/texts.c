// SPDX-License-Identifier: GPL-2.0
#include "threads/texts.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define BYTES_BESIDE_A_TEXT 80

uint32_t text_pool_add(struct text_pool *pool, const char *text)
{
	static uint64_t generations;
	size_t length = text ? strlen(text) : 0, cursor = 0, position;
	uint64_t hash;

	if (!length)
		return 0;
	hash = index_hash(text, length);
	while (index_next(&pool->index, hash, &cursor, &position))
		if (!strcmp(pool->texts[position], text))
			return position + 1;
	if (!pool->count)
		pool->generation = ++generations;
	index_add(&pool->index, hash, pool->count);
	*array_push(pool->texts, pool->count) = xstrdup(text);
	pool->bytes += length + BYTES_BESIDE_A_TEXT;
	return pool->count;
}

void text_pool_free(struct text_pool *pool)
{
	array_for_each(text, pool->texts, pool->count)
		free(*text);
	free(pool->texts);
	index_free(&pool->index);
	*pool = (struct text_pool){ 0 };
}
