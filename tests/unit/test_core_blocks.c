// SPDX-License-Identifier: GPL-2.0
/* Block counts against a plain array. */
#include "core_test.h"

#define BLOCKS 400
#define READS 150000

static const struct ot_table_spec table = { .kind = OT_TABLE_BLOCKS, .nr_columns = 1, .scale = 1 };
static const u64 file[OT_MAX_COLUMNS] = { 7 };

static struct rig *rig;
static u32 address[BLOCKS]; /* rising */
static u64 truth[BLOCKS];

/* Neighbours and loners, from the first block of a file to its last. */
static void begin(unsigned int address_bits)
{
	u64 last = (1ULL << address_bits) - 1;

	rig = rig_create(&table, THREADS);
	memset(truth, 0, sizeof(truth));
	for (unsigned int i = 1; i < BLOCKS; i++)
		address[i] = address[i - 1] + 1 + random_below(i % 2 ? 3 : 2 * last / BLOCKS - 3);
	address[BLOCKS - 1] = last;
}

/* From tens of thousands of reads down to none. */
static unsigned int random_block(void)
{
	return (random_below(BLOCKS) >> random_below(10)) * 399 % BLOCKS;
}

static void compare_listing(u32 room)
{
	struct ot_line *line = ot_table_find(rig->store.table, file);
	struct ot_block_count *list = calloc(room, sizeof(*list));
	unsigned int next = 0;
	u64 position = 0;
	u32 count;

	while ((count = ot_blocks_list(line->blocks, &position, list, room))) {
		for (u32 i = 0; i < count; i++, next++) {
			while (next < BLOCKS && !truth[next])
				next++;
			assert_true(next < BLOCKS);
			assert_int_equal(list[i].block, address[next]);
			assert_int_equal(list[i].reads, truth[next]);
		}
	}
	for (; next < BLOCKS; next++)
		assert_int_equal(truth[next], 0);
	free(list);
}

/* Gives how many reads the table holds. */
static u64 compare_and_finish(void)
{
	const struct ot_row_buffer *got = read_row(rig->store.table, file);
	u64 reads = 0, at_least[64] = { 0 };

	for (unsigned int i = 0; i < BLOCKS; i++) {
		reads += truth[i];
		for (unsigned int level = 0; truth[i] >> level; level++)
			at_least[level]++;
	}
	assert_int_equal(got->row.count, reads);
	for (u64 level = 0; level < got->row.nr_buckets; level++) {
		assert_int_equal(got->bucket[level].index, level);
		assert_int_equal(got->bucket[level].count, at_least[level]);
	}
	assert_int_equal(at_least[got->row.nr_buckets], 0);
	compare_listing(1);
	compare_listing(7);
	compare_listing(2 * BLOCKS);
	rig_free(rig);
	assert_int_equal(fake.pages, 0);
	return reads;
}

static void offer_random_reads(void)
{
	for (unsigned int i = 0; i < READS; i++) {
		unsigned int block = random_block();

		truth[block] += rig_record(rig, random_below(THREADS), file, address[block]);
	}
}

static void smallfile_and_bigfile_blocks_count_exactly(void **state)
{
	(void)state;
	for (unsigned int bits = 12; bits <= 32; bits += 10) {
		begin(bits);
		offer_random_reads();
		assert_int_equal(compare_and_finish(), READS);
	}
}

static void every_count_around_a_carry_is_exact(void **state)
{
	(void)state;
	begin(32);
	for (unsigned int i = 0; i < BLOCKS; i++)
		while (truth[i] < i)
			truth[i] += rig_record(rig, truth[i] % THREADS, file, address[i]);
	assert_int_equal(compare_and_finish(), BLOCKS * (BLOCKS - 1) / 2);
}

static void at_the_page_limit_each_read_is_counted_or_lost(void **state)
{
	(void)state;
	for (fake.page_limit = 2; fake.page_limit < 40; fake.page_limit += 9) {
		u64 lost;

		begin(32);
		offer_random_reads();
		lost = rig_lost(rig, OT_LOSS_TABLE_FULL);
		assert_true(lost);
		assert_int_equal(compare_and_finish() + lost, READS);
	}
	fake.page_limit = 0;
}

/* All read the same blocks in the same order, so they meet at each new node and each carry. */
static void read_in_thread(unsigned int cpu)
{
	for (unsigned int i = 0; i < READS; i++) {
		unsigned int block = random_block();

		rig_record(rig, cpu, file, address[block]);
		if (!cpu)
			truth[block] += THREADS;
	}
}

static void threads_that_read_the_same_blocks_lose_nothing(void **state)
{
	(void)state;
	for (unsigned int round = 0; round < 4; round++) {
		begin(round % 2 ? 32 : 22);
		run_in_threads(read_in_thread);
		assert_int_equal(compare_and_finish(), THREADS * READS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(smallfile_and_bigfile_blocks_count_exactly),
		cmocka_unit_test(every_count_around_a_carry_is_exact),
		cmocka_unit_test(at_the_page_limit_each_read_is_counted_or_lost),
		cmocka_unit_test(threads_that_read_the_same_blocks_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
