// SPDX-License-Identifier: GPL-2.0
#include "history/typed_time.h"

#include <ctype.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define GROUPS 8
#define SEPARATORS " \t,"
#define OLDEST_SHORT_YEAR 70

#define N2 "([0-9]{2})"
#define N12 "([0-9]{1,2})"
#define YEAR "([0-9]{4})"
#define ORDINAL "(st|nd|rd|th)?"
#define MONTH                                                                                      \
	"(jan|january|feb|february|mar|march|apr|april|may|jun|june|jul|july|aug|august|sep|sept|" \
	"september|oct|october|nov|november|dec|december)"
#define WEEKDAY                                                                                \
	"(sun|sunday|mon|monday|tue|tues|tuesday|wed|wednesday|thu|thurs|thursday|fri|friday|" \
	"sat|saturday)"
#define FRACTION "[.,][0-9]+"
#define HALF_DAY "[ap]\\.?m\\b\\.?"

/* The texts of a pattern's groups; empty for one that took no part. */
struct match {
	char group[GROUPS][sizeof(((struct typed_time *)0)->zone)];
};

static int number(const struct match *match, int group)
{
	return (int)strtol(match->group[group], NULL, 10);
}

static int place_among(const char *names, const char *name)
{
	int place = 0;

	while (strncasecmp(names + 4 * place, name, 3) != 0)
		place++;
	return place;
}

static int month_named(const char *name)
{
	return 1 + place_among("jan feb mar apr may jun jul aug sep oct nov dec", name);
}

static int full_year(const char *digits)
{
	int year = (int)strtol(digits, NULL, 10);

	return strlen(digits) > 2 ? year : year + (year < OLDEST_SHORT_YEAR ? 2000 : 1900);
}

static int set_date(struct typed_time *typed, int year, int month, int day)
{
	typed->year = year;
	typed->month = month;
	typed->day = day;
	return 0;
}

static int take_year_first(struct typed_time *typed, const struct match *match)
{
	return set_date(typed, number(match, 1), number(match, 2), number(match, 3));
}

static int take_year_last(struct typed_time *typed, const struct match *match)
{
	int first = number(match, 1), second = number(match, 3), year = number(match, 4);

	if (match->group[2][0] == '.' || first > 12 || first == second)
		return set_date(typed, year, second, first);
	if (second > 12)
		return set_date(typed, year, first, second);
	return fail("the day or the month may come first; write %d-%02d-%02d or %d-%02d-%02d", year,
		    second, first, year, first, second);
}

static int refuse_short_date(struct typed_time *typed, const struct match *match)
{
	(void)typed;
	return fail("the order of day, month and year in '%s' is not clear; write it as YYYY-MM-DD",
		    match->group[0]);
}

static int take_oracle_date(struct typed_time *typed, const struct match *match)
{
	return set_date(typed, full_year(match->group[3]), month_named(match->group[2]),
			number(match, 1));
}

static int take_day_and_month(struct typed_time *typed, const struct match *match)
{
	return set_date(typed, typed->year, month_named(match->group[3]), number(match, 1));
}

static int take_month_and_day(struct typed_time *typed, const struct match *match)
{
	return set_date(typed, typed->year, month_named(match->group[1]), number(match, 2));
}

static int take_year(struct typed_time *typed, const struct match *match)
{
	typed->year = number(match, 0);
	return 0;
}

static int take_days_ago(struct typed_time *typed, const struct match *match)
{
	typed->days_ago =
		match->group[2][0] ? number(match, 2) : !strcasecmp(match->group[0], "yesterday");
	return 0;
}

static int take_weekday(struct typed_time *typed, const struct match *match)
{
	if (match->group[1][0])
		typed->days_ago = 1;
	typed->weekday = place_among("sun mon tue wed thu fri sat", match->group[2]);
	return 0;
}

static int set_clock(struct typed_time *typed, int hour, int minute, int second,
		     const char *fraction, const char *half_day)
{
	int weight = 1000;

	if (*half_day && (hour < 1 || hour > 12))
		return fail("with AM or PM the hour is from 1 to 12");
	if (*half_day)
		hour = hour % 12 + (tolower(*half_day) == 'p' ? 12 : 0);
	if (minute > 59 || second > 59 || hour > 24 || (hour == 24 && (minute || second)))
		return fail("no clock shows %02d:%02d:%02d", hour, minute, second);
	typed->second_of_day = (hour * 60 + minute) * 60 + second;
	for (const char *digit = fraction + !!*fraction; *digit; digit++)
		typed->ms += (*digit - '0') * (weight /= 10);
	return 0;
}

static int take_clock(struct typed_time *typed, const struct match *match)
{
	return set_clock(typed, number(match, 1), number(match, 2), number(match, 4),
			 match->group[5], match->group[7]);
}

static int take_hour(struct typed_time *typed, const struct match *match)
{
	return set_clock(typed, number(match, 1), 0, 0, "", match->group[2]);
}

static int take_named_hour(struct typed_time *typed, const struct match *match)
{
	return set_clock(typed, strcasecmp(match->group[0], "noon") ? 0 : 12, 0, 0, "", "");
}

