// SPDX-License-Identifier: GPL-2.0
/* Each interval must equal a separate tally of the events that fell into it. */
#include "report/interval.h"
#include "report_harness.h"

#define KEYS 24

struct history {
	struct ot_probe_info info;
	struct tally totals[KEYS];
	struct tally recent[KEYS];
};

static void read_totals(struct history *history, struct report *report)
{
	struct report_probe *probe = report_add_probe(report, &history->info);
	size_t first = random_below(KEYS);

	/* The module gives rows in no particular order. */
	for (size_t i = 0; i < KEYS; i++) {
		size_t key = (first + i) % KEYS;
		struct tally *tally = &history->totals[key];

		tally->row.key[0] = key / 4;
		tally->row.key[OT_MAX_COLUMNS - 1] = key % 4;
		if (tally->row.count)
			report_add_row(&probe->table[0], &tally->row, tally->buckets);
	}
}

static void assert_row(const struct report *interval, const struct report_row *row,
		       const struct tally *truth)
{
	const struct ot_table_spec *table = &interval->probes[0].info.spec.table[0];

	assert_int_equal(row->count, truth->row.count);
	assert_true(row->sum == truth->sum);
	assert_int_equal(row->nr_buckets, truth->row.nr_buckets);
	assert_int_equal(row_has_extremes(interval, table, row), table_has_histogram(table));
	if (!row->nr_buckets)
		return;
	assert_memory_equal(row->buckets, truth->buckets, row->nr_buckets * sizeof(*row->buckets));
	assert_true(row->min <= truth->row.min && row->max >= truth->row.max);
	assert_int_equal(ot_bucket_of(table, row->min), row->buckets[0].index);
}

static void assert_interval(const struct report *interval, const struct history *history,
			    uint64_t events)
{
	const struct report_probe *probe = &interval->probes[0];
	uint64_t counted = 0;

	assert_int_equal(probe->info.status.hits, events);
	assert_int_equal(probe->info.status.lost[OT_LOSS_CLOCK], 2 * events);
	array_for_each(row, probe->table[0].rows, probe->table[0].nr_rows) {
		assert_true(row->count > 0);
		assert_row(interval, row,
			   &history->recent[4 * row->key[0] + row->key[OT_MAX_COLUMNS - 1]]);
		counted += row->count;
	}
	assert_int_equal(counted, events);
}

static void restart(struct history *history)
{
	if (random_below(2))
		history->info.status.epoch++;
	else
		history->info.id++;
	history->info.status.hits = history->info.status.lost[OT_LOSS_CLOCK] = 0;
	memset(history->totals, 0, sizeof(history->totals));
}

static void follow(const struct ot_table_spec *table)
{
	struct history *history __free = xcalloc(1, sizeof(*history));
	struct report before __report = { 0 };

	history->info.spec.nr_tables = 1;
	history->info.spec.table[0] = *table;
	for (int round = 0; round < 200; round++) {
		struct report after = { 0 }, interval __report = { 0 };
		bool restarts = round && !random_below(10);
		uint64_t events = random_below(4) * random_below(40);

		if (restarts)
			restart(history);
		memset(history->recent, 0, sizeof(history->recent));
		for (uint64_t i = 0; i < events; i++) {
			size_t key = random_below(KEYS);
			int64_t value = random_value();

			tally_add(&history->totals[key], table, value);
			tally_add(&history->recent[key], table, value);
		}
		history->info.status.hits += events;
		history->info.status.lost[OT_LOSS_CLOCK] += 2 * events;
		read_totals(history, &after);
		report_interval(&before, &after, &interval);
		assert_interval(&interval, history, events);
		assert_int_equal(interval.probes[0].restarted, restarts);
		report_free(&before);
		before = after;
	}
}

TEST(intervals_are_exact_across_new_rows_and_restarts)
{
	follow(&(struct ot_table_spec){ .kind = OT_TABLE_HISTOGRAM, .flags = OT_TABLE_TIME });
	follow(&(struct ot_table_spec){ .kind = OT_TABLE_SUM });
	follow(&(struct ot_table_spec){
		.kind = OT_TABLE_LINEAR, .linear_step = 100, .linear_buckets = 10 });
}

TEST(a_sum_that_arrives_after_its_count_is_kept)
{
	struct ot_probe_info info = { .spec = { .nr_tables = 1, .table[0].kind = OT_TABLE_SUM } };
	struct report before __report = { 0 }, after __report = { 0 }, interval __report = { 0 };

	report_add_row(report_add_probe(&before, &info)->table, &(struct ot_row){ .count = 1 },
		       NULL);
	report_add_row(report_add_probe(&after, &info)->table,
		       &(struct ot_row){ .count = 1, .sum_low = 5 }, NULL);
	report_interval(&before, &after, &interval);
	assert_int_equal(interval.probes[0].table[0].nr_rows, 1);
	assert_int_equal(interval.probes[0].table[0].rows[0].sum, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_are_exact_across_new_rows_and_restarts),
		cmocka_unit_test(a_sum_that_arrives_after_its_count_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
