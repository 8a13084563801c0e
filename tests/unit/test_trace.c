// SPDX-License-Identifier: GPL-2.0
/* The event writer against printf, the explanation against a count of every nanosecond. */
#include <inttypes.h>

#include "client/ring.h"
#include "trace/explain.h"
#include "trace/io_site.h"
#include "trace/stream.h"
#include "trace/writer.h"

#include "report_harness.h"

#define TID 7
#define DISK 99

struct test_event {
	struct ot_event head;
	int64_t values[OT_MAX_OPERANDS];
};

static bool label_odd_values(void *context, const struct text_key *key, struct raw_text *text)
{
	(void)context;
	text->flags = 0;
	text->length = sprintf(text->bytes, "no, %" PRIu64, key->value);
	return key->value & 1;
}

TEST(values_read_as_printf_has_them)
{
	static const struct trace_kind kind = {
		.name = "k",
		.field_count = 4,
		.fields = { { .column = { .name = "s" } },
			    { .column = { .name = "u", .type = OT_COLUMN_UNSIGNED }, .index = 1 },
			    { .column = { .name = "x", .type = OT_COLUMN_HEX }, .index = 2 },
			    { .column = { .name = "n", .label_name = "l", .label_set = 1 },
			      .index = 3 } },
	};
	static const struct wall_clock clock = { .segments[0].offset_ns = 5 };
	char *written __free = NULL, *expected __free = NULL;
	size_t size, expected_size;
	FILE *out = open_memstream(&written, &size);
	FILE *truth = open_memstream(&expected, &expected_size);
	struct trace_writer *writer = writer_begin(&(struct trace_output){
		out, TRACE_CSV, &kind, 1, .texts.read = label_odd_values, .clock = &clock });

	fputs("time_ns,type,cpu,pid,tid,comm,s,u,x,n,l,note\n", truth);
	for (uint64_t time = 0; time < 20000; time++) {
		int64_t value = time ? random_value() : INT64_MIN, number = (int)random_below(9000);
		struct test_event event = { { .pid = 1, .tid = 2, .time = time },
					    { value, value, value, number } };

		writer_event(writer, &event.head, 3);
		fprintf(truth,
			"%" PRIu64 ",k,3,1,2,,%" PRId64 ",%" PRIu64 ",0x%" PRIx64 ",%" PRId64,
			time + 5, value, (uint64_t)value, (uint64_t)value, number);
		fprintf(truth, number & 1 ? ",\"no, %" PRId64 "\",\n" : ",,\n", number);
	}
	free(writer_end(writer, 0, &(struct ot_probe_status){ .lost[OT_LOSS_RING_FULL] = 2 }));
	fputs("5,,,,,,,,,,,\"20,002 events: 20,000 delivered, 2 lost\"\n", truth);
	fclose(out);
	fclose(truth);
	assert_string_equal(written, expected);
}

TEST(quoted_text_cannot_pose_as_another_field)
{
	char out[ESCAPED_SIZE(9)] = "";

	put_quoted(out, "a\\\" b=\"\n\xff", 9);
	assert_string_equal(out, "\"a\\\\\\\" b=\\\"\\x0a\\xff\"");
}

TEST(rings_leave_room_on_any_machine)
{
	for (uint32_t cpus = 1; cpus <= 2048; cpus++) {
		struct ot_module_info module = { .cpus = cpus, .memory_limit = 512 << 20 };
		uint64_t size = ring_size_for(&module);

		assert_true(size >= OT_RING_MIN_SIZE && !(size & (size - 1)));
		assert_true((size + OT_RING_HEADER_SIZE) * cpus < module.memory_limit / 2);
	}
}

static void own(struct explanation *explanation, enum explain_kind kind, uint64_t time,
		int64_t run_delay, int64_t wait_time)
{
	struct test_event event = { { .kind = kind, .tid = TID, .time = time },
				    { [EXPLAIN_RUN_DELAY] = run_delay,
				      [EXPLAIN_WAIT_TIME] = wait_time } };

	explain_event(explanation, &event.head);
}

static void io(struct explanation *explanation, enum explain_kind kind, uint64_t time,
	       int64_t asked, int64_t disk)
{
	struct test_event event = { { .kind = kind, .time = time },
				    { [IO_TID] = TID, [IO_ASKED] = asked, [IO_PLACE] = disk } };

	explain_event(explanation, &event.head);
}

TEST(shares_equal_a_count_of_each_nanosecond)
{
	struct explanation explanation __explanation = { 0 };
	uint64_t outside = 0, waited = 0, time = 10;
	struct shares truth = { 0 };
	int64_t asked[4] = { 0 }, began = 0;
	bool in_call = false;

	io(&explanation, EXPLAIN_REQUEST_END, 1, 1, DISK);
	for (; time < 200000 || began; time++) {
		uint64_t choice = random_below(60);
		bool busy = false;

		if (choice < ARRAY_SIZE(asked) * 3 && asked[choice / 3]) {
			io(&explanation, EXPLAIN_REQUEST_END, time, asked[choice / 3], DISK);
			asked[choice / 3] = 0;
		} else if (choice < ARRAY_SIZE(asked) * 3 && !(choice % 3)) {
			asked[choice / 3] = (int64_t)time;
			io(&explanation, EXPLAIN_REQUEST_BEGIN, time, (int64_t)time, DISK);
		} else if (choice >= 55) {
			in_call = !in_call;
			own(&explanation, in_call ? EXPLAIN_CALL_BEGIN : EXPLAIN_CALL_END, time, 0,
			    0);
		} else if (choice >= 50 && !in_call) {
			own(&explanation, began ? EXPLAIN_WAIT_END : EXPLAIN_WAIT_BEGIN, time, 0,
			    (int64_t)time - began);
			began = began ? 0 : (int64_t)time;
		}
		for (size_t i = 0; i < ARRAY_SIZE(asked); i++)
			busy |= asked[i] != 0;
		waited += began != 0;
		outside += busy && !began;
		truth.block += busy && began;
		truth.call += !busy && began && in_call;
	}
	own(&explanation, EXPLAIN_CALL_END, time, 0, 0);
	explain_finish(&explanation);
	assert_int_equal(explanation.events->wait_ns, waited);
	assert_memory_equal(&explanation.events->shares, &truth, sizeof(truth));
	assert_int_equal(explanation.instances->io_ns - explanation.instances->in_waits_ns,
			 outside);
}

