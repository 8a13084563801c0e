/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept of the stream of block reads, for each instance, in bounded memory. */
#ifndef ORACTL_CACHE_READS_H
#define ORACTL_CACHE_READS_H

#include <sys/types.h>

#include "cache/distinct.h"
#include "cache/lru.h"
#include "util/index.h"

#define DEFAULT_BLOCK_SIZE 8192
#define NO_OBJECT UINT64_MAX

struct block_read {
	uint64_t instance;
	uint32_t file, rdba;
	uint64_t object; /* NO_OBJECT unless it is a table's or an index's block */
	pid_t pid, tid;
	uint8_t format; /* the second byte of the block's header */
	bool is_buffered;
};

/* The reads of one file, object or process. */
struct read_group {
	uint64_t key;
	uint64_t reads;
	struct distinct blocks; /* not for a file: the module counts those */
	uint32_t block_size; /* a file's; 0 if its blocks do not tell */
	pid_t pid; /* a process's, whose key is the thread's id */
	char comm[16];
};

struct read_groups {
	struct read_group *items;
	size_t count;
	struct index index;
};

enum cache_kind {
	CACHE_STORAGE,
	CACHE_BUFFER,
	CACHE_KINDS
};

struct instance_reads {
	uint64_t id;
	uint64_t reads;
	uint64_t unsized; /* reads for which the block size was assumed */
	struct read_groups files, objects, processes;
	struct lru *caches[CACHE_KINDS];
};

struct reads {
	uint32_t block_size; /* if not 0, what the blocks say is ignored */
	size_t allowance; /* for struct distinct */
	struct instance_reads *instances;
	size_t count;
};

struct reads reads_begin(uint32_t block_size);
void reads_add(struct reads *reads, const struct block_read *read);
void reads_free(struct reads *reads);

/* Adds it if it is new. Earlier ones may move. */
struct instance_reads *reads_instance(struct reads *reads, uint64_t id);

/* NULL if there is none. */
struct read_group *read_group_find(const struct read_groups *groups, uint64_t key);

#endif
