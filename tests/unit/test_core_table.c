// SPDX-License-Identifier: GPL-2.0
/* Tables on several CPUs, against plain arrays. */
#include "core_test.h"

#define KEYS 60
#define VALUES 6000

static struct model {
	u64 count;
	__int128 sum;
	s64 min, max;
	u64 bucket[OT_BUCKETS];
} models[KEYS];

static struct rig *rig;

/* Keys differ in one column alone, which is another for each. */
static void make_key(u64 *key, unsigned int number)
{
	unsigned int columns = rig->spec.table[0].nr_columns;

	memset(key, 0, OT_MAX_COLUMNS * sizeof(*key));
	if (columns)
		key[number % columns] = (number + 1ULL) << (number % 3 * 28);
}

static unsigned int random_key(u64 *key)
{
	unsigned int number = rig->spec.table[0].nr_columns ? random_below(KEYS) : 0;

	make_key(key, number);
	return number;
}

/* By the bounds that reports print, not by the arithmetic that recording uses. */
static u64 bucket_by_bounds(const struct ot_table_spec *table, s64 value)
{
	u64 low = 0, high = OT_BUCKETS;

	while (high - low > 1) {
		u64 middle = (low + high) / 2;
		s64 from = ot_bucket_from(table, middle);

		*(from <= value && from != OT_VALUE_MAX ? &low : &high) = middle;
	}
	return low;
}

static void model_add(struct model *model, s64 unscaled)
{
	const struct ot_table_spec *table = rig->spec.table;
	s64 value = (u64)unscaled * table->scale;

	model->min = model->count && model->min < value ? model->min : value;
	model->max = model->count && model->max > value ? model->max : value;
	model->count++;
	model->sum += value;
	model->bucket[bucket_by_bounds(table, value)]++;
}

static void compare_row(const struct ot_row_buffer *got, const struct model *model)
{
	u16 kind = rig->spec.table[0].kind;
	u64 in_buckets = 0;

	assert_int_equal(got->row.count, model->count);
	if (kind == OT_TABLE_COUNT)
		return;
	assert_int_equal(got->row.sum_low, (u64)model->sum);
	assert_int_equal(got->row.sum_high, (s64)(model->sum >> 64));
	assert_int_equal(got->row.min, model->min);
	assert_int_equal(got->row.max, model->max);
	for (u64 i = 0; i < got->row.nr_buckets; i++) {
		assert_true(!i || got->bucket[i].index > got->bucket[i - 1].index);
		assert_int_equal(got->bucket[i].count, model->bucket[got->bucket[i].index]);
		in_buckets += got->bucket[i].count;
	}
	assert_int_equal(in_buckets, kind == OT_TABLE_SUM ? 0 : model->count);
}

/* Gives how many values the table holds. */
static u64 compare_and_finish(void)
{
	u64 key[OT_MAX_COLUMNS], recorded = 0, rows = 0;
	static struct ot_row_buffer buffer;

	for (unsigned int number = 0; number < KEYS; number++) {
		if (!models[number].count)
			continue;
		make_key(key, number);
		assert_non_null(read_row(rig->store.table, key));
		compare_row(read_row(rig->store.table, key), &models[number]);
		recorded += models[number].count;
		rows++;
	}
	for (struct ot_line *line = rig->store.table->newest; line; line = line->next)
		rows -= ot_table_read(rig->store.table, line, &buffer);
	assert_int_equal(rows, 0);
	rig_free(rig);
	assert_int_equal(fake.pages, 0);
	memset(models, 0, sizeof(models));
	return recorded;
}

static struct ot_table_spec random_table(unsigned int round)
{
	struct ot_table_spec table = { .kind = round % OT_TABLE_BLOCKS,
				       .nr_columns = round % (OT_MAX_COLUMNS + 1),
				       .flags = random_below(2) ? OT_TABLE_TIME : 0,
				       .scale = random_below(3) ? 1 : 1000 };

	if (table.kind == OT_TABLE_LINEAR) {
		table.linear_from = (s64)random_below(2000) - 1000;
		table.linear_step = 1 + random_below(1000);
		table.linear_buckets = 1 + random_below(OT_MAX_LINEAR_BUCKETS);
	}
	return table;
}

