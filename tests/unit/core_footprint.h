/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that a probe takes for a database's worth of data, which it must count exactly. */
#ifndef TESTS_CORE_FOOTPRINT_H
#define TESTS_CORE_FOOTPRINT_H

#include "core_rig.h"

#define MIB (1ULL << 20)
#define BLOCKS_PER_TIB (1ULL << 27) /* of 8 KiB */
#define SMALLFILE_BITS 22
#define HOT_EVERY 1000
#define HOT_READS 1000
#define OCTAVES 6

/* More than what the module adds outside its core: to a probe with its sites, and to each CPU. */
#define PROBE_ALLOWANCE (64 << 10)
#define CPU_ALLOWANCE 512

struct footprint {
	u64 bytes;
	bool exact;
};

static inline struct footprint footprint_finish(struct rig *rig, bool exact)
{
	u64 fixed =
		sizeof(rig->spec) + sizeof(rig->store) + sizeof(struct ot_slots) + PROBE_ALLOWANCE +
		rig->cpus * (sizeof(struct ot_machine) + sizeof(struct ot_trie) + CPU_ALLOWANCE);
	struct footprint footprint = { fixed + fake.pages * OT_PAGE_SIZE, exact };

	rig_free(rig);
	return footprint;
}

/* The distinct blocks lie evenly over the whole database, which is the worst case for a tree. */
struct database {
	u64 blocks, distinct, reads;
	bool bigfile;
};

static inline u64 nth_block(const struct database *database, u64 n)
{
	return n * database->blocks / database->distinct;
}

/* One block in a thousand is hot, and the others share the remaining reads evenly. */
static inline u64 nth_reads(const struct database *database, u64 n)
{
	u64 hot = (database->distinct + HOT_EVERY - 1) / HOT_EVERY;
	u64 rest = database->reads - hot * HOT_READS;

	return (n % HOT_EVERY ? 0 : HOT_READS) + (n + 1) * rest / database->distinct -
	       n * rest / database->distinct;
}

static inline u64 blocks_per_file(const struct database *database)
{
	return database->bigfile ? database->blocks : 1 << SMALLFILE_BITS;
}

static inline bool blocks_are_exact(struct rig *rig, const struct database *database)
{
	static struct ot_block_count list[1024];
	static struct ot_row_buffer row;
	u64 per_file = blocks_per_file(database), n = 0, reads = 0, distinct = 0;
	struct ot_table *table = rig->store.table;
	bool exact = true;

	for (u64 file = 0; file * per_file < database->blocks; file++) {
		struct ot_line *line = ot_table_find(table, (u64[OT_MAX_COLUMNS]){ 1, file });
		u64 position = 0;
		u32 count;

		if (!line || !ot_table_read(table, line, &row))
			return false;
		reads += row.row.count;
		distinct += row.bucket[0].count;
		while ((count = ot_blocks_list(line->blocks, &position, list, ARRAY_SIZE(list))))
			for (u32 i = 0; i < count; i++, n++)
				exact &=
					file * per_file + list[i].block == nth_block(database, n) &&
					list[i].reads == nth_reads(database, n);
	}
	return exact && n == distinct && distinct == database->distinct && reads == database->reads;
}

static inline struct footprint blocks_footprint(const struct database *database, unsigned int cpus)
{
	const struct ot_table_spec table = { .kind = OT_TABLE_BLOCKS, .nr_columns = 2, .scale = 1 };
	struct rig *rig = rig_create(&table, cpus);
	u64 per_file = blocks_per_file(database);
	unsigned int cpu = 0;

	for (u64 n = 0; n < database->distinct; n++) {
		u64 block = nth_block(database, n);
		const u64 key[OT_MAX_COLUMNS] = { 1, block / per_file };

		for (u64 reads = nth_reads(database, n); reads; reads--) {
			rig_record(rig, cpu, key, block % per_file);
			cpu = cpu + 1 < cpus ? cpu + 1 : 0;
		}
	}
	return footprint_finish(rig, blocks_are_exact(rig, database));
}

/* Every CPU sees every event, each in its own range of octaves from a microsecond up. */
static inline struct footprint waits_footprint(unsigned int events, unsigned int cpus)
{
	const struct ot_table_spec table = {
		.kind = OT_TABLE_HISTOGRAM, .flags = OT_TABLE_TIME, .nr_columns = 2, .scale = 1000
	};
	struct rig *rig = rig_create(&table, cpus);
	static struct ot_row_buffer row;
	bool exact = true;

	for (u64 event = 0; event < events; event++) {
		const u64 key[OT_MAX_COLUMNS] = { 1, event };
		struct ot_line *line;

		for (unsigned int cpu = 0; cpu < cpus; cpu++)
			for (unsigned int octave = 0; octave < OCTAVES; octave++)
				rig_record(rig, cpu, key, 1ULL << (event % 16 + octave));
		line = ot_table_find(rig->store.table, key);
		exact &= line && ot_table_read(rig->store.table, line, &row) &&
			 row.row.count == (u64)cpus * OCTAVES && row.row.nr_buckets == OCTAVES;
	}
	return footprint_finish(rig, exact);
}

#endif
