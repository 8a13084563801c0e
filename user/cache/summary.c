// SPDX-License-Identifier: GPL-2.0
#include "cache/summary.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cache/probe.h"
#include "util/alloc.h"

#define COARSE_SIZES_PER_OCTAVE 2

static int descending(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_totals(const void *left, const void *right)
{
	const struct read_total *a = left, *b = right;

	return descending(a->reads, b->reads) ?: descending(b->key, a->key);
}

static int compare_heat(const void *left, const void *right)
{
	const struct hot_block *a = left, *b = right;

	return descending(a->reads, b->reads) ?:
						descending((uint64_t)b->file << 32 | b->rdba,
							   (uint64_t)a->file << 32 | a->rdba);
}

static int compare_instances(const void *left, const void *right)
{
	const struct instance_summary *a = left, *b = right;

	return compare_totals(&a->all, &b->all);
}

/* Keeps the hottest of an instance's blocks as they stream by, file after file. */
struct sieve {
	struct instance_summary *instance;
	size_t wanted;
	uint64_t least_reads;
	uint32_t file;
	uint64_t least_rdba, greatest_rdba;
};

static void keep_hottest(struct sieve *sieve)
{
	struct instance_summary *instance = sieve->instance;

	if (!instance->hottest_count)
		return;
	qsort(instance->hottest, instance->hottest_count, sizeof(struct hot_block), compare_heat);
	if (instance->hottest_count < sieve->wanted)
		return;
	instance->hottest_count = sieve->wanted;
	sieve->least_reads = instance->hottest[sieve->wanted - 1].reads;
}

static bool sift(void *context, const struct ot_block_count *blocks, size_t count)
{
	struct sieve *sieve = context;
	struct instance_summary *instance = sieve->instance;

	array_for_each(block, blocks, count) {
		sieve->least_rdba = MIN(sieve->least_rdba, block->block);
		sieve->greatest_rdba = block->block;
		if (block->reads < sieve->least_reads)
			continue;
		instance->hottest[instance->hottest_count++] = (struct hot_block){
			.file = sieve->file, .rdba = block->block, .reads = block->reads
		};
		if (instance->hottest_count == 2 * sieve->wanted)
			keep_hottest(sieve);
	}
	return true;
}

/* Every address in a smallfile starts with the file's relative number, which is never 0. */
static void mark_bigfile(const struct sieve *sieve)
{
	uint64_t number = sieve->least_rdba >> SMALLFILE_BLOCK_BITS;

	if (number && number == sieve->greatest_rdba >> SMALLFILE_BLOCK_BITS)
		return;
	array_for_each(block, sieve->instance->hottest, sieve->instance->hottest_count)
		block->is_in_bigfile |= block->file == sieve->file;
}

static int add_files(const struct blocks_summary *summary, const struct instance_reads *seen,
		     const struct block_source *source, struct instance_summary *instance)
{
	struct sieve sieve = { .instance = instance,
			       .wanted = MIN(summary->options.top ?: DEFAULT_HOTTEST, MOST_HOTTEST),
			       .least_reads = 2 };
	const struct report_table *table = &summary->probe->table[0];
	struct ranking *files = &instance->rankings[BY_FILE];

	instance->hottest = xcalloc(2 * sieve.wanted, sizeof(struct hot_block));
	array_for_each(row, table->rows, table->nr_rows) {
		uint64_t file = row->key[READ_KEY_FILE], distinct = row_blocks_from(row, 0);

		if (row->key[READ_KEY_INSTANCE] != seen->id)
			continue;
		*array_push(files->totals, files->count) =
			(struct read_total){ file, row->count, distinct, true,
					     read_group_find(&seen->files, file) };
		instance->all.reads += row->count;
		instance->all.distinct += distinct;
		sieve.file = file;
		sieve.least_rdba = UINT64_MAX;
		if (source->stream(source->context, summary->probe, 0, row, sift, &sieve))
			return -1;
		mark_bigfile(&sieve);
	}
	keep_hottest(&sieve);
	return 0;
}

static void add_groups(struct ranking *ranking, const struct read_groups *groups)
{
	array_for_each(group, groups->items, groups->count) {
		uint64_t distinct = distinct_count(&group->blocks);

		*array_push(ranking->totals, ranking->count) =
			(struct read_total){ group->key, group->reads, MIN(distinct, group->reads),
					     !group->blocks.ranks, group };
	}
}

static int summarize_instance(const struct blocks_summary *summary,
			      const struct instance_reads *seen, const struct block_source *source,
			      struct instance_summary *instance)
{
	const struct report_text *name = report_find_text(summary->probe, seen->id, false);

	instance->name = name && name->bytes ? xstrndup(name->bytes, name->length) : NULL;
	instance->all = (struct read_total){ .key = seen->id, .is_exact = true };
	if (add_files(summary, seen, source, instance))
		return -1;
	add_groups(&instance->rankings[BY_OBJECT], &seen->objects);
	add_groups(&instance->rankings[BY_PROCESS], &seen->processes);
	array_for_each(ranking, instance->rankings, GROUPINGS)
		if (ranking->count)
			qsort(ranking->totals, ranking->count, sizeof(struct read_total),
			      compare_totals);
	instance->unseen = instance->all.reads - MIN(instance->all.reads, seen->reads);
	instance->uncounted = seen->reads - MIN(instance->all.reads, seen->reads);
	instance->unsized = seen->unsized;
	/* A full table hides how many events the instance lost, so then all may be its own. */
	if (summary->probe->info.status.lost[OT_LOSS_TABLE_FULL])
		instance->unseen = summary->probe->info.status.lost[OT_LOSS_RING_FULL];
	for (int kind = 0; kind < CACHE_KINDS; kind++) {
		instance->has_advice[kind] =
			!summary_has_gaps(summary) &&
			instance->unseen * 100 <= seen->reads * MOST_LOST_PERCENT &&
			(kind == CACHE_STORAGE || summary->tells_buffered);
		if (instance->has_advice[kind])
			instance->advice[kind] =
				lru_curve(seen->caches[kind], summary->options.fine ?
								      LRU_SIZES_PER_OCTAVE :
								      COARSE_SIZES_PER_OCTAVE);
	}
	return 0;
}

int blocks_summarize(struct blocks_summary *summary, struct reads *reads,
		     const struct block_source *source)
{
	const struct report_table *table = &summary->probe->table[0];

	array_for_each(row, table->rows, table->nr_rows)
		reads_instance(reads, row->key[READ_KEY_INSTANCE]);
	array_for_each(seen, reads->instances, reads->count)
		if (summarize_instance(summary, seen, source,
				       array_push(summary->instances, summary->count)))
			return -1;
	if (summary->count)
		qsort(summary->instances, summary->count, sizeof(struct instance_summary),
		      compare_instances);
	return 0;
}

void blocks_summary_free(struct blocks_summary *summary)
{
	array_for_each(instance, summary->instances, summary->count) {
		array_for_each(ranking, instance->rankings, GROUPINGS)
			free(ranking->totals);
		array_for_each(curve, instance->advice, CACHE_KINDS)
			free(curve->points);
		free(instance->hottest);
		free(instance->name);
	}
	free(summary->instances);
}
