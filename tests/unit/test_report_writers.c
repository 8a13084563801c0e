// SPDX-License-Identifier: GPL-2.0
/* What each format makes of a report. The guest tests load the output with real parsers. */
#include "oratrace/names.h"
#include "report/writer.h"
#include "report_harness.h"

#define ORCL 0x101
#define EVENTS 1

static const struct ot_probe_info waits = {
	.status = { .state = OT_STATE_ACTIVE, .hits = 12 },
	.spec = { .name = "waits", .nr_tables = 1 },
	.spec.table[0] = { .kind = OT_TABLE_HISTOGRAM, .flags = OT_TABLE_TIME, .nr_columns = 2 },
	.spec.table[0].column[0] = { "instance", .type = OT_COLUMN_TEXT },
	.spec.table[0].column[1] = { "event_id", "event", OT_COLUMN_UNSIGNED, OT_COLUMN_QUALIFIED,
				     .label_set = EVENTS },
};

static const struct ot_probe_info reads = {
	.status = { .state = OT_STATE_ACTIVE, .hits = 9 },
	.spec = { .name = "kcbzvb", .nr_tables = 2 },
	.spec.table[0] = { .kind = OT_TABLE_BLOCKS, .nr_columns = 1 },
	.spec.table[0].column[0] = { "file", .type = OT_COLUMN_SIGNED },
	.spec.table[1] = { "unchecked", "the check failed", OT_TABLE_COUNT, .nr_columns = 1 },
	.spec.table[1].column[0] = { "count", .type = OT_COLUMN_HEX },
};

static void set_text(struct report_probe *probe, uint64_t id, uint16_t flags, char *text)
{
	report_set_text(probe, &(struct report_text){ id, flags, strlen(text), text });
}

static void add_wait(struct report_probe *probe, uint64_t instance, uint64_t event, int count,
		     int64_t ns)
{
	struct tally *tally __free = xcalloc(1, sizeof(*tally));

	tally->row.key[0] = instance;
	tally->row.key[1] = event;
	while (count--)
		tally_add(tally, &waits.spec.table[0], ns << 2 * (count % 2));
	report_add_row(probe->table, &tally->row, tally->buckets);
}

static struct report_probe *add_waits(struct report *report)
{
	struct report_probe *probe = report_add_probe(report, &waits);

	set_text(probe, ORCL, 0, "orcl");
	set_text(probe, ot_label_id(EVENTS, ORCL, 7), OT_TEXT_LABEL, "log, \"sync\"\n");
	set_text(probe, ot_label_id(EVENTS, ORCL, 8), OT_TEXT_LABEL | OT_TEXT_HIDDEN, "pmon timer");
	add_wait(probe, 0, 9, 1, 100);
	add_wait(probe, ORCL, 8, 7, 3000000000);
	add_wait(probe, ORCL, 7, 4, 1000000);
	return probe;
}

static struct report_probe *add_reads(struct report *report)
{
	struct report_probe *probe = report_add_probe(report, &reads);

	/* Three blocks, read once, 3 times and 5 times. */
	report_add_row(probe->table, &(struct ot_row){ .key = { -7 }, .count = 9, .nr_buckets = 3 },
		       (struct ot_bucket[]){ { 0, 3 }, { 1, 2 }, { 2, 1 } });
	return probe;
}

static int stream_two_blocks(void *context, const struct report_probe *probe, unsigned int table,
			     const struct report_row *row, block_taker *take, void *take_context)
{
	(void)context, (void)probe, (void)table, (void)row;
	take(take_context, &(struct ot_block_count){ 5, 1 }, 1);
	take(take_context, &(struct ot_block_count){ UINT32_MAX, 8 }, 1);
	return 0;
}

static char *written(const struct report *report, struct report_options options, bool blocks)
{
	struct report_writer writer __report_writer = { .options = options };
	size_t size;
	char *text;

	writer.out = open_memstream(&text, &size);
	if (blocks)
		report_write_blocks(&writer, report,
				    &(struct block_source){ stream_two_blocks, NULL });
	else
		report_write(&writer, report);
	fclose(writer.out);
	return text;
}

#define WRITTEN(report, ...) written(report, (struct report_options){ __VA_ARGS__ }, false)

TEST(text_ranks_by_time_and_draws_octaves)
{
	struct report report __report = { 0 };
	char *text __free = (add_waits(&report), WRITTEN(&report, .format = FORMAT_TEXT));

	assert_contains(text, "  left out: 1 idle row with 7 events (--idle shows them)\n");
	assert_contains(
		text,
		"instance   event_id  event            count    total     mean      p50      p99      max\n"
		"orcl              7  log, \"sync\"\\x0a      4  10.0 ms  2.50 ms  1.01 ms  3.98 ms  4.00 ms\n"
		"(unknown)         9  (unknown)            1   100 ns   100 ns   100 ns   100 ns   100 ns\n");
	assert_contains(
		text, "    512 -> 1,024      2   50.0%  ########################################\n"
		      "  1,024 -> 2,048      0    0.0%\n"
		      "  2,048 -> 4,096      2   50.0%  #");
	assert_contains(text, " 0 -> 0.125 ");
}

