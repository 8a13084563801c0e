// SPDX-License-Identifier: GPL-2.0
/* Times as people type them. The truth is what the C library prints for an instant. */
#include "history/period.h"

#include <ctype.h>
#include <stdio.h>

#include "history/calendar.h"
#include "history/slices.h"
#include "report_harness.h"

#define SECOND ((int64_t)1000)
#define NOW (1798876800 * SECOND) /* Saturday 2027-01-02 09:00:00 in Berlin */

static void use_zone(const char *zone)
{
	setenv("TZ", zone, 1);
	tzset();
}

static void assert_period(const char *from, const char *to, int64_t length, const char *expected)
{
	char *text __free = NULL;
	struct period period;

	if (period_parse(from, to, length * SECOND, NOW, &period))
		fail_msg("%s", error_text());
	text = period_text(period);
	if (strcmp(text, expected) != 0)
		fail_msg("'%s' to '%s' gave %s", from ?: "", to ?: "", text);
}

static void assert_refused(const char *from, const char *to, const char *cause)
{
	struct period period;

	if (!period_parse(from, to, 0, NOW, &period))
		fail_msg("'%s' to '%s' was taken", from ?: "", to ?: "");
	assert_contains(error_text(), cause);
}

TEST(many_ways_to_say_ten_past_three)
{
	/* clang-format off */
	static const char *const texts[] = {
		"03:10", "3:10", "3.10", "03:10:00", "3:10am", "3:10 A.M.", " 03:10\r\n", "'03:10'",
		"today 03:10", "03:10 TODAY", "today at 3:10", "sat 03:10", "0 days ago 03:10",
		"2027-01-02 03:10", "2027/1/2 3:10", "2027-01-02T03:10:00", "2027-01-02_03:10",
		"2027-01-02T02:10:00Z", "2027-01-02t03:10:00.000+01:00", "20270102T021000Z",
		"2027-01-01 21:10 -0500", "2027-01-01T21:10-05:00", "02:10 UTC", "03:10 cet",
		"07:40 UTC+5:30", "02-JAN-27 03.10.00 AM", "02-jan-2027 03:10:00",
		"02-JAN-27 03.10.00.000000000 AM +01:00", "01-JAN-27 09.10.00 PM AMERICA/NEW_YORK",
		"21:10 America/New_York", "Sat Jan 02 03:10:00 2027", "Sat Jan  2 03:10:00 CET 2027",
		"Jan  2 03:10:00", "January 2nd, 2027, 3:10\u202fAM", "2 Jan 2027 03:10",
		"Sat, 02 Jan 2027 03:10:00 +0100", "02/Jan/2027:03:10:00 +0100", "2.1.2027 03:10",
		"@1798855800", "@1798855800000", "@1798855800.0", "350 minutes ago", "5h50m AGO",
		"-5h 50m", "now-350m", "now - 350 min",
	};
	/* clang-format on */

	use_zone("Europe/Berlin");
	array_for_each(text, texts, ARRAY_SIZE(texts))
		assert_period(*text, NULL, 0, "2027-01-02 03:10:00 to 09:00:00 CET");
	assert_string_equal(getenv("TZ"), "Europe/Berlin");
}

TEST(each_end_completes_the_other)
{
	use_zone("Europe/Berlin");
	assert_period(NULL, NULL, 0, "2027-01-02 08:00:00 to 09:00:00 CET");
	assert_period(NULL, NULL, 60, "2027-01-02 08:59:00 to 09:00:00 CET");
	assert_period(NULL, "noon", 0, "2027-01-01 11:00:00 to 12:00:00 CET");
	assert_period("an hour ago", "NOW", 0, "2027-01-02 08:00:00 to 09:00:00 CET");
	assert_period("03:10", NULL, 600, "2027-01-02 03:10:00 to 03:20:00 CET");
	assert_period("03:10", "+10m", 0, "2027-01-02 03:10:00 to 03:20:00 CET");
	assert_period("08:50", "09:30", 0, "2027-01-02 08:50:00 to 09:30:00 CET");
	assert_period("10am", "12 pm", 0, "2027-01-01 10:00:00 to 12:00:00 CET");
	assert_period("yesterday 03:10", "03:40", 0, "2027-01-01 03:10:00 to 03:40:00 CET");
	assert_period("03:10", "yesterday 03:40", 0, "2027-01-01 03:10:00 to 03:40:00 CET");
	assert_period("22:00", "06:00", 0, "2027-01-01 22:00:00 to 2027-01-02 06:00:00 CET");
	assert_period("08:00", "12am", 0, "2027-01-01 08:00:00 to 2027-01-02 00:00:00 CET");
	assert_period("23:00", "24:00", 0, "2027-01-01 23:00:00 to 2027-01-02 00:00:00 CET");
	assert_period("yesterday", "today", 0, "2027-01-01 00:00:00 to 2027-01-02 00:00:00 CET");
	assert_period("last saturday", "Monday", 0,
		      "2026-12-26 00:00:00 to 2026-12-28 00:00:00 CET");
	assert_period("1 week ago", "Dec 26 10:00", 0, "2026-12-26 09:00:00 to 10:00:00 CET");
	assert_period("12/31/2026", "31/12/2026 1am", 0, "2026-12-31 00:00:00 to 01:00:00 CET");
}

