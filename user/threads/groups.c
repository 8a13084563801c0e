// SPDX-License-Identifier: GPL-2.0
#include "threads/groups.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/names.h"
#include "util/alloc.h"

#define BATCH 32
#define ROWS_IN_CACHE 2000

static uint32_t fold_new_comm(struct thread_groups *groups, uint32_t comm)
{
	uint32_t identities = COLUMN_BIT(THREAD_PID) | COLUMN_BIT(THREAD_TID);
	char *folded __free = fold_digits(text_pool_get(groups->texts, comm));

	while (groups->folded_count <= comm)
		*array_push(groups->folded, groups->folded_count) = 0;
	groups->folded[comm] = column_list_mask(&groups->by) & identities ?
				       comm :
				       text_pool_add(groups->texts, folded);
	return groups->folded[comm];
}

static uint32_t fold_comm(struct thread_groups *groups, uint32_t comm)
{
	if (comm < groups->folded_count && groups->folded[comm])
		return groups->folded[comm];
	return comm ? fold_new_comm(groups, comm) : 0;
}

static uint64_t hash_key(const uint32_t *key, size_t count)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = (hash + key[i]) * OT_HASH_FACTOR;
	return hash;
}

/* Gives the key's hash. */
static uint64_t make_key(struct thread_groups *groups, const struct thread_sample *sample,
			 uint32_t *key)
{
	for (size_t i = 0; i < groups->by.count; i++) {
		key[i] = sample->cells[groups->by.items[i]];
		if (groups->by.items[i] == THREAD_COMM)
			key[i] = fold_comm(groups, key[i]);
	}
	return hash_key(key, groups->by.count);
}

/* Ranking drops the index, which few callers need again. */
static void complete_index(struct thread_groups *groups)
{
	for (size_t i = groups->index.count; i < groups->count; i++)
		index_add(&groups->index, hash_key(groups_row(groups, i)->key, groups->by.count),
			  i);
}

static bool has_key(const struct thread_groups *groups, size_t position, const uint32_t *key)
{
	for (size_t i = 0; i < groups->by.count; i++)
		if (groups_row(groups, position)->key[i] != key[i])
			return false;
	return true;
}

static size_t find_row(const struct thread_groups *groups, const uint32_t *key, uint64_t hash)
{
	size_t cursor = 0, position;

	while (index_next(&groups->index, hash, &cursor, &position))
		if (has_key(groups, position, key))
			return position;
	return groups->count;
}

static size_t add_key(struct thread_groups *groups, const uint32_t *key, uint64_t hash,
		      uint64_t weight_ns)
{
	size_t position = find_row(groups, key, hash);

	if (position == groups->count) {
		size_t key_size = groups->by.count * sizeof(*key);

		groups->row_size =
			sizeof(struct thread_group) + roundup(key_size, sizeof(uint64_t));
		groups->rows = array_grow(groups->rows, groups->count++, groups->row_size);
		memcpy(groups_row(groups, position)->key, key, key_size);
		index_add(&groups->index, hash, position);
	}
	groups_row(groups, position)->weight_ns += weight_ns;
	groups->weight_ns += weight_ns;
	return position;
}

size_t groups_find(struct thread_groups *groups, const struct thread_sample *sample)
{
	uint32_t key[THREAD_COLUMNS] = { 0 };

	complete_index(groups);
	return find_row(groups, key, make_key(groups, sample, key));
}

size_t groups_add(struct thread_groups *groups, const struct thread_sample *sample,
		  uint64_t weight_ns)
{
	uint32_t key[THREAD_COLUMNS] = { 0 };

	complete_index(groups);
	return add_key(groups, key, make_key(groups, sample, key), weight_ns);
}

static bool are_alike(const struct thread_groups *groups, const struct thread_sample *a,
		      const struct thread_sample *b)
{
	for (size_t i = 0; i < groups->by.count; i++)
		if (a->cells[groups->by.items[i]] != b->cells[groups->by.items[i]])
			return false;
	return true;
}

