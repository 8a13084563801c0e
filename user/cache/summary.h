/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of oractl blocks: the module's counts and the stream's, joined for each instance. */
#ifndef ORACTL_CACHE_SUMMARY_H
#define ORACTL_CACHE_SUMMARY_H

#include "cache/reads.h"
#include "report/writer.h"

#define DEFAULT_HOTTEST 10
#define MOST_HOTTEST 100000
#define MOST_LOST_PERCENT 1 /* with more of the stream lost there is no advice */
#define SMALLFILE_BLOCK_BITS 22 /* of an address; the rest are the file's relative number */

enum grouping {
	BY_FILE,
	BY_OBJECT,
	BY_PROCESS,
	GROUPINGS
};

struct read_total {
	uint64_t key, reads, distinct;
	bool is_exact;
	const struct read_group *group; /* NULL for a file whose every event was lost */
};

struct hot_block {
	uint32_t file, rdba;
	uint64_t reads;
	bool is_in_bigfile; /* surely */
};

struct instance_summary {
	char *name; /* NULL for processes of no known instance */
	struct read_total all;
	uint64_t unseen; /* reads that the module counted and the stream lacks */
	uint64_t uncounted; /* the other way round */
	uint64_t unsized;
	struct ranking {
		struct read_total *totals;
		size_t count;
	} rankings[GROUPINGS];
	struct hot_block *hottest;
	size_t hottest_count;
	bool has_advice[CACHE_KINDS];
	struct lru_curve advice[CACHE_KINDS];
};

/* Set the first three members, and zero the rest. */
struct blocks_summary {
	const struct report_probe *probe; /* stopped */
	struct report_options options;
	bool tells_buffered;
	struct instance_summary *instances;
	size_t count;
};

/* The summary points into @reads. */
int blocks_summarize(struct blocks_summary *summary, struct reads *reads,
		     const struct block_source *source);
void blocks_summary_free(struct blocks_summary *summary);

/* Whether the governor had the probe disarmed for more than MOST_LOST_PERCENT of the run. */
static inline bool summary_has_gaps(const struct blocks_summary *summary)
{
	return summary->probe->info.status.paused_ns * 100 >
	       summary->probe->elapsed_ns * MOST_LOST_PERCENT;
}

void blocks_summary_write(FILE *out, const struct blocks_summary *summary);

#endif