TEST(what_is_unclear_or_impossible_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "", "write a time as 03:10" },
		{ "teatime", "write a time as 03:10" },
		{ "2h", "'2 hours ago'" },
		{ "0310", "write a time as" },
		{ "03:10 tomorrow", "cannot read 'tomorrow'" },
		{ "03:10-03:40", "two times" },
		{ "-2", "needs a unit" },
		{ "2 moons ago", "not a length of time" },
		{ "+2h", "is for --to" },
		{ "25:00", "no clock shows 25:00:00" },
		{ "03:60", "no clock shows" },
		{ "13:00 PM", "from 1 to 12" },
		{ "2026-02-29", "2026 has no day 29 in month 2" },
		{ "2026-13-01", "in month 13" },
		{ "01/02/2026", "write 2026-02-01 or 2026-01-02" },
		{ "01/02/26 03:10", "YYYY-MM-DD" },
		{ "1969-12-31", "outside the years" },
		{ "@99999999999", "outside the years" },
		{ "@1e9", "seconds since 1970" },
		{ "Fri Jan 2 2027", "day of the week" },
		{ "yesterday 2027-01-01", "the day twice" },
		{ "03:10 04:10", "'04:10' repeats" },
		{ "UTC", "neither a date nor a time" },
		{ "03:10 +15:00", "no time zone has the offset" },
		{ "03:10 IST", "was CET then" },
		{ "03:10 Mars/Olympus", "no time zone 'Mars/Olympus'" },
		{ "2030-01-01", "not in the past" },
		{ "2026-03-29 02:30", "on 2026-03-29 the clocks were put forward" },
		{ "2026-10-25 02:30",
		  "'2026-10-25 02:30:00 +0200' or '2026-10-25 02:30:00 +0100'" },
	};

	use_zone("Europe/Berlin");
	array_for_each(each, cases, ARRAY_SIZE(cases))
		assert_refused((*each)[0], NULL, (*each)[1]);
	assert_refused("03:10", "03:10", "is not before --to");
	assert_refused("-1h", "-2h", "is not before --to");
	assert_refused("03:10", "3:61", "--to '3:61'");
}

TEST(days_on_which_the_clocks_change)
{
	use_zone("Europe/Berlin");
	assert_period("2026-10-25 02:30 CEST", "2026-10-25 02:30 CET", 0,
		      "2026-10-25 02:30:00 CEST to 02:30:00 CET");
	assert_period("2026-03-29 01:30", "+1h", 0, "2026-03-29 01:30:00 CET to 03:30:00 CEST");
	use_zone("America/Santiago");
	assert_period("2026-09-06", "2am", 0, "2026-09-06 01:00:00 to 02:00:00 -03");
}

static const char *const zones[] = {
	"UTC", "Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Kiritimati",
};

/* Half of them are within two hours of a change of the clocks, if the zone has any. */
static time_t random_instant(void)
{
	time_t instant = 1000000000 + (time_t)random_below(750000000);
	long offset = local_offset(instant);

	if (random_below(2))
		return instant;
	for (int hour = 0; hour < 24 * 250 && local_offset(instant) == offset; hour++)
		instant += 3600;
	return instant - 7200 + (time_t)random_below(10800);
}

static bool comes_twice(time_t instant)
{
	for (int shift = -3600; shift <= 3600; shift += 1800)
		if (shift && !strcmp(show_local("%F %T", instant).text,
				     show_local("%F %T", instant + shift).text))
			return true;
	return false;
}

TEST(a_printed_instant_reads_back_or_is_called_ambiguous)
{
	static const char *const formats[] = {
		"%F %T",
		"%d-%b-%y %I.%M.%S %p",
		"%c",
		"%T %B %-d, %Y",
		"%d.%m.%Y %T",
		"%FT%T%z",
		"%Y%m%dT%H%M%S%z",
		"%a, %d %b %Y %T %z",
		"%F %T %Z",
		"@%s",
	};
	int ambiguous = 0;

	for (int round = 0; round < 1000; round++) {
		const char *format = formats[random_below(ARRAY_SIZE(formats))];
		struct period period;
		struct shown typed;
		time_t instant;

		use_zone(zones[round / 200]);
		instant = random_instant();
		typed = show_local(format, instant);
		for (char *at = typed.text; *at; at++)
			*at = (char)(random_below(2) ? toupper(*at) : tolower(*at));
		if (!strpbrk(format, "zZs") && comes_twice(instant)) {
			assert_refused(typed.text, NULL, "it came twice");
			ambiguous++;
		} else if (period_parse(typed.text, NULL, 0, NOW, &period) ||
			   period.from_ms != instant * SECOND) {
			fail_msg("'%s' in %s: %s", typed.text, getenv("TZ"), error_text());
		}
	}
	assert_true(ambiguous > 10);
}

