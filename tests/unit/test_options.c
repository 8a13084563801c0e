// SPDX-License-Identifier: GPL-2.0
/* Numbers and times as they are typed and shown. */
#include "commands/options.h"

#include "report/writer.h"
#include "report_harness.h"
#include "util/units.h"

TEST(durations_as_people_type_them)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = {
		{ "10", 10 * NS_PER_SECOND },	    { "0.1", 100 * NS_PER_MS },
		{ ".5", 500 * NS_PER_MS },	    { "2.", 2 * NS_PER_SECOND },
		{ "250ms", 250 * NS_PER_MS },	    { " 2 Min\r\n", 120 * NS_PER_SECOND },
		{ "1h30m", 5400 * NS_PER_SECOND },  { "1 hour 1 second", 3601 * NS_PER_SECOND },
		{ "1.5d", 129600 * NS_PER_SECOND }, { "7\xc2\xb5s", 7000 },
		{ "010", 10 * NS_PER_SECOND },	    { "1ns", 1 },
	};

	array_for_each(each, cases, ARRAY_SIZE(cases)) {
		uint64_t ns;

		assert_int_equal(parse_duration(each->text, &ns), 0);
		assert_int_equal(ns, each->ns);
	}
}

TEST(nonsense_is_refused_by_name)
{
	static const char *const nonsense[] = {
		"",
		" ",
		"0",
		"0.0s",
		"-1",
		"+1",
		"1e3",
		"0x10",
		"inf",
		"nan",
		".",
		"1,5",
		"5x",
		"s",
		"1.2.3",
		"1h30",
		"1s1h",
		"1 2",
		"1m1m",
		"0.1ns",
		"1:30",
		"4000d",
		"99999999999999999999999",
	};
	uint64_t value;

	array_for_each(text, nonsense, ARRAY_SIZE(nonsense)) {
		assert_int_equal(parse_duration(*text, &value), -1);
		assert_contains(error_text(), *text);
		assert_int_equal(parse_count(*text, &value), -1);
		assert_contains(error_text(), *text);
	}
	assert_int_equal(parse_count("1.5", &value), -1);
	assert_int_equal(parse_count(" 18446744073709551615 ", &value), 0);
	assert_int_equal(value, UINT64_MAX);
}

static void assert_shown(struct shown shown, const char *expected)
{
	assert_string_equal(shown.text, expected);
}

TEST(quantities_for_people)
{
	assert_shown(show_count(0), "0");
	assert_shown(show_count(-100000), "-100,000");
	assert_shown(show_integer((__int128)1 << 100), "1267650600228229401496703205376");
	assert_shown(show_count((__int128)((unsigned __int128)1 << 127)),
		     "-170,141,183,460,469,231,731,687,303,715,884,105,728");
	assert_shown(show_duration(999), "999 ns");
	assert_shown(show_duration(999999), "1.00 ms");
	assert_shown(show_duration(-12345678), "-12.3 ms");
	assert_shown(show_duration((__int128)7200 * NS_PER_SECOND), "120 min");
	assert_shown(show_bytes(1023), "1023 B");
	assert_shown(show_bytes(UINT64_MAX), "16.0 EiB");
	assert_shown(show_time(951782400 * NS_PER_SECOND + 7 * NS_PER_MS),
		     "2000-02-29T00:00:00.007Z");
}

TEST(a_shown_duration_reads_back_within_its_digits)
{
	for (int round = 0; round < 20000; round++) {
		uint64_t ns = 1 + (random_word() >> (7 + random_below(57))), again;

		assert_int_equal(parse_duration(show_duration(ns).text, &again), 0);
		assert_true(fabs((double)again - (double)ns) <= 0.0051 * (double)ns);
	}
}

#define PARSE(argp, input, ...)                                             \
	argp_parse(argp, ARRAY_SIZE(((char *[]){ "oractl", __VA_ARGS__ })), \
		   (char *[]){ "oractl", __VA_ARGS__, NULL }, ARGP_SILENT, NULL, input)

TEST(shared_options_reach_their_inputs)
{
	struct report_options options = { 0 };
	struct timing timing = { 0 }, other = { 0 };

	assert_int_equal(PARSE(&report_argp, &options, "--format", "JSON", "--top=all", "--idle"),
			 0);
	assert_int_equal(options.format, FORMAT_JSON);
	assert_true(options.top == REPORT_ALL_ROWS && options.idle && !options.fine);
	assert_int_equal(PARSE(&report_argp, &options, "--format", "xml"), EINVAL);
	assert_int_equal(PARSE(&interval_argp, &timing, "0.5", "3"), 0);
	assert_int_equal(PARSE(&duration_argp, &timing, "--duration", "1m"), 0);
	assert_int_equal(timing.interval_ns, 500 * NS_PER_MS);
	assert_int_equal(timing.count, 3);
	assert_int_equal(timing.duration_ns, 60 * NS_PER_SECOND);
	assert_int_equal(PARSE(&interval_argp, &other, "1", "2", "3"), EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_as_people_type_them),
		cmocka_unit_test(nonsense_is_refused_by_name),
		cmocka_unit_test(quantities_for_people),
		cmocka_unit_test(a_shown_duration_reads_back_within_its_digits),
		cmocka_unit_test(shared_options_reach_their_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
