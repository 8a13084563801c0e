// SPDX-License-Identifier: GPL-2.0
#include "report/interval.h"

#include <string.h>

#include "oratrace/buckets.h"
#include "util/alloc.h"

static uint64_t hash_key(const struct report_row *row)
{
	return index_hash(row->key, sizeof(row->key));
}

static const struct report_row *earlier_row(const struct report_table *before,
					    const struct index *index, const struct report_row *row)
{
	static const struct report_row nothing;
	uint64_t hash = hash_key(row);
	size_t cursor = 0, at;

	while (index_next(index, hash, &cursor, &at))
		if (!memcmp(before->rows[at].key, row->key, sizeof(row->key)))
			return &before->rows[at];
	return &nothing;
}

static void subtract_buckets(const struct report_row *before, const struct report_row *after,
			     struct report_row *change)
{
	size_t old = 0;

	array_for_each(bucket, after->buckets, after->nr_buckets) {
		struct ot_bucket added = *bucket;

		if (old < before->nr_buckets && before->buckets[old].index == bucket->index)
			added.count -= before->buckets[old++].count;
		if (added.count)
			*array_push(change->buckets, change->nr_buckets) = added;
	}
}

/* An outermost bucket has no bound of its own, so the extreme of the totals stands in. */
static void bound_extremes(const struct ot_table_spec *table, const struct report_row *after,
			   struct report_row *change)
{
	int64_t from = ot_bucket_from(table, change->buckets[0].index);
	int64_t to = ot_bucket_from(table, change->buckets[change->nr_buckets - 1].index + 1);

	change->min = from == OT_VALUE_MIN ? after->min : from;
	change->max = to == OT_VALUE_MAX ? after->max : to;
}

static void subtract_table(const struct ot_table_spec *spec, const struct report_table *before,
			   const struct report_table *after, struct report_table *changes)
{
	struct index index __index = { 0 };

	for (size_t i = 0; i < before->nr_rows; i++)
		index_add(&index, hash_key(&before->rows[i]), i);
	array_for_each(row, after->rows, after->nr_rows) {
		const struct report_row *old = earlier_row(before, &index, row);
		struct report_row change = {
			.count = row->count - old->count,
			.sum = row->sum - old->sum,
		};

		subtract_buckets(old, row, &change);
		/* An event under way at a reading may bring its count now and its sum next time. */
		if (!change.count && !change.sum && !change.nr_buckets)
			continue;
		memcpy(change.key, row->key, sizeof(change.key));
		if (table_has_histogram(spec) && change.nr_buckets)
			bound_extremes(spec, row, &change);
		*array_push(changes->rows, changes->nr_rows) = change;
	}
}

static void subtract_probe(const struct report_probe *before, const struct report_probe *after,
			   struct report_probe *change)
{
	struct ot_probe_status *status = &change->info.status;

	change->elapsed_ns = after->elapsed_ns - before->elapsed_ns;
	status->hits -= before->info.status.hits;
	status->passed -= before->info.status.passed;
	status->paused_ns -= before->info.status.paused_ns;
	for (int loss = 0; loss < OT_LOSSES; loss++)
		status->lost[loss] -= before->info.status.lost[loss];
	for (unsigned int i = 0; i < after->info.spec.nr_tables; i++)
		subtract_table(&after->info.spec.table[i], &before->table[i], &after->table[i],
			       &change->table[i]);
	array_for_each(text, after->texts, after->nr_texts)
		report_set_text(change, text);
}

bool report_continues(const struct ot_probe_info *before, const struct ot_probe_info *after)
{
	return before->id == after->id && before->status.epoch == after->status.epoch &&
	       before->status.since == after->status.since;
}

void report_interval(const struct report *before, const struct report *after,
		     struct report *interval)
{
	static const struct report_probe nothing;

	interval->is_interval = true;
	interval->time_ns = after->time_ns;
	array_for_each(probe, after->probes, after->nr_probes) {
		struct report_probe *change = report_add_probe(interval, &probe->info);
		const struct report_probe *base = &nothing;

		array_for_each(old, before->probes, before->nr_probes) {
			if (report_continues(&old->info, &probe->info))
				base = old;
			else if (!strcmp(old->info.spec.name, probe->info.spec.name))
				change->restarted = true;
		}
		memcpy(change->uncovered, probe->uncovered, sizeof(change->uncovered));
		pending_copy(&change->pending, &probe->pending);
		subtract_probe(base, probe, change);
	}
}