TEST(a_time_of_day_is_the_last_one)
{
	for (int round = 0; round < 300; round++) {
		struct period period;
		time_t instant;
		int64_t now;

		use_zone(zones[round / 60]);
		instant = random_instant();
		now = (instant + 1 + (time_t)random_below(22 * 3600)) * SECOND;
		if (comes_twice(instant))
			continue;
		assert_int_equal(
			period_parse(show_local("%T", instant).text, NULL, 0, now, &period), 0);
		assert_int_equal(period.from_ms, instant * SECOND);
	}
}

TEST(any_jumble_gives_a_period_or_a_cause)
{
	static const char *const pieces[] = {
		"0",   "03", "31", "9999", "2027", "99999999999999999999",
		":",   ".",  "-",  "+",	   "/",	   " ",
		" ",   "T",  "Z",  "@",	   "jan",  "ago",
		"now", "pm", "h",  "last", "fri",  "\xff",
		"'",
	};

	use_zone("Europe/Berlin");
	for (int round = 0; round < 1000; round++) {
		char text[256] = "", *end = text;
		struct period period;

		for (uint64_t count = 1 + random_below(8); count; count--)
			end = stpcpy(end, pieces[random_below(ARRAY_SIZE(pieces))]);
		if (period_parse(text, NULL, 0, NOW, &period))
			assert_contains(error_text(), "--from");
		else
			assert_true(period.from_ms >= 0 && period.from_ms < period.to_ms);
	}
}

static void assert_slice_ends(const char *zone, const char *from, const char *to, int step_minutes,
			      const char *expected)
{
	struct slices slices __slices = { 0 };
	char *text __free = xstrdup("");
	struct period period;

	use_zone(zone);
	assert_int_equal(period_parse(from, to, 0, NOW, &period), 0);
	slices = slices_of(period, 60 * SECOND * step_minutes);
	for (size_t i = 0; i < slices.count; i++) {
		struct period slice = slice_at(&slices, i);
		char *previous __free = text;

		text = xasprintf("%s%s", previous,
				 show_local("%d %R%z,", slice.to_ms / SECOND).text);
		assert_int_equal(slice_of(&slices, slice.from_ms + 1), i);
		assert_int_equal(slice_of(&slices, slice.to_ms), i);
	}
	assert_string_equal(text, expected);
}

TEST(intervals_follow_daylight_saving)
{
	assert_slice_ends("Europe/Berlin", "2026-03-28 12:00", "2026-03-31", 1440,
			  "29 00:00+0100,30 00:00+0200,31 00:00+0200,");
	assert_slice_ends("Europe/Berlin", "2026-10-24", "2026-10-27", 1440,
			  "25 00:00+0200,26 00:00+0100,27 00:00+0100,");
	assert_slice_ends("Europe/Berlin", "2026-03-29", "2026-03-29 06:00", 120,
			  "29 03:00+0200,29 04:00+0200,29 06:00+0200,");
	assert_slice_ends("Europe/Berlin", "2026-10-25", "2026-10-25 06:00", 120,
			  "25 02:00+0200,25 04:00+0100,25 06:00+0100,");
	assert_slice_ends("Europe/Berlin", "2026-10-25 01:00", "2026-10-25 04:00", 60,
			  "25 02:00+0200,25 02:00+0100,25 03:00+0100,25 04:00+0100,");
	/* Here the change is at midnight, and then by half an hour. */
	assert_slice_ends("America/Santiago", "2025-09-06", "2025-09-08", 1440,
			  "07 01:00-0300,08 00:00-0300,");
	assert_slice_ends("Australia/Lord_Howe", "2026-04-05", "2026-04-05 03:00", 60,
			  "05 01:00+1100,05 02:00+1030,05 03:00+1030,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_ways_to_say_ten_past_three),
		cmocka_unit_test(each_end_completes_the_other),
		cmocka_unit_test(what_is_unclear_or_impossible_is_refused_with_its_cause),
		cmocka_unit_test(days_on_which_the_clocks_change),
		cmocka_unit_test(a_printed_instant_reads_back_or_is_called_ambiguous),
		cmocka_unit_test(intervals_follow_daylight_saving),
		cmocka_unit_test(a_time_of_day_is_the_last_one),
		cmocka_unit_test(any_jumble_gives_a_period_or_a_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
