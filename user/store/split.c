// SPDX-License-Identifier: GPL-2.0
#include "store/split.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "store/recording.h"

/* A reading that is on time, or a little late, is never divided. */
#define MIN_PART_MS 2000

static void find_part_end(struct split *split)
{
	int64_t boundary_ms = roundup(split->part.from_ms + MIN_PART_MS, STORE_PERIOD_MS);

	split->part.to_ms =
		boundary_ms + MIN_PART_MS > split->whole.to_ms ? split->whole.to_ms : boundary_ms;
}

struct split split_begin(uint64_t end_ns, uint64_t elapsed_ns)
{
	struct split split = { .whole = { ms_of(end_ns - MIN(elapsed_ns, end_ns)),
					  ms_of(end_ns) } };

	split.part.from_ms = split.whole.from_ms;
	find_part_end(&split);
	return split;
}

bool split_advance(struct split *split)
{
	split->part.from_ms = split->part.to_ms;
	find_part_end(split);
	return split->part.from_ms < split->whole.to_ms;
}

/* The share of @total that lies before @time_ms: 0 at the start, and @total at the end. */
static uint64_t get_share_before(const struct split *split, int64_t time_ms, uint64_t total,
				 uint64_t seed)
{
	uint64_t length_ms = split->whole.to_ms - split->whole.from_ms;

	return ((unsigned __int128)total * (time_ms - split->whole.from_ms) +
		index_hash(&seed, sizeof(seed)) % length_ms) /
	       length_ms;
}

uint64_t split_get_share(const struct split *split, uint64_t total, uint64_t seed)
{
	if (split_is_whole(split))
		return total;
	return get_share_before(split, split->part.to_ms, total, seed) -
	       get_share_before(split, split->part.from_ms, total, seed);
}

static uint64_t get_row_seed(const struct report_row *row)
{
	return index_hash(row->key, sizeof(row->key));
}

/* An event weighs as much as its bucket's bound, so that an outlier's part gets its sum too. */
static long double get_weight_before(const struct split *split, int64_t time_ms,
				     const struct ot_table_spec *table,
				     const struct report_row *row)
{
	uint64_t seed = get_row_seed(row);
	long double weight = 0;

	if (!table_has_histogram(table) || !row->nr_buckets)
		return get_share_before(split, time_ms, row->count ?: 1, seed);
	array_for_each(bucket, row->buckets, row->nr_buckets)
		weight += (1 + fabsl((long double)MAX(ot_bucket_from(table, bucket->index),
						      row->min))) *
			  get_share_before(split, time_ms, bucket->count, seed + bucket->index);
	return weight;
}

static __int128 get_sum_before(const struct split *split, int64_t time_ms,
			       const struct ot_table_spec *table, const struct report_row *row)
{
	long double weight = get_weight_before(split, time_ms, table, row);
	long double total_weight = get_weight_before(split, split->whole.to_ms, table, row);

	return weight < total_weight ? (__int128)((long double)row->sum * weight / total_weight) :
				       row->sum;
}

static void add_row_share(const struct split *split, const struct ot_table_spec *table,
			  const struct report_row *row, struct report_table *shares)
{
	struct report_row share = *row;
	uint64_t seed = get_row_seed(row), unassigned_count = row->count;

	share.buckets = NULL;
	share.nr_buckets = share.count = 0;
	array_for_each(bucket, row->buckets, table_has_histogram(table) ? row->nr_buckets : 0) {
		uint64_t count = split_get_share(split, bucket->count, seed + bucket->index);

		unassigned_count -= MIN(bucket->count, unassigned_count);
		share.count += count;
		if (count)
			*array_push(share.buckets, share.nr_buckets) =
				(struct ot_bucket){ bucket->index, count };
	}
	share.count += split_get_share(split, unassigned_count, seed);
	share.sum = get_sum_before(split, split->part.to_ms, table, row) -
		    get_sum_before(split, split->part.from_ms, table, row);
	if (share.nr_buckets) {
		share.min = MAX(row->min, ot_bucket_from(table, share.buckets[0].index));
		share.max =
			MIN(row->max,
			    ot_bucket_from(table, share.buckets[share.nr_buckets - 1].index + 1));
	}
	if (share.count || share.sum)
		*array_push(shares->rows, shares->nr_rows) = share;
	else
		free(share.buckets);
}

void split_add_probe(const struct split *split, const struct report_probe *probe,
		     struct report *report)
{
	struct report_probe *share = report_add_probe(report, &probe->info);
	struct ot_probe_status *status = &share->info.status;

	share->elapsed_ns = split_get_share(split, probe->elapsed_ns, 0);
	status->paused_ns = split_get_share(split, status->paused_ns, 0);
	status->hits = split_get_share(split, status->hits, 0);
	for (int loss = 0; loss < OT_LOSSES; loss++)
		status->lost[loss] = split_get_share(split, status->lost[loss], loss);
	array_for_each(text, probe->texts, probe->nr_texts)
		report_set_text(share, text);
	for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++)
		array_for_each(row, probe->table[i].rows, probe->table[i].nr_rows)
			add_row_share(split, &probe->info.spec.table[i], row, &share->table[i]);
}
