// SPDX-License-Identifier: GPL-2.0
/*
 * All that oractl blocks does with a stream of reads, at full size: its error against plain LRU
 * caches, its peak memory and its time. "advice 10 loop" takes ten times the reads, of one
 * workload.
 */
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache/reads.h"
#include "cache_workloads.h"
#include "util/units.h"

#define READS 87000000ULL
#define PROCESSES 500
#define FILES 32
#define BLOCKS_PER_OBJECT 100000
#define SIZES 6 /* the greatest powers of two on the curve, where the error is greatest */
#define MOST_ERROR 0.01
#define MOST_MIB 64

/* Each comes to a little over 25 million distinct blocks in READS reads. */
static const uint32_t blocks[WORKLOAD_KINDS] = { 39000000, 25000000, 33000000, 33000000 };

static bool measure(struct workload workload)
{
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID), ns;
	struct workload running = workload;
	struct reads reads = reads_begin(0);
	struct plain_lru plain = { 0 };
	double error = 0, worst = 0;
	struct lru_curve curve;
	struct rusage usage;
	bool is_met;

	while (running.done < running.reads) {
		uint32_t block = workload_next(&running);

		reads_add(&reads, &(struct block_read){ .file = block % FILES,
							.rdba = block / FILES,
							.object = block / BLOCKS_PER_OBJECT,
							.tid = (pid_t)(running.done % PROCESSES),
							.is_buffered = true });
	}
	curve = lru_curve(reads.instances->caches[CACHE_STORAGE], 1);
	ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
	getrusage(RUSAGE_SELF, &usage);
	array_for_each(point, curve.points + curve.count - SIZES, SIZES) {
		double off;

		plain = simulate(workload, point->bytes, all_8k);
		off = fabs(point->absorbed - (double)plain.hits / (double)workload.reads);
		error += off / SIZES;
		worst = MAX(worst, off);
	}
	is_met = error <= MOST_ERROR && usage.ru_maxrss <= MOST_MIB * 1024L;
	printf("  %-7s %s blocks: mean error %.4f, worst %.4f, %.1f MiB, %.0f ns a read: %s\n",
	       workload_names[workload.kind], show_count(plain.distinct).text, error, worst,
	       (double)usage.ru_maxrss / 1024, (double)ns / (double)workload.reads,
	       is_met ? "met" : "MISSED");
	return is_met;
}

int main(int argc, char **argv)
{
	uint64_t factor = 1;
	int failed = 0, status;

	if (argc > 1 && parse_count(argv[1], &factor)) {
		notice("%s", error_text());
		return 2;
	}
	printf("\nadvice: %s reads; the targets are a mean error of %.2f and %d MiB\n",
	       show_count(factor * READS).text, MOST_ERROR, MOST_MIB);
	for (int kind = 0; kind < WORKLOAD_KINDS; kind++) {
		struct workload workload = { .kind = kind,
					     .blocks = blocks[kind],
					     .reads = factor * READS };

		if (argc > 2 && strcasecmp(argv[2], workload_names[kind]) != 0)
			continue;
		/* A process of its own, so that its peak memory is this workload's. */
		fflush(stdout);
		if (!fork())
			return !measure(workload);
		failed |= wait(&status) < 0 || status;
	}
	return failed;
}
