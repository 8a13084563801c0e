// SPDX-License-Identifier: GPL-2.0
/* What goes into a recording comes out of its views, and of the CSV files. */
#include "oratrace/names.h"

#include "store_fixture.h"

#define AWKWARD "=a,\"b\"\n\xff'); --"

static void add_full_tick(struct store *store, int64_t time_ms, const char *sampler)
{
	struct text_pool texts __text_pool = { 0 };
	struct thread_sample sample;

	for (int column = 0; column < THREAD_COLUMNS; column++) {
		const char *text = column == THREAD_COMM ? AWKWARD : thread_columns[column].name;

		sample.cells[column] = thread_columns[column].is_number ?
					       4000000000U + column :
					       text_pool_add(&texts, text);
	}
	store_add_tick(store,
		       &(struct store_tick){
			       .snapshot = { time_ms * NS_PER_MS, NS_PER_SECOND, &sample, 1, 9 },
			       .texts = &texts,
			       .sampler = sampler,
			       .hidden = *sampler == 'p' ? COLUMN_BIT(THREAD_FILE) : 0 });
}

TEST(every_column_of_a_sample_is_kept_under_its_name)
{
	struct store *store = open_store((struct store_options){ 0 });

	add_full_tick(store, NINE_O_CLOCK + 1250, "proc");
	assert_ok(store_close(&store));
	assert_query("SELECT time, weight_ms, comm FROM samples",
		     "2030-01-31 09:00:01.250|1000|" AWKWARD "\n");
	for (int column = 0; column < THREAD_COLUMNS; column++) {
		const struct thread_column_info *info = &thread_columns[column];
		char *sql __free = xasprintf("SELECT %s FROM samples", info->name);
		char *row __free = info->is_number ? xasprintf("%u\n", 4000000000U + column) :
						     xasprintf("%s\n", info->name);

		if (column != THREAD_COMM)
			assert_query(sql, row);
	}
	assert_query("SELECT host, length(boot_id), cpus > 0 FROM recording", "db1|36|1\n");
}

TEST(coverage_breaks_at_gaps_and_where_the_sampler_changes)
{
	struct store *store = open_store((struct store_options){ 0 });
	static const int seconds[] = { 1, 2, 3, 10, 11, 12, 13 };

	array_for_each(second, seconds, ARRAY_SIZE(seconds))
		add_full_tick(store, NINE_O_CLOCK + *second * 1000LL,
			      *second < 12 ? "proc" : "module");
	assert_ok(store_close(&store));
	assert_query("SELECT from_ms % 60000, to_ms % 60000, sampler, hidden FROM coverage",
		     "0|3000|proc|file\n9000|11000|proc|file\n11000|13000|module|\n");
}

TEST(more_texts_than_are_remembered_stay_right)
{
	struct store *store = open_store((struct store_options){ 0 });

	for (unsigned int second = 0; second < 72; second++)
		add_tick(store, NINE_O_CLOCK + second * 1000LL, 1000, second % 70 * 1000);
	assert_ok(store_close(&store));
	assert_query("SELECT count(*), sum(sql = 'sql ' || (time_ms % 3600000 / 1000 % 70 * 1000"
		     " + pid - 100)) FROM samples WHERE time_ms % 3600000 >= 60000",
		     "12000|12000\n");
	assert_query("SELECT count(*) > count(DISTINCT text), max(id) = count(*) FROM texts",
		     "1|1\n");
}

static void add_stacks(struct store *store, int64_t end_ms)
{
	struct flame flame __flame = { .start_ns = (end_ms - 3000) * NS_PER_MS,
				       .elapsed_ns = 3 * NS_PER_SECOND,
				       .period_ns = NS_PER_SECOND };
	uint32_t frames[] = { flame_frame(&flame, STORE_PID_FRAME "42", FRAME_KEY),
			      flame_frame(&flame, "oracle", FRAME_KEY),
			      flame_frame(&flame, "main", FRAME_USER),
			      flame_frame(&flame, "vfs_read", FRAME_KERNEL) };

	flame_add(&flame, frames, 4, (struct weight){ .total = 2 });
	flame_add(&flame, frames + 1, 2, (struct weight){ .total = 1 });
	store_add_stacks(store, &flame);
}

TEST(stacks_share_their_callers)
{
	struct store *store = open_store((struct store_options){ 0 });

	add_stacks(store, NINE_O_CLOCK + 3000);
	assert_ok(store_close(&store));
	assert_query("SELECT time, pid, samples, stack FROM stacks",
		     "2030-01-31 09:00:03.000|42|2|oracle;main;vfs_read\n"
		     "2030-01-31 09:00:03.000|0|1|oracle;main\n");
	assert_query("SELECT text FROM calls JOIN texts ON texts.id = kind", "key\nuser\nkernel\n");
}

static void add_interval(struct store *store, int64_t end_ms, const struct ot_table_spec *table,
			 const struct tally *tally)
{
	struct ot_probe_info info = {
		.spec = { .name = "waits", .nr_tables = 1, .table = { *table } },
		.status = { .hits = tally->row.count,
			    .lost[OT_LOSS_UNPAIRED] = 2,
			    .paused_ns = NS_PER_SECOND }
	};
	struct report report __report = { .time_ns = end_ms * NS_PER_MS, .is_interval = true };
	struct report_probe *probe = report_add_probe(&report, &info);

	probe->elapsed_ns = 3 * NS_PER_SECOND;
	report_add_row(probe->table, &tally->row, tally->buckets);
	report_set_text(probe, &(struct report_text){ ot_column_label_id(table, 0, tally->row.key),
						      OT_TEXT_LABEL | OT_TEXT_HIDDEN, 4, "idle" });
	store_add_interval(store, &report);
}

