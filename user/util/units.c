// SPDX-License-Identifier: GPL-2.0
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define LONGEST_DURATION (3653 * NS_PER_DAY)
#define DIGITS "0123456789"
#define BLANKS " \t\r\n"

/* In rising order. A unit is shown by its first name. */
static const struct time_unit {
	uint64_t ns;
	const char *names[5];
} time_units[] = {
	{ 1, { "ns", "nsec", "nanosecond", "nanoseconds" } },
	{ NS_PER_US, { "us", "usec", "\xc2\xb5s", "microsecond", "microseconds" } },
	{ NS_PER_MS, { "ms", "msec", "millisecond", "milliseconds" } },
	{ NS_PER_SECOND, { "s", "sec", "secs", "second", "seconds" } },
	{ NS_PER_MINUTE, { "min", "m", "mins", "minute", "minutes" } },
	{ NS_PER_HOUR, { "h", "hr", "hrs", "hour", "hours" } },
	{ NS_PER_DAY, { "days", "d", "day" } },
	{ 7 * NS_PER_DAY, { "weeks", "w", "week" } },
};

static struct shown show_digits(__int128 value, bool grouped)
{
	unsigned __int128 rest = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
	struct shown shown;
	char *end = shown.text + sizeof(shown.text), *at = end;
	unsigned int digits = 0;

	*--at = '\0';
	do {
		/* Dividing 128 bits is a slow library call, and rarely needed. */
		unsigned __int128 tens = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;

		if (grouped && digits && digits % 3 == 0)
			*--at = ',';
		*--at = (char)('0' + (rest - 10 * tens));
		digits++;
		rest = tens;
	} while (rest);
	if (value < 0)
		*--at = '-';
	memmove(shown.text, at, end - at);
	return shown;
}

struct shown show_integer(__int128 value)
{
	return show_digits(value, false);
}

struct shown show_count(__int128 value)
{
	return show_digits(value, true);
}

struct shown show_duration(__int128 ns)
{
	const struct time_unit *unit = time_units;
	double size = fabs((double)ns);
	struct shown shown;
	int decimals = 0;

	while (size / (double)unit->ns >= 999.5 && unit->ns < NS_PER_DAY)
		unit++;
	size /= (double)unit->ns;
	if (unit->ns > 1)
		decimals = (size < 9.995) + (size < 99.95);
	snprintf(shown.text, sizeof(shown.text), "%.*f %s", decimals, ns < 0 ? -size : size,
		 unit->names[0]);
	return shown;
}

struct shown show_bytes(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double size = (double)bytes;
	struct shown shown;
	size_t unit = 0;

	for (; size >= 1024; unit++)
		size /= 1024;
	snprintf(shown.text, sizeof(shown.text), "%.*f %s", unit > 0, size, names[unit]);
	return shown;
}

struct shown show_time(uint64_t ns_since_1970)
{
	time_t seconds = (time_t)(ns_since_1970 / NS_PER_SECOND);
	struct shown shown;
	struct tm utc;
	size_t length = strftime(shown.text, sizeof(shown.text), "%FT%T", gmtime_r(&seconds, &utc));

	snprintf(shown.text + length, sizeof(shown.text) - length, ".%03lluZ",
		 ns_since_1970 % NS_PER_SECOND / NS_PER_MS);
	return shown;
}

struct shown show_local(const char *format, time_t instant)
{
	struct shown shown = { "" };
	struct tm local;

	strftime(shown.text, sizeof(shown.text), format, localtime_r(&instant, &local));
	return shown;
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* Not strtod(), which also takes signs, exponents, hex and "inf". */
static bool take_decimal(const char **text, long double *number)
{
	size_t whole = strspn(*text, DIGITS), fraction = 0;
	long double weight = 1;

	*number = 0;
	for (size_t i = 0; i < whole; i++)
		*number = *number * 10 + (*(*text)++ - '0');
	if (**text == '.')
		fraction = strspn(++*text, DIGITS);
	for (size_t i = 0; i < fraction; i++) {
		weight /= 10;
		*number += weight * (*(*text)++ - '0');
	}
	*text = skip_blanks(*text);
	return whole || fraction;
}

static uint64_t take_unit(const char **text)
{
	size_t length = strcspn(*text, DIGITS BLANKS ".");

	array_for_each(unit, time_units, ARRAY_SIZE(time_units))
		array_for_each(name, unit->names, ARRAY_SIZE(unit->names))
			if (*name && strlen(*name) == length &&
			    !strncasecmp(*name, *text, length)) {
				*text = skip_blanks(*text + length);
				return unit->ns;
			}
	return 0;
}

int parse_duration(const char *text, uint64_t *ns)
{
	const char *rest = skip_blanks(text);
	uint64_t last_unit = UINT64_MAX;
	long double total = 0;

	do {
		long double number;
		uint64_t unit = 0;

		if (take_decimal(&rest, &number))
			unit = !*rest && last_unit == UINT64_MAX ? NS_PER_SECOND : take_unit(&rest);
		if (!unit || unit >= last_unit)
			return fail("'%s' is not a length of time, such as 10, 0.5, 250ms or 1h30m",
				    text);
		total += number * unit;
		last_unit = unit;
	} while (*rest);
	if (total > LONGEST_DURATION)
		return fail("'%s' is longer than 10 years", text);
	*ns = llroundl(total);
	return *ns ? 0 : fail("'%s' is no time at all", text);
}

int parse_bytes(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kmgt";
	const char *rest = skip_blanks(text), *prefix;
	long double number;
	bool has_number = take_decimal(&rest, &number);

	prefix = *rest ? strchr(prefixes, tolower((unsigned char)*rest)) : NULL;
	if (prefix) {
		number = ldexpl(number, 10 * (int)(prefix - prefixes + 1));
		rest += 1 + (tolower((unsigned char)rest[1]) == 'i');
	}
	rest += tolower((unsigned char)*rest) == 'b';
	if (!has_number || *skip_blanks(rest))
		return fail("'%s' is not a size, such as 500M or 2G", text);
	if (number >= ldexpl(1, 62))
		return fail("'%s' is too large", text);
	*bytes = llroundl(number);
	return 0;
}

int parse_count(const char *text, uint64_t *count)
{
	const char *digits = skip_blanks(text);

	errno = 0;
	*count = strtoull(digits, NULL, 10);
	if (*skip_blanks(digits + strspn(digits, DIGITS)) || !*count)
		return fail("'%s' is not a whole number above 0", text);
	return errno ? fail("'%s' is too large", text) : 0;
}
