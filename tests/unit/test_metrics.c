// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "metrics/metrics.h"
#include "oratrace/names.h"
#include "report_harness.h"

#define KEYS 12
#define VALUES 400

/* One table of a probe, which keeps its rows in the order of their first events. */
static struct {
	struct ot_probe_info info;
	struct tally tallies[KEYS];
	size_t count;
	int idle_key;
} probe;

static struct ot_table_spec *begin(const char *value, enum ot_table_kind kind, const char *key)
{
	struct ot_table_spec *table = probe.info.spec.table;

	memset(&probe, 0, sizeof(probe));
	probe.idle_key = -1;
	probe.info.spec = (struct ot_probe_spec){ .name = "p", .nr_tables = 1 };
	*table = (struct ot_table_spec){ .kind = kind, .nr_columns = 1, .column[0].label_set = 1 };
	snprintf(table->name, sizeof(table->name), "%s", value);
	snprintf(table->column->name, sizeof(table->column->name), "%s", key);
	return table;
}

static void count(uint64_t key, int64_t value)
{
	size_t at = 0;

	while (at < probe.count && probe.tallies[at].row.key[0] != key)
		at++;
	probe.count += at == probe.count;
	probe.tallies[at].row.key[0] = key;
	tally_add(&probe.tallies[at], probe.info.spec.table, value);
}

static char *export(struct metrics *metrics)
{
	struct report totals = { 0 };
	struct report_probe *read = report_add_probe(&totals, &probe.info);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = probe.count; i--;)
		report_add_row(read->table, &probe.tallies[i].row, probe.tallies[i].buckets);
	report_set_text(read, &(struct report_text){ .id = ot_label_id(1, 0, probe.idle_key),
						     .flags = OT_TEXT_LABEL | OT_TEXT_HIDDEN,
						     .bytes = "idle",
						     .length = 4 });
	metrics_update(metrics, &totals);
	metrics_write(out, metrics, &(struct ot_module_info){ 0 });
	fclose(out);
	return text;
}

static char *export_afresh(struct metrics_options options)
{
	struct metrics metrics __metrics = { .options = options };

	return export(&metrics);
}

static int64_t some_edge(const struct ot_table_spec *table)
{
	if (table->kind == OT_TABLE_LINEAR)
		return table->linear_from +
		       table->linear_step * (int64_t)random_below(table->linear_buckets + 1);
	return (table->flags & OT_TABLE_TIME ? 1000LL : 1LL) << random_below(34);
}

/* Half of the values lie at an edge, or just below. Gives how many bounds there are. */
static size_t check_bounds(const struct ot_table_spec *table, long double unit)
{
	int64_t values[VALUES];
	char *text __free = NULL;
	size_t bounds = 0;

	array_for_each(value, values, VALUES) {
		*value = random_value() >> 20;
		if (random_below(2))
			*value = some_edge(table) - (int64_t)random_below(2);
		count(0, *value);
	}
	text = export_afresh((struct metrics_options){ 0 });
	for (char *at = text; (at = strstr(at, ",le=\"")); bounds++) {
		long double bound = roundl(strtold(at + strlen(",le=\""), &at) * unit);
		size_t below = 0;

		array_for_each(value, values, VALUES)
			below += *value <= bound;
		assert_int_equal(strtoull(at + 2, NULL, 10), below);
	}
	return bounds;
}

TEST(each_bucket_has_just_the_values_up_to_its_bound)
{
	struct ot_table_spec *table = begin("latency", OT_TABLE_HISTOGRAM, "op");

	table->flags = OT_TABLE_TIME;
	assert_int_equal(check_bounds(table, 1e9), 28);
	assert_int_equal(check_bounds(begin("bytes", OT_TABLE_HISTOGRAM, "op"), 1), 34);
	assert_int_equal(check_bounds(begin("bytes", OT_TABLE_SUM, "op"), 1), 1);
	for (int buckets = 1; buckets <= OT_MAX_LINEAR_BUCKETS; buckets += 1 + buckets / 16) {
		table = begin("bytes", OT_TABLE_LINEAR, "op");
		table->linear_from = (int64_t)random_below(100) - 50;
		table->linear_step = (int64_t)random_below(1000) + 1;
		table->linear_buckets = buckets;
		assert_in_range(check_bounds(table, 1), 3, 34);
	}
}