static const struct ot_table_spec waits = {
	.name = "wait_time",
	.kind = OT_TABLE_HISTOGRAM,
	.flags = OT_TABLE_TIME,
	.nr_columns = 1,
	.column = { { .name = "event_id", .label_name = "event", .label_set = 1 } },
};

static int by_value(const void *left, const void *right)
{
	return (*(const int64_t *)left > *(const int64_t *)right) -
	       (*(const int64_t *)left < *(const int64_t *)right);
}

static void check_buckets(const int64_t *values, size_t count)
{
	const char *rows = query("SELECT low, high, count FROM buckets ORDER BY low");
	size_t seen = 0;

	for (char *at = (char *)rows; *at; at++) {
		int64_t low = strtoll(at, &at, 10), high = strtoll(at + 1, &at, 10);

		for (long left = strtol(at + 1, &at, 10); left; left--, seen++)
			assert_true(seen < count && low <= values[seen] && values[seen] < high);
	}
	assert_int_equal(seen, count);
}

TEST(intervals_add_up_to_their_period)
{
	struct store *store = open_store((struct store_options){ 0 });
	int64_t values[500], sum = 0;
	char *expected __free = NULL;

	for (int part = 0; part < 5; part++) {
		struct tally tally = { .row.key = { 7 } };

		for (int i = 100 * part; i < 100 * (part + 1); i++) {
			values[i] = random_value() >> 24;
			sum += values[i];
			tally_add(&tally, &waits, values[i]);
		}
		add_interval(store, NINE_O_CLOCK + 3000LL * (part + 1), &waits, &tally);
		assert_ok(store_commit(store, NINE_O_CLOCK));
	}
	assert_ok(store_close(&store));
	qsort(values, ARRAY_SIZE(values), sizeof(*values), by_value);
	expected = xasprintf("2030-01-31 09:00:00|waits|wait_time|event_id=7, event=idle|ns|500|"
			     "%ld|%ld|%ld\n",
			     sum, values[0], values[499]);
	assert_query(
		"SELECT time, probe, table_name, key, unit, count, sum, min, max FROM histograms",
		expected);
	assert_in_range(strtoll(query("SELECT p99 FROM histograms"), NULL, 10),
			values[494] / 100 * 96, values[494] / 100 * 104);
	check_buckets(values, ARRAY_SIZE(values));
	assert_query("SELECT covered_ms, paused_ms, hits FROM probe_periods", "10000|5000|500\n");
	assert_query("SELECT text, count FROM probe_losses JOIN texts ON id = cause",
		     "unpaired|10\n");
	assert_query("SELECT is_hidden FROM series", "1\n");
}

TEST(a_sum_beyond_64_bits_is_kept_as_a_real_number)
{
	struct store *store = open_store((struct store_options){ 0 });
	struct ot_table_spec table = waits;
	struct tally tally = { 0 };

	table.kind = OT_TABLE_SUM;
	tally_add(&tally, &table, 1LL << 62);
	for (int i = 1; i <= 4; i++)
		add_interval(store, NINE_O_CLOCK + 3000LL * i, &table, &tally);
	assert_ok(store_close(&store));
	assert_query("SELECT count, sum / (1 << 62), min, p50 FROM histograms", "4|4.0||\n");
}

static void record_half_a_minute(int64_t from_ms)
{
	struct store *store = open_store((struct store_options){ .csv = true });
	struct tally tally = { 0 };

	tally_add(&tally, &waits, 1000);
	for (int64_t now = from_ms + 3000; now <= from_ms + 30000; now += 3000) {
		add_full_tick(store, now, "proc");
		add_stacks(store, now);
		add_interval(store, now, &waits, &tally);
		store_add_notice(store, &(struct store_notice){ now, "slow", .message = "a, b" });
		assert_ok(store_commit(store, now));
	}
	assert_ok(store_close(&store));
}

TEST(csv_files_have_each_row_once_across_a_restart_and_a_torn_row)
{
	record_half_a_minute(NINE_O_CLOCK);
	shell("printf 'torn,ro' >>'%s/db1-20300131T090000Z.samples.csv'", folder);
	record_half_a_minute(NINE_O_CLOCK + 60000);
	shell("cd '%s' && python3 -c \"\n"
	      "import csv\n"
	      "def rows(kind):\n"
	      "    return list(csv.DictReader(open(f'db1-20300131T090000Z.{kind}.csv')))\n"
	      "samples = rows('samples')\n"
	      "assert len({row['time'] for row in samples}) == len(samples) == 20\n"
	      "assert samples[0]['time'] == '2030-01-31T09:00:03.000Z'\n"
	      "assert all(row['sql'] == 'sql' and row['comm'][0] != '=' for row in samples)\n"
	      "assert sum(int(row['samples']) for row in rows('stacks')) == 60\n"
	      "assert [row['count'] for row in rows('histograms')] == ['5'] * 4\n"
	      "assert [row['message'] for row in rows('notices')] == ['a, b'] * 20\"",
	      folder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(every_column_of_a_sample_is_kept_under_its_name),
		STORE_TEST(coverage_breaks_at_gaps_and_where_the_sampler_changes),
		STORE_TEST(more_texts_than_are_remembered_stay_right),
		STORE_TEST(stacks_share_their_callers),
		STORE_TEST(intervals_add_up_to_their_period),
		STORE_TEST(a_sum_beyond_64_bits_is_kept_as_a_real_number),
		STORE_TEST(csv_files_have_each_row_once_across_a_restart_and_a_torn_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