TEST(text_says_why_numbers_are_incomplete)
{
	struct report report __report = { 0 };
	struct ot_probe_info *info = &add_waits(&report)->info;
	char *text __free = NULL;

	info->status = (struct ot_probe_status){ .state = OT_STATE_THROTTLED,
						 .reason = "too dear",
						 .paused_ns = 2000000000,
						 .lost[OT_LOSS_TABLE_FULL] = 1200 };
	info->spec.table[0].own_ns = 900;
	text = WRITTEN(&report, .format = FORMAT_TEXT, .top = 1, .idle = true);
	assert_contains(text, "throttled: too dear");
	assert_contains(text, "2.00 s that it spent paused");
	assert_contains(text, "lost 1,200 (table_full): no room");
	assert_contains(text, "about 900 ns of each latency is the probe's own");
	assert_contains(text, "left out: 2 rows below the top 1");
	assert_contains(text, "pmon timer");
}

TEST(rates_after_a_pause_use_the_covered_time_and_are_marked)
{
	struct report report __report = { 0 };
	struct report_probe *probe = add_waits(&report);
	char *exact __free = WRITTEN(&report, .format = FORMAT_JSON);
	char *text __free = NULL, *json __free = NULL;

	assert_null(strstr(exact, "estimated"));
	probe->elapsed_ns = 10 * NS_PER_SECOND;
	probe->info.status.paused_ns = 8 * NS_PER_SECOND;
	probe->table[0].rows[0].count = 501;
	text = WRITTEN(&report, .format = FORMAT_TEXT, .idle = true);
	json = WRITTEN(&report, .format = FORMAT_JSON, .idle = true);
	assert_contains(text, " ~250.5\n");
	assert_contains(json, "250.500");
}

TEST(json_types_its_keys)
{
	struct report report __report = { 0 };
	char *json __free = NULL;

	set_text(add_waits(&report), ORCL, OT_TEXT_CUT, "or");
	report_add_row(&add_reads(&report)->table[1],
		       &(struct ot_row){ .key = { 255 }, .count = 2 }, NULL);
	json = WRITTEN(&report, .format = FORMAT_JSON);
	assert_contains(json, "\"hidden\": {\"rows\": 1, \"count\": 7}");
	assert_contains(
		json, "{\"key\": {\"instance\": \"or...(cut)\", \"event_id\": 7, "
		      "\"event\": \"log, \\\"sync\\\"\\u000a\"}, \"count\": 4, \"sum\": 10000000");
	assert_contains(json, "{\"instance\": \"(unknown)\", \"event_id\": 9, \"event\": null}");
	assert_contains(json, "{\"key\": {\"file\": -7}, \"reads\": 9, \"distinct\": 3, "
			      "\"frequency\": [[1, 2, 1], [2, 4, 1], [4, 8, 1]]}");
	assert_contains(json, "\"unchecked\": {\"note\": \"the check failed\"");
	assert_contains(json, "{\"key\": {\"count\": \"0xff\"}, \"count\": 2}]}}]}\n");
}

TEST(csv_is_one_rectangle)
{
	struct report report __report = { 0 };
	char *csv __free =
		(add_waits(&report), add_reads(&report), WRITTEN(&report, .format = FORMAT_CSV));

	assert_string_equal(
		csv,
		"time,elapsed_ns,probe,table,instance,event_id,event,file,key_count,count,sum,min,max,p50,p99,unit,reads,distinct\n"
		"1970-01-01T00:00:00.000Z,0,waits,rows,orcl,7,\"log, \"\"sync\"\"\\x0a\",,,4,10000000,1000000,4000000,1011999,3984000,ns,,\n"
		"1970-01-01T00:00:00.000Z,0,waits,rows,(unknown),9,,,,1,100,100,100,100,100,ns,,\n"
		"1970-01-01T00:00:00.000Z,0,kcbzvb,rows,,,,-7,,9,,,,,,,9,3\n");
}

TEST(blocks_are_listed_in_each_format)
{
	static const char *const expected[FORMATS] = {
		[FORMAT_TEXT] = "file       block      reads\n"
				"-7             5          1\n"
				"-7    4294967295          8\n",
		[FORMAT_JSON] = "\"blocks\": [[5, 1], [4294967295, 8]]}]",
		[FORMAT_CSV] = "file,block,reads\n-7,5,1\n-7,4294967295,8\n",
	};
	struct report report __report = { 0 };

	add_reads(&report);
	for (enum format format = 0; format < FORMATS; format++) {
		char *text __free =
			written(&report, (struct report_options){ .format = format }, true);

		assert_contains(text, expected[format]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_ranks_by_time_and_draws_octaves),
		cmocka_unit_test(text_says_why_numbers_are_incomplete),
		cmocka_unit_test(rates_after_a_pause_use_the_covered_time_and_are_marked),
		cmocka_unit_test(json_types_its_keys),
		cmocka_unit_test(csv_is_one_rectangle),
		cmocka_unit_test(blocks_are_listed_in_each_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
