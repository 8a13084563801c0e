// SPDX-License-Identifier: GPL-2.0
#include "top/disks.h"

#include <stdlib.h>
#include <string.h>

#include "oratrace/buckets.h"
#include "report/fields.h"
#include "report/interval.h"
#include "report/merge.h"
#include "util/alloc.h"
#include "util/units.h"

#define FADING 0.9

static struct disk *add_disk(struct disks *disks, const char *device, const char *op)
{
	struct disk *disk = xcalloc(1, sizeof(*disk));

	disk->device = xstrdup(device);
	disk->op = xstrdup(op);
	*array_push(disks->items, disks->count) = disk;
	return disk;
}

static struct disk *disk_of(struct disks *disks, const struct index *index,
			    const struct report_probe *probe, const struct report_row *row)
{
	struct fields fields __fields = { 0 };
	struct disk *disk;
	size_t cursor = 0, at;

	while (index_next(index, index_hash(row->key, sizeof(disk->key)), &cursor, &at))
		if (!memcmp(disks->items[at]->key, row->key, sizeof(disk->key)))
			return disks->items[at];
	fields = fields_of_row(probe, probe->info.spec.table, row);
	disk = add_disk(disks, fields.field[0].bytes, fields.field[1].bytes);
	memcpy(disk->key, row->key, sizeof(disk->key));
	return disk;
}

static void note_row(struct disk *disk, size_t step, const struct report_probe *probe,
		     const struct report_row *row)
{
	const struct ot_table_spec *spec = probe->info.spec.table;
	unsigned int band = 0;

	if (!row->count || !row->nr_buckets)
		return;
	disk->per_second = probe_get_rate(probe, row->count);
	disk->mean = (int64_t)(row->sum / row->count);
	disk->p99 = row_percentile(spec, row, 99);
	disk->load += (double)row->sum;
	array_for_each(bucket, row->buckets, row->nr_buckets) {
		while (band + 1 < HEAT_BANDS &&
		       ot_bucket_from(spec, bucket->index) >= HEAT_LEAST_NS << band)
			band++;
		disk->heat[step][band] += bucket->count;
	}
}

static int by_load(const void *left, const void *right)
{
	const struct disk *a = *(struct disk *const *)left, *b = *(struct disk *const *)right;

	return (a->load < b->load) - (a->load > b->load);
}

/* It uses up the keys of the interval's rows. */
static void add_step(struct disks *disks, struct report_probe *change)
{
	size_t step = disks->steps++ % HEAT_STEPS;
	struct index index __index = { 0 };

	for (size_t i = 0; i < disks->count; i++) {
		struct disk *disk = disks->items[i];

		memset(disk->heat[step], 0, sizeof(disk->heat[step]));
		disk->per_second = 0;
		disk->load *= FADING;
		if (i)
			index_add(&index, index_hash(disk->key, sizeof(disk->key)), i);
	}
	array_for_each(row, change->table->rows, change->table->nr_rows) {
		note_row(disk_of(disks, &index, change, row), step, change, row);
		memset(row->key, 0, sizeof(row->key));
	}
	table_merge_equal_rows(change->table);
	if (change->table->nr_rows)
		note_row(disks->items[0], step, change, change->table->rows);
	qsort(disks->items + 1, disks->count - 1, sizeof(struct disk *), by_load);
}

void disks_update(struct disks *disks, struct report *totals)
{
	struct report interval __report = { 0 };

	if (!disks->count)
		add_disk(disks, "all", "");
	report_interval(&disks->totals, totals, &interval);
	if (disks->totals.nr_probes)
		add_step(disks, interval.probes);
	report_free(&disks->totals);
	disks->totals = *totals;
	*totals = (struct report){ 0 };
}

void disks_forget(struct disks *disks)
{
	disks->steps = 0;
	report_free(&disks->totals);
}

void disks_free(struct disks *disks)
{
	array_for_each(disk, disks->items, disks->count) {
		free((*disk)->device);
		free((*disk)->op);
		free(*disk);
	}
	free(disks->items);
	report_free(&disks->totals);
	*disks = (struct disks){ 0 };
}