static uint64_t events_of(const char *text, const char *key)
{
	char *start __free = xasprintf("event_id=\"%s\"} ", key);
	const char *found = strstr(text, start);

	return found ? strtoull(found + strlen(start), NULL, 10) : 0;
}

TEST(rows_keep_their_series_and_a_new_process_agrees)
{
	const struct metrics_options options = { .rows = 4 };
	struct metrics metrics __metrics = { .options = options };
	uint64_t before[KEYS + 1] = { 0 };

	begin("count", OT_TABLE_COUNT, "event_id");
	for (unsigned int made = 1; made <= VALUES; made++) {
		char *text __free = NULL, *fresh __free = NULL;
		uint64_t total = 0, series = 0;

		count(random_below(KEYS), 0);
		if (random_below(5))
			continue;
		text = export(&metrics);
		fresh = export_afresh(options);
		assert_string_equal(text, fresh);
		for (int key = 0; key <= KEYS; key++) {
			char *name __free = key < KEYS ? xasprintf("%d", key) : xstrdup("(other)");
			uint64_t now = events_of(text, name);

			assert_true(now >= before[key]);
			before[key] = now;
			total += now;
			series += now > 0;
		}
		assert_int_equal(total, made);
		assert_in_range(series, 1, options.rows + 1);
	}
}

TEST(only_a_reset_takes_counts_back)
{
	struct metrics metrics __metrics = { .options.rows = 1 };
	char *named __free = NULL, *reset __free = NULL;

	begin("count", OT_TABLE_COUNT, "event_id");
	for (int key = 0; key < 3; key++)
		count(key, 0);
	free(export(&metrics));
	probe.idle_key = 1;
	count(1, 0);
	named = export(&metrics);
	assert_int_equal(events_of(named, "(other)"), 2);

	begin("count", OT_TABLE_COUNT, "event_id");
	probe.info.status.epoch++;
	count(2, 0);
	reset = export(&metrics);
	assert_int_equal(events_of(reset, "2"), 1);
	assert_null(strstr(reset, "(other)"));
}

TEST(traced_values_need_asking_for)
{
	char *plain __free = NULL, *asked __free = NULL;

	begin("u64(arg1)", OT_TABLE_SUM, "u32(arg0 + 8)");
	count(31337, 271828);
	count(31338, 0);
	plain = export_afresh((struct metrics_options){ 0 });
	assert_contains(plain, "oratrace_events_total{probe=\"p\",table=\"u64(arg1)\"} 2\n");
	assert_true(!strstr(plain, "3133") && !strstr(plain, "271828"));
	asked = export_afresh((struct metrics_options){
		.included = { "U64(arg1)", "u32(arg0 + 8)" }, .nr_included = 2 });
	assert_contains(asked, "u32_arg0_8=\"31337\"} 271828\n");
}

TEST(labels_keep_clear_of_the_formats_own)
{
	static const char *const names[][2] = { { "le", ",key1__le=" },
						{ "1 + 1", ",key1__1_1=" },
						{ "%rdi", ",rdi=" },
						{ "instance", ",oracle_instance=" } };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *text __free = NULL;

		begin("count", OT_TABLE_COUNT, names[i][0]);
		snprintf(probe.info.spec.name, OT_NAME_SIZE, "a\"\\\n\xff");
		count(0, 0);
		text = export_afresh(
			(struct metrics_options){ .included = { names[i][0] }, .nr_included = 1 });
		assert_contains(text, names[i][1]);
		assert_contains(text, "{probe=\"a\\\"\\\\\\\\x0a\\\\xff\",");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_bucket_has_just_the_values_up_to_its_bound),
		cmocka_unit_test(rows_keep_their_series_and_a_new_process_agrees),
		cmocka_unit_test(only_a_reset_takes_counts_back),
		cmocka_unit_test(traced_values_need_asking_for),
		cmocka_unit_test(labels_keep_clear_of_the_formats_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