static int take_offset(struct typed_time *typed, const struct match *match)
{
	int hours = number(match, 3), minutes = number(match, 5);

	if (match->group[0][0] == '-' && match->group[4][0] == ':' && !(typed->has & TYPED_DATE))
		return fail("it reads like two times; give --from and --to one each");
	if (hours > 14 || minutes > 59)
		return fail("no time zone has the offset %s", match->group[0]);
	typed->offset = (match->group[2][0] == '-' ? -60 : 60) * (hours * 60 + minutes);
	return 0;
}

static int take_zone(struct typed_time *typed, const struct match *match)
{
	strcpy(typed->zone, match->group[0]);
	return 0;
}

/* The first that fits is taken. */
static const struct part {
	const char *pattern;
	unsigned int gives;
	int (*take)(struct typed_time *typed, const struct match *match);
	unsigned int needs; /* what must have come before it */
} parts[] = {
	{ YEAR "[-/.]" N12 "[-/.]" N12, TYPED_YEAR | TYPED_DATE, take_year_first, 0 },
	{ YEAR N2 N2, TYPED_YEAR | TYPED_DATE, take_year_first, 0 },
	{ N12 "([-/.])" N12 "[-/.]" YEAR, TYPED_YEAR | TYPED_DATE, take_year_last, 0 },
	{ N12 "[-/]" MONTH "[-/]([0-9]{4}|[0-9]{2})", TYPED_YEAR | TYPED_DATE, take_oracle_date,
	  0 },
	{ N12 ORDINAL "[-. ]*" MONTH, TYPED_DATE, take_day_and_month, 0 },
	{ MONTH "[. ]+" N12 ORDINAL, TYPED_DATE, take_month_and_day, 0 },
	{ "(today|yesterday|([0-9]{1,4}) *days? +ago)", TYPED_DAYS_AGO, take_days_ago, 0 },
	{ "(last +)?" WEEKDAY, TYPED_WEEKDAY, take_weekday, 0 },
	{ "[t_:]?" N12 "[:.]" N2 "([:.]" N2 "(" FRACTION ")?)?( *(" HALF_DAY "))?", TYPED_CLOCK,
	  take_clock, 0 },
	{ "t" N2 N2 "(" N2 "(" FRACTION ")?)?", TYPED_CLOCK, take_clock, TYPED_DATE },
	{ N12 " *(" HALF_DAY ")", TYPED_CLOCK, take_hour, 0 },
	{ "noon|midnight", TYPED_CLOCK, take_named_hour, 0 },
	{ N12 "[-/]" N12 "([-/]" N2 ")?", 0, refuse_short_date, 0 },
	{ "at", 0, NULL, 0 },
	{ YEAR, TYPED_YEAR, take_year, TYPED_DATE },
	{ "(utc|gmt)?([-+])" N12 "(:?" N2 ")?", TYPED_ZONE, take_offset, TYPED_CLOCK },
	{ "z|utc|gmt", TYPED_ZONE, NULL, 0 },
	{ "[a-z_]+(/[-+a-z0-9_]+)+|[a-z]{2,5}", TYPED_ZONE, take_zone, TYPED_CLOCK },
};

static bool splits_a_word(const char *end)
{
	return (isdigit(end[-1]) && isdigit(*end)) || (isalpha(end[-1]) && isalpha(*end));
}

/* The length of the part at the start of the text, or 0. */
static size_t match_part(const struct part *part, const char *text, struct match *match)
{
	regmatch_t found[GROUPS];
	regex_t expression;
	bool fits;

	checked_allocation(
		regcomp(&expression, part->pattern, REG_EXTENDED | REG_ICASE) ? NULL : &expression);
	fits = !regexec(&expression, text, GROUPS, found, 0) && !found[0].rm_so;
	regfree(&expression);
	if (!fits || splits_a_word(text + found[0].rm_eo))
		return 0;
	for (int i = 0; i < GROUPS; i++)
		snprintf(match->group[i], sizeof(match->group[i]), "%.*s",
			 found[i].rm_eo - found[i].rm_so,
			 found[i].rm_so < 0 ? "" : text + found[i].rm_so);
	return found[0].rm_eo;
}

static int take_part(const char **text, struct typed_time *typed)
{
	array_for_each(part, parts, ARRAY_SIZE(parts)) {
		struct match match;
		size_t length = part->needs & ~typed->has ? 0 : match_part(part, *text, &match);

		if (!length)
			continue;
		if (typed->has & part->gives)
			return fail("'%s' repeats what came before it", match.group[0]);
		typed->has |= part->gives;
		*text += length;
		*text += strspn(*text, SEPARATORS);
		return part->take ? part->take(typed, &match) : 0;
	}
	return fail("%s%s%swrite a time as 03:10, 'yesterday 03:10', '2 hours ago', -2h or "
		    "'2027-01-02 03:10'",
		    typed->has ? "cannot read '" : "", typed->has ? *text : "",
		    typed->has ? "'; " : "");
}

int typed_time_parse(const char *text, struct typed_time *typed)
{
	*typed = (struct typed_time){ 0 };
	do {
		if (take_part(&text, typed))
			return -1;
	} while (*text);
	if (!(typed->has & ~TYPED_ZONE))
		return fail("it has neither a date nor a time of day");
	if (typed->has & TYPED_DAYS_AGO && typed->has & (TYPED_DATE | TYPED_WEEKDAY))
		return fail("it names the day twice");
	return 0;
}