static void offer_random_values(void)
{
	u64 key[OT_MAX_COLUMNS];

	for (unsigned int i = 0; i < VALUES; i++) {
		unsigned int number = random_key(key);
		s64 value = random_value();

		if (rig_record(rig, random_below(rig->cpus), key, value))
			model_add(&models[number], value);
	}
}

static void every_kind_and_key_length_equals_its_model(void **state)
{
	(void)state;
	for (unsigned int round = 0; round < 2 * OT_TABLE_BLOCKS * (OT_MAX_COLUMNS + 1); round++) {
		struct ot_table_spec table = random_table(round);

		rig = rig_create(&table, 1 + round % 5);
		offer_random_values();
		assert_int_equal(compare_and_finish(), VALUES);
	}
}

static void at_the_page_limit_each_value_is_recorded_or_lost(void **state)
{
	u64 all_lost = 0;

	(void)state;
	for (unsigned int round = 0; round < 40; round++) {
		struct ot_table_spec table = random_table(round);
		u64 lost;

		fake.page_limit = 1 + random_below(12);
		rig = rig_create(&table, 3);
		offer_random_values();
		assert_true(fake.pages <= fake.page_limit);
		lost = rig_lost(rig, OT_LOSS_TABLE_FULL);
		assert_int_equal(compare_and_finish() + lost, VALUES);
		all_lost += lost;
	}
	fake.page_limit = 0;
	assert_true(all_lost > VALUES);
}

static void record_in_thread(unsigned int cpu)
{
	u64 key[OT_MAX_COLUMNS];

	seed = cpu;
	for (unsigned int i = 0; i < VALUES; i++) {
		random_key(key);
		rig_record(rig, cpu, key, random_value());
	}
}

static void threads_that_race_for_new_keys_lose_nothing(void **state)
{
	u64 key[OT_MAX_COLUMNS];

	(void)state;
	for (unsigned int round = 0; round < 12; round++) {
		struct ot_table_spec table = random_table(round);

		rig = rig_create(&table, THREADS);
		run_in_threads(record_in_thread);
		for (unsigned int cpu = 0; cpu < THREADS; cpu++) {
			seed = cpu;
			for (unsigned int i = 0; i < VALUES; i++) {
				unsigned int number = random_key(key);

				model_add(&models[number], random_value());
			}
		}
		assert_int_equal(compare_and_finish(), THREADS * VALUES);
	}
}

static void a_key_outside_its_range_is_a_mismatch(void **state)
{
	const struct ot_table_spec table = { .nr_columns = 2,
					     .scale = 1,
					     .column[1] = { .least = 5, .greatest = 9 } };

	(void)state;
	rig = rig_create(&table, 1);
	for (s64 value = -3; value < 20; value++) {
		const u64 key[OT_MAX_COLUMNS] = { value, value };
		bool in_range = value >= 5 && value <= 9;

		assert_int_equal(rig_record(rig, 0, key, 0), in_range);
		assert_int_equal(read_row(rig->store.table, key) != NULL, in_range);
	}
	assert_int_equal(rig_lost(rig, OT_LOSS_MISMATCH), 18);
	rig_free(rig);
}

static int rising(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

static void percentiles_are_within_four_percent(void **state)
{
	const struct ot_table_spec table = { .kind = OT_TABLE_HISTOGRAM,
					     .flags = OT_TABLE_TIME,
					     .scale = 1 };
	const u64 key[OT_MAX_COLUMNS] = { 0 };
	const struct ot_row_buffer *got;
	static s64 values[VALUES];

	(void)state;
	rig = rig_create(&table, 2);
	for (unsigned int i = 0; i < VALUES; i++) {
		values[i] = random_word() >> (20 + random_below(44));
		rig_record(rig, i % 2, key, values[i]);
	}
	qsort(values, VALUES, sizeof(*values), rising);
	got = read_row(rig->store.table, key);
	for (unsigned int percent = 1; percent <= 100; percent++) {
		s64 truth = values[VALUES / 100 * percent - 1];

		assert_in_range(ot_percentile(&table, &got->row, got->bucket, percent),
				truth - truth / 25, truth + truth / 25);
	}
	rig_free(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_and_key_length_equals_its_model),
		cmocka_unit_test(at_the_page_limit_each_value_is_recorded_or_lost),
		cmocka_unit_test(threads_that_race_for_new_keys_lose_nothing),
		cmocka_unit_test(a_key_outside_its_range_is_a_mismatch),
		cmocka_unit_test(percentiles_are_within_four_percent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
