// SPDX-License-Identifier: GPL-2.0
#include "oratrace/buckets.h"
#include "report_harness.h"

#define ROUNDS 200000

static const struct ot_table_spec plain = { .kind = OT_TABLE_HISTOGRAM };
static const struct ot_table_spec timed = { .kind = OT_TABLE_HISTOGRAM, .flags = OT_TABLE_TIME };
static const struct ot_table_spec linear = {
	.kind = OT_TABLE_LINEAR,
	.linear_from = -50,
	.linear_step = 7,
	.linear_buckets = OT_MAX_LINEAR_BUCKETS,
};
static const struct ot_table_spec *const tables[] = { &plain, &timed, &linear };

static void assert_within_bounds(const struct ot_table_spec *table, int64_t value)
{
	uint64_t bucket = ot_bucket_of(table, value);
	int64_t from = ot_bucket_from(table, bucket), to = ot_bucket_from(table, bucket + 1);

	/* No bound can lie above the greatest value. */
	if (bucket >= OT_BUCKETS || value < from || (value >= to && to != OT_VALUE_MAX))
		fail_msg("%ld is in bucket %lu, from %ld to %ld", value, bucket, from, to);
}

TEST(every_value_lies_within_its_bucket)
{
	array_for_each(table, tables, ARRAY_SIZE(tables)) {
		for (int64_t value = -10000; value < 10000; value++)
			assert_within_bounds(*table, value);
		for (int round = 0; round < ROUNDS; round++)
			assert_within_bounds(*table, random_value());
		assert_within_bounds(*table, OT_VALUE_MIN);
		assert_within_bounds(*table, OT_VALUE_MAX);
	}
}

TEST(bounds_rise_and_are_exact)
{
	array_for_each(table, tables, ARRAY_SIZE(tables))
		for (uint64_t bucket = 0; bucket < OT_BUCKETS; bucket++) {
			int64_t from = ot_bucket_from(*table, bucket);

			assert_true(from <= ot_bucket_from(*table, bucket + 1));
			assert_within_bounds(*table, from);
			if (from > OT_VALUE_MIN)
				assert_within_bounds(*table, from - 1);
		}
}

TEST(bars_of_time_are_powers_of_two_in_microseconds)
{
	for (int64_t edge = 125; edge < OT_VALUE_MAX / 2; edge *= 2) {
		uint64_t bucket = ot_bucket_of(&timed, edge + edge / 3);

		assert_int_equal(ot_bucket_from(&timed, ot_bar_start(&timed, bucket)), edge);
		assert_int_equal(ot_bucket_from(&timed, ot_bar_end(&timed, bucket)), 2 * edge);
		assert_int_equal(ot_bucket_of(&timed, edge), ot_bar_start(&timed, bucket));
	}
}

TEST(plain_bars_are_powers_of_two)
{
	assert_int_equal(ot_bar_end(&plain, ot_bucket_of(&plain, 0)), ot_bucket_of(&plain, 1));
	assert_int_equal(ot_bar_end(&plain, ot_bucket_of(&plain, -1)), ot_bucket_of(&plain, 0));
	for (int64_t edge = 1; edge < OT_VALUE_MAX / 2; edge *= 2) {
		uint64_t bucket = ot_bucket_of(&plain, 2 * edge - 1);

		assert_int_equal(ot_bucket_from(&plain, ot_bar_start(&plain, bucket)), edge);
		assert_int_equal(ot_bucket_from(&plain, ot_bar_end(&plain, bucket)), 2 * edge);
	}
}

static int compare_values(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

static void assert_percentiles(const struct ot_table_spec *table, int64_t *values, size_t count)
{
	static struct tally tally;

	tally = (struct tally){ 0 };
	for (size_t i = 0; i < count; i++)
		tally_add(&tally, table, values[i]);
	qsort(values, count, sizeof(*values), compare_values);
	for (unsigned int percent = 1; percent <= 100; percent++) {
		int64_t exact = values[(count * percent + 99) / 100 - 1];
		int64_t shown = ot_percentile(table, &tally.row, tally.buckets, percent);

		if (fabs((double)shown - (double)exact) > 0.04 * fabs((double)exact))
			fail_msg("p%u is %ld, not %ld", percent, exact, shown);
	}
}

TEST(percentiles_are_within_4_percent)
{
	int64_t values[300];

	for (int round = 0; round < 1000; round++) {
		size_t count = 1 + random_below(ARRAY_SIZE(values));

		for (size_t i = 0; i < count; i++)
			values[i] =
				round % 4 < 2 ? random_value() : (int64_t)random_below(200) - 100;
		if (round % 10 < 2)
			values[0] = round % 20 < 10 ? OT_VALUE_MIN : OT_VALUE_MAX;
		assert_percentiles(round % 2 ? &timed : &plain, values, count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_value_lies_within_its_bucket),
		cmocka_unit_test(bounds_rise_and_are_exact),
		cmocka_unit_test(bars_of_time_are_powers_of_two_in_microseconds),
		cmocka_unit_test(plain_bars_are_powers_of_two),
		cmocka_unit_test(percentiles_are_within_4_percent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