TEST(the_run_queue_comes_out_of_the_call_and_nothing_exceeds_the_wait)
{
	struct explanation explanation __explanation = { 0 };

	own(&explanation, EXPLAIN_WAIT_BEGIN, 100, 5000, 0);
	own(&explanation, EXPLAIN_CALL_BEGIN, 110, 5000, 0);
	io(&explanation, EXPLAIN_VOLUME_BEGIN, 115, 115, DISK + 1); /* it never ends */
	io(&explanation, EXPLAIN_REQUEST_BEGIN, 150, 120, DISK);
	io(&explanation, EXPLAIN_REQUEST_END, 220, 120, DISK);
	own(&explanation, EXPLAIN_CALL_END, 260, 5030, 0);
	own(&explanation, EXPLAIN_WAIT_END, 900, 5630, 160);
	assert_memory_equal(&explanation.events->shares, (&(struct shares){ 100, 20, 40 }),
			    sizeof(struct shares));
}

TEST(a_gap_leaves_no_request_under_way)
{
	struct explanation explanation __explanation = { 0 };

	io(&explanation, EXPLAIN_REQUEST_END, 2, 1, DISK);
	own(&explanation, EXPLAIN_WAIT_BEGIN, 10, 0, 0);
	io(&explanation, EXPLAIN_REQUEST_BEGIN, 20, 20, DISK);
	explain_gap(&explanation, 30, 50);
	own(&explanation, EXPLAIN_WAIT_END, 60, 0, 50);
	own(&explanation, EXPLAIN_WAIT_BEGIN, 70, 0, 0);
	own(&explanation, EXPLAIN_WAIT_END, 80, 0, 10);
	assert_int_equal(explanation.skipped_ns, 20);
	assert_int_equal(explanation.events->left_out, 1);
	assert_int_equal(explanation.events->invisible, 1);
	assert_int_equal(explanation.events->shares.block, 0);
}

TEST(threads_that_come_and_go_take_bounded_memory)
{
	struct explanation explanation __explanation = { 0 };

	for (uint32_t tid = 1; tid < 2 * EXPLAIN_MAX_THREADS; tid++) {
		struct test_event event = {
			.head = { .kind = EXPLAIN_CALL_END, .tid = tid, .time = tid }
		};

		explain_event(&explanation, &event.head);
		assert_in_range(explanation.thread_count, 1, EXPLAIN_MAX_THREADS);
	}
}

TEST(a_clock_step_applies_only_to_later_events)
{
	const uint64_t epoch = 1000000 * NS_PER_SECOND, hour = 3600 * NS_PER_SECOND;
	struct wall_clock clock = { 0 };

	wall_clock_add_sample(&clock, epoch + 100, 100, epoch + 100);
	wall_clock_add_sample(&clock, epoch + 150, 200, epoch + 900);
	wall_clock_add_sample(&clock, epoch + hour + 1000, 1000, epoch + hour + 1000);
	wall_clock_add_sample(&clock, epoch + 2000, 2000, epoch + 2000);
	assert_int_equal(wall_clock_convert(&clock, 199), epoch + 199);
	assert_int_equal(wall_clock_convert(&clock, 999), epoch + hour + 999);
	assert_int_equal(wall_clock_convert(&clock, 1999), epoch + 1999);
}

TEST(times_stay_in_order_while_the_clock_is_slewed)
{
	const uint64_t epoch = 1000000 * NS_PER_SECOND, period = 10000;
	struct wall_clock clock = { 0 };
	uint64_t previous = 0;

	for (uint64_t now = period; now < 100 * period; now += period) {
		uint64_t realtime = epoch + now - now / 1000;

		wall_clock_add_sample(&clock, realtime, now, realtime);
		for (uint64_t time = now - period; time < now; time++) {
			assert_true(wall_clock_convert(&clock, time) >= previous);
			previous = wall_clock_convert(&clock, time);
		}
		assert_int_equal(wall_clock_convert(&clock, now), realtime);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_read_as_printf_has_them),
		cmocka_unit_test(quoted_text_cannot_pose_as_another_field),
		cmocka_unit_test(rings_leave_room_on_any_machine),
		cmocka_unit_test(shares_equal_a_count_of_each_nanosecond),
		cmocka_unit_test(the_run_queue_comes_out_of_the_call_and_nothing_exceeds_the_wait),
		cmocka_unit_test(a_gap_leaves_no_request_under_way),
		cmocka_unit_test(threads_that_come_and_go_take_bounded_memory),
		cmocka_unit_test(a_clock_step_applies_only_to_later_events),
		cmocka_unit_test(times_stay_in_order_while_the_clock_is_slewed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
