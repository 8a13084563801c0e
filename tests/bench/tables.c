// SPDX-License-Identifier: GPL-2.0
/* The memory that the module's tables take, from their own source, against the targets. */
#include "core_footprint.h"

#define BLOCK_CPUS 64

static bool all_met = true;

static void show(const char *what, struct footprint footprint, u64 target)
{
	bool met = footprint.exact && footprint.bytes <= target * MIB;

	printf("  %-60s %7.1f MiB of %4llu, %s: %s\n", what, (double)footprint.bytes / MIB, target,
	       footprint.exact ? "exact" : "WRONG", met ? "met" : "MISSED");
	fflush(stdout);
	all_met &= met;
}

static void show_blocks(struct database database, u64 target)
{
	char what[128];

	for (int bigfile = 0; bigfile < 2; bigfile++) {
		database.bigfile = bigfile;
		snprintf(what, sizeof(what), "%llu reads of %llu blocks, %llu TiB in %llu %s",
			 database.reads, database.distinct, database.blocks / BLOCKS_PER_TIB,
			 database.blocks / blocks_per_file(&database),
			 bigfile ? "bigfile" : "files");
		show(what, blocks_footprint(&database, BLOCK_CPUS), target);
	}
}

int main(void)
{
	for (u64 size = 1; size <= 10; size *= 10) {
		u64 blocks = size * BLOCKS_PER_TIB;
		char what[128];

		printf("\ntables: memory of one probe, size x%llu (blocks are read on %d CPUs)\n",
		       size, BLOCK_CPUS);
		show_blocks((struct database){ blocks, size * 24500000, size * 86700000, false },
			    size * 256);
		show_blocks((struct database){ blocks, size * 10000, size * 40000, false },
			    size * 4);
		snprintf(what, sizeof(what), "%llu events of %d octaves on %d CPUs", size * 200,
			 OCTAVES, RIG_MAX_CPUS);
		show(what, waits_footprint(size * 200, RIG_MAX_CPUS), size * 128);
	}
	return !all_met;
}
