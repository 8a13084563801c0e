// SPDX-License-Identifier: GPL-2.0
/* The cache advice against a plain LRU cache, and the counts of distinct blocks. */
#include "cache/reads.h"
#include "cache_workloads.h"
#include "report_harness.h"

static uint32_t all_sizes(uint32_t block)
{
	return LRU_UNIT << block % 5;
}

static struct lru_curve advise(struct workload workload, size_t room, unsigned int per_octave,
			       uint32_t (*bytes_of)(uint32_t block))
{
	struct lru *lru = lru_new(room);
	struct lru_curve curve;

	while (workload.done < workload.reads) {
		uint32_t block = workload_next(&workload);

		lru_read(lru, (uint64_t)(block % 3) << 32 | block / 3, bytes_of(block));
	}
	curve = lru_curve(lru, per_octave);
	lru_free(lru);
	return curve;
}

TEST(small_runs_are_exact_at_every_size)
{
	for (int round = 0; round < 24; round++) {
		struct workload workload = { .kind = round % WORKLOAD_KINDS,
					     .blocks = 5 + random_below(700),
					     .reads = 3000,
					     .random = round };
		uint32_t (*bytes_of)(uint32_t) = round / WORKLOAD_KINDS % 2 ? all_sizes : all_8k;
		struct lru_curve curve = advise(workload, 1024, LRU_SIZES_PER_OCTAVE, bytes_of);
		struct plain_lru plain = { 0 };

		assert_true(curve.is_exact && curve.count);
		array_for_each(point, curve.points, curve.count) {
			plain = simulate(workload, point->bytes, bytes_of);
			assert_int_equal(llround(point->absorbed * workload.reads), plain.hits);
		}
		assert_int_equal(curve.first_time, plain.distinct);
		assert_int_equal(curve.first_time + plain.hits, workload.reads);
		free(curve.points);
	}
}

TEST(sampled_runs_are_within_a_hundredth)
{
	for (int kind = 0; kind < WORKLOAD_KINDS; kind++) {
		struct workload workload = { .kind = kind, .blocks = 110000, .reads = 400000 };
		struct lru_curve curve = advise(workload, 1 << 15, 2, all_8k);
		struct plain_lru plain = { 0 };
		double error = 0;

		assert_true(!curve.is_exact && curve.count > 10);
		array_for_each(point, curve.points, curve.count) {
			plain = simulate(workload, point->bytes, all_8k);
			error += fabs(point->absorbed - (double)plain.hits / workload.reads);
		}
		assert_true(error / curve.count < 0.01);
		assert_true(fabs((double)curve.first_time / plain.distinct - 1) < 0.03);
		free(curve.points);
	}
}

TEST(reads_that_never_repeat_give_no_sizes)
{
	for (uint64_t reads = 0; reads < 100000; reads = reads * 30 + 1) {
		struct workload scan = { .kind = LOOP, .blocks = 100000, .reads = reads };
		struct lru_curve curve = advise(scan, 1024, 2, all_8k);

		assert_int_equal(curve.count, 0);
		assert_int_equal(curve.first_time, reads);
	}
}

TEST(distinct_counts_are_exact_within_the_allowance_and_close_beyond)
{
	for (uint64_t count = 1; count < 300000; count = count * 2 + 1) {
		struct distinct rich = { 0 }, poor = { 0 };
		size_t plenty = 8 << 20, little = 8192;

		for (uint64_t i = 0; i < 2 * count; i++) {
			distinct_add(&rich, i % count, &plenty);
			distinct_add(&poor, i % count, &little);
		}
		assert_null(rich.ranks);
		assert_int_equal(distinct_count(&rich), count);
		assert_int_equal(poor.ranks != NULL, count > 768);
		assert_true(fabs((double)distinct_count(&poor) / count - 1) < 0.05);
		assert_true(!poor.ranks || little == 8192);
		distinct_free(&rich);
		distinct_free(&poor);
	}
}

TEST(the_header_gives_the_block_size_unless_it_is_set)
{
	static const struct {
		uint8_t format;
		uint32_t set, expected;
	} cases[] = { { 0x62, 0, 2048 },  { 0x82, 0, 4096 },  { 0xa2, 0, 8192 },
		      { 0xc2, 0, 16384 }, { 0xe2, 0, 32768 }, { 0x02, 0, 0 },
		      { 0xa1, 0, 0 },	  { 0x22, 0, 0 },     { 0xa2, 4096, 4096 } };

	array_for_each(one, cases, ARRAY_SIZE(cases)) {
		struct reads reads = reads_begin(one->set);
		struct block_read read = { .file = 4, .rdba = 9, .format = one->format };
		struct lru_curve curve;

		reads_add(&reads, &read);
		reads_add(&reads, &read);
		curve = lru_curve(reads.instances->caches[CACHE_STORAGE], 1);
		assert_int_equal(curve.points->bytes, one->expected ?: DEFAULT_BLOCK_SIZE);
		assert_int_equal(reads.instances->unsized, one->expected ? 0 : 2);
		free(curve.points);
		reads_free(&reads);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_runs_are_exact_at_every_size),
		cmocka_unit_test(sampled_runs_are_within_a_hundredth),
		cmocka_unit_test(reads_that_never_repeat_give_no_sizes),
		cmocka_unit_test(distinct_counts_are_exact_within_the_allowance_and_close_beyond),
		cmocka_unit_test(the_header_gives_the_block_size_unless_it_is_set),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
