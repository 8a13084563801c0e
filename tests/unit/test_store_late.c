// SPDX-License-Identifier: GPL-2.0
/* Readings that arrive after a stall, as the readers of history find them. */
#include "history/series.h"

#include "store_fixture.h"

#define EVENTS_PER_SECOND 10
#define EVENT_NS (8 * NS_PER_MS)
#define OUTLIER_NS (16 * NS_PER_SECOND)

static void add_reading(struct store *store, const char *name, struct period span)
{
	const struct ot_probe_info info = { .spec = { .nr_tables = 1,
						      .table = { { .name = "latency",
								   .kind = OT_TABLE_HISTOGRAM,
								   .flags = OT_TABLE_TIME } } } };
	struct report report __report = { .time_ns = span.to_ms * NS_PER_MS };
	struct report_probe *probe = report_add_probe(&report, &info);
	struct tally tally = { 0 };

	snprintf(probe->info.spec.name, sizeof(probe->info.spec.name), "%s", name);
	probe->elapsed_ns = (span.to_ms - span.from_ms) * NS_PER_MS;
	tally_add(&tally, info.spec.table, OUTLIER_NS);
	for (int64_t i = 0; i < (span.to_ms - span.from_ms) * EVENTS_PER_SECOND / 1000; i++)
		tally_add(&tally, info.spec.table, EVENT_NS);
	report_add_row(probe->table, &tally.row, tally.buckets);
	store_add_interval(store, &report);
	assert_ok(store_commit(store, span.to_ms));
}

static void check_periods(struct period stall, const char *probe)
{
	struct inquiry inquiry __attribute__((cleanup(inquiry_free))) = { .probe = probe };
	struct series_sums sums __series_sums = { .inquiry = &inquiry };
	const uint64_t expected_count = STORE_PERIOD_MS / 1000 * EVENTS_PER_SECOND;
	struct report_row total = { 0 };

	assert_ok(archive_add(&inquiry.archive, folder));
	assert_ok(archive_select(&inquiry.archive, stall));
	for (int64_t from_ms = stall.from_ms; from_ms < stall.to_ms; from_ms += STORE_PERIOD_MS) {
		const struct series_sum *sum;
		const struct report_row *row;

		series_read(&sums, (struct period){ from_ms, from_ms + STORE_PERIOD_MS });
		assert_int_equal(sums.probes->covered_ms, STORE_PERIOD_MS);
		for (sum = sums.series; !sum->is_wanted;)
			sum++;
		row = &sum->row;
		assert_in_range(row->count, expected_count, expected_count + 1);
		assert_int_equal(row->sum > (__int128)OUTLIER_NS / 2, row->count > expected_count);
		total.count += row->count;
		total.sum += row->sum;
	}
	assert_int_equal(total.count, (stall.to_ms - stall.from_ms) * EVENTS_PER_SECOND / 1000 + 1);
	assert_int_equal(total.sum, (total.count - 1) * EVENT_NS + OUTLIER_NS);
	assert_int_equal(inquiry.archive.nr_problems, 0);
}

/* After a stall either the sampler or a probe's reader may be the first to reach the store. */
TEST(a_late_reading_is_spread_over_its_periods_in_any_file)
{
	static const struct period stalls_s[] = { { 60, 105 }, { 3300, 3900 }, { 3540, 7260 } };

	array_for_each(stall_s, stalls_s, ARRAY_SIZE(stalls_s)) {
		const struct period stall = { NINE_O_CLOCK + 1000 * stall_s->from_ms,
					      NINE_O_CLOCK + 1000 * stall_s->to_ms };
		struct store *store = open_store((struct store_options){ .csv = true });

		add_tick(store, stall.from_ms, 1, 0);
		add_reading(store, "before_tick", stall);
		add_tick(store, stall.to_ms, 1, 0);
		add_reading(store, "after_tick", stall);
		assert_ok(store_close(&store));
		check_periods(stall, "before_tick");
		check_periods(stall, "after_tick");
		shell("cd '%s' && test $(cat *.histograms.csv | grep -c _tick) = %ld", folder,
		      2 * (stall.to_ms - stall.from_ms) / STORE_PERIOD_MS);
		shell("rm -r '%s'", folder);
	}
}

TEST(late_stacks_are_spread_too)
{
	struct store *store = open_store((struct store_options){ 0 });
	struct flame flame __flame = { .period_ns = NS_PER_SECOND,
				       .start_ns = NINE_O_CLOCK * NS_PER_MS,
				       .elapsed_ns = 40 * NS_PER_SECOND };

	flame_add(&flame, (uint32_t[]){ flame_frame(&flame, "main", FRAME_USER) }, 1,
		  (struct weight){ .total = 80 });
	add_tick(store, NINE_O_CLOCK, 1, 0);
	store_add_stacks(store, &flame);
	assert_ok(store_close(&store));
	assert_query("SELECT substr(time, 18, 2), samples FROM stacks", "15|30\n30|30\n40|20\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_late_reading_is_spread_over_its_periods_in_any_file),
		STORE_TEST(late_stacks_are_spread_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
