// SPDX-License-Identifier: GPL-2.0
#include "cache/reads.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"

#define DISTINCT_ALLOWANCE (8 << 20)
#define FILE_BITS (LRU_BLOCK_BITS - 32)

/* The format's low bits are 2, and its top three the size: 0x62 is 2 KiB, 0xa2 8, 0xe2 32. */
#define FORMAT_VERSION 2
#define FORMAT_SIZE_SHIFT 5
#define FORMAT_LEAST_SIZE 256U

static uint32_t size_of_format(uint8_t format)
{
	uint32_t size = FORMAT_LEAST_SIZE << (format >> FORMAT_SIZE_SHIFT);

	return format % (1 << FORMAT_SIZE_SHIFT) == FORMAT_VERSION && size >= LRU_UNIT ? size : 0;
}

struct reads reads_begin(uint32_t block_size)
{
	return (struct reads){ .block_size = block_size, .allowance = DISTINCT_ALLOWANCE };
}

struct instance_reads *reads_instance(struct reads *reads, uint64_t id)
{
	struct instance_reads *added;

	array_for_each(instance, reads->instances, reads->count)
		if (instance->id == id)
			return instance;
	added = array_push(reads->instances, reads->count);
	added->id = id;
	array_for_each(cache, added->caches, CACHE_KINDS)
		*cache = lru_new(LRU_ROOM);
	return added;
}

struct read_group *read_group_find(const struct read_groups *groups, uint64_t key)
{
	size_t cursor = 0, at;

	return index_next(&groups->index, key, &cursor, &at) ? &groups->items[at] : NULL;
}

static struct read_group *count_in(struct read_groups *groups, uint64_t key)
{
	struct read_group *group = read_group_find(groups, key);

	if (!group) {
		index_add(&groups->index, key, groups->count);
		group = array_push(groups->items, groups->count);
		group->key = key;
	}
	group->reads++;
	return group;
}

/* Now, because it may be gone by the end. */
static void name_process(struct read_group *process, const struct block_read *read)
{
	char *path __free = xasprintf("/proc/%d/task/%d/comm", read->pid, read->tid);
	FILE *file = fopen(path, "re");
	size_t length;

	process->pid = read->pid;
	if (!file)
		return;
	length = fread(process->comm, 1, sizeof(process->comm), file);
	if (length)
		process->comm[length - 1] = '\0';
	fclose(file);
}

void reads_add(struct reads *reads, const struct block_read *read)
{
	struct instance_reads *instance = reads_instance(reads, read->instance);
	struct read_group *file = count_in(&instance->files, read->file);
	struct read_group *object = count_in(&instance->objects, read->object);
	struct read_group *process = count_in(&instance->processes, read->tid);
	uint64_t block = (uint64_t)(read->file % (1U << FILE_BITS)) << 32 | read->rdba;
	uint32_t size;

	if (!file->block_size)
		file->block_size = reads->block_size ?: size_of_format(read->format);
	size = file->block_size ?: DEFAULT_BLOCK_SIZE;
	if (process->reads == 1)
		name_process(process, read);
	instance->reads++;
	instance->unsized += !file->block_size;
	distinct_add(&object->blocks, block, &reads->allowance);
	distinct_add(&process->blocks, block, &reads->allowance);
	lru_read(instance->caches[CACHE_STORAGE], block, size);
	if (read->is_buffered)
		lru_read(instance->caches[CACHE_BUFFER], block, size);
}

static void free_groups(struct read_groups *groups)
{
	array_for_each(group, groups->items, groups->count)
		distinct_free(&group->blocks);
	free(groups->items);
	index_free(&groups->index);
}

void reads_free(struct reads *reads)
{
	array_for_each(instance, reads->instances, reads->count) {
		free_groups(&instance->files);
		free_groups(&instance->objects);
		free_groups(&instance->processes);
		array_for_each(cache, instance->caches, CACHE_KINDS)
			lru_free(*cache);
	}
	free(reads->instances);
}