/* With many groups the time goes into cache misses, so those of a batch are made to overlap. */
static void add_batch(struct thread_groups *groups, const struct thread_sample *samples,
		      size_t count, uint64_t weight_ns)
{
	bool is_large = groups->count > ROWS_IN_CACHE;
	uint32_t keys[BATCH][THREAD_COLUMNS] = { 0 };
	uint64_t hashes[BATCH], weights[BATCH];
	size_t runs = 0;

	for (size_t i = 0; i < count; i++) {
		/* Threads of one pool come one after another. */
		if (runs && are_alike(groups, &samples[i], &samples[i - 1])) {
			weights[runs - 1] += weight_ns;
			continue;
		}
		hashes[runs] = make_key(groups, &samples[i], keys[runs]);
		if (is_large)
			index_prefetch(&groups->index, hashes[runs]);
		weights[runs++] = weight_ns;
	}
	for (size_t i = 0; is_large && i < runs; i++) {
		size_t cursor = 0, position;

		if (index_next(&groups->index, hashes[i], &cursor, &position)) {
			__builtin_prefetch(groups_row(groups, position));
			__builtin_prefetch(
				&groups_row(groups, position)->key[groups->by.count - 1]);
		}
	}
	for (size_t i = 0; i < runs; i++)
		add_key(groups, keys[i], hashes[i], weights[i]);
}

void groups_add_snapshot(struct thread_groups *groups, const struct thread_snapshot *snapshot)
{
	complete_index(groups);
	for (size_t done = 0; done < snapshot->count; done += BATCH)
		add_batch(groups, snapshot->samples + done, MIN(BATCH, snapshot->count - done),
			  snapshot->weight_ns);
	groups->sampled_ns += snapshot->weight_ns;
	groups->snapshots++;
}

/* Ties go by the values, so that the order does not depend on which came first. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct thread_group *a = left, *b = right;
	const struct thread_groups *groups = context;

	if (a->weight_ns != b->weight_ns)
		return a->weight_ns < b->weight_ns ? 1 : -1;
	for (size_t i = 0; i < groups->by.count; i++) {
		if (a->key[i] == b->key[i])
			continue;
		if (thread_columns[groups->by.items[i]].is_number || !a->key[i] || !b->key[i])
			return a->key[i] < b->key[i] ? -1 : 1;
		return strcmp(text_pool_get(groups->texts, a->key[i]),
			      text_pool_get(groups->texts, b->key[i]));
	}
	return 0;
}

static void swap_rows(struct thread_groups *groups, size_t a, size_t b)
{
	char room[sizeof(struct thread_group) + sizeof(uint32_t[THREAD_COLUMNS + 1])];

	memcpy(room, groups_row(groups, a), groups->row_size);
	memmove(groups_row(groups, a), groups_row(groups, b), groups->row_size);
	memcpy(groups_row(groups, b), room, groups->row_size);
}

void groups_drop_empty(struct thread_groups *groups)
{
	size_t empty = groups_find(groups, &(struct thread_sample){ 0 });

	if (empty == groups->count)
		return;
	groups->weight_ns -= groups_row(groups, empty)->weight_ns;
	swap_rows(groups, empty, --groups->count);
	index_free(&groups->index);
}

static void sort_first(struct thread_groups *groups, size_t count)
{
	if (count)
		qsort_r(groups->rows, count, groups->row_size, compare_rows, groups);
}

/* Rows that beat the last of the top gather behind it, until they are as many. */
void groups_rank_top(struct thread_groups *groups, size_t top)
{
	size_t gathered = MIN(top, groups->count);

	sort_first(groups, gathered);
	for (size_t i = gathered; top && i < groups->count; i++) {
		if (compare_rows(groups_row(groups, i), groups_row(groups, top - 1), groups) > 0)
			continue;
		swap_rows(groups, i, gathered++);
		if (gathered == 2 * top) {
			sort_first(groups, gathered);
			gathered = top;
		}
	}
	if (gathered > top)
		sort_first(groups, gathered);
	index_free(&groups->index);
}

void groups_rank(struct thread_groups *groups)
{
	groups_rank_top(groups, SIZE_MAX);
}

double groups_average(const struct thread_groups *groups, uint64_t weight_ns)
{
	return groups->sampled_ns ? (double)weight_ns / (double)groups->sampled_ns : 0;
}

const char *groups_cell(const struct thread_groups *groups, const struct thread_group *row,
			size_t position, struct shown *room)
{
	return thread_cell_text(groups->texts, groups->by.items[position], row->key[position],
				room);
}

void groups_free(struct thread_groups *groups)
{
	free(groups->rows);
	free(groups->folded);
	index_free(&groups->index);
	*groups = (struct thread_groups){ .texts = groups->texts, .by = groups->by };
}
