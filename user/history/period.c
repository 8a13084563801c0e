// SPDX-License-Identifier: GPL-2.0
#include "history/period.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/calendar.h"
#include "history/typed_time.h"
#include "util/alloc.h"

#define SECOND ((int64_t)1000)
#define DEFAULT_LENGTH (3600 * SECOND)
#define LONGEST_TEXT 200
#define FIRST_YEAR 1970
#define LAST_YEAR 2199
#define END_OF_LAST_YEAR 7258118400
#define DIGITS "0123456789"
#define WRAPPING " \t\r\n'\""

/* One end of the period. */
struct end {
	const char *option, *text;
	enum {
		END_MISSING,
		END_KNOWN,
		END_AFTER_START, /* by .ms */
		END_TYPED,
	} kind;
	int64_t ms;
	struct typed_time typed;
};

/* Where to look for a time of day that came without its day. */
struct anchor {
	int64_t ms;
	bool is_after; /* the first one after it, and else the last one up to it */
};

static int fail_for_range(void)
{
	return fail("it is outside the years %d to %d", FIRST_YEAR, LAST_YEAR);
}

/* Grafana and Java count milliseconds, and no recording is from the year 5138. */
static int parse_epoch(const char *digits, int64_t *ms)
{
	size_t whole = strspn(digits, DIGITS);
	const char *rest = digits + whole;
	long double seconds = strtold(digits, NULL);

	if (!whole || (*rest && (*rest != '.' || rest[1 + strspn(rest + 1, DIGITS)])))
		return fail("after @ come the seconds since 1970");
	if (seconds >= 1e11)
		seconds /= 1000;
	if (seconds >= END_OF_LAST_YEAR)
		return fail_for_range();
	*ms = llroundl(seconds * SECOND);
	return 0;
}

static int parse_length(const char *text, int64_t *ms)
{
	size_t article = !strncasecmp(text, "an ", 3) ? 2 : !strncasecmp(text, "a ", 2);
	char *counted __free = xasprintf("%s%s", article ? "1" : "", text + article);
	uint64_t ns;

	if (!text[strspn(text, DIGITS ". ")])
		return fail("the number needs a unit, such as s, min, h or d");
	if (parse_duration(counted, &ns))
		return -1;
	*ms = (int64_t)(ns / NS_PER_MS);
	return 0;
}

static int parse_end(char *text, int64_t now, struct end *end)
{
	size_t length = strlen(text);
	bool is_ago = length > 3 && !strcasecmp(text + length - 3, "ago");

	end->kind = END_KNOWN;
	end->ms = now;
	if (*text == '@')
		return parse_epoch(text + 1, &end->ms);
	if (*text == '+') {
		end->kind = END_AFTER_START;
		return parse_length(text + 1, &end->ms);
	}
	if (!strcasecmp(text, "now"))
		return 0;
	if (!strncasecmp(text, "now", 3) && text[3 + strspn(text + 3, " ")] == '-')
		text = strchr(text, '-');
	else if (is_ago && !strchr(text, ':'))
		text[length - 3] = '\0';
	else
		is_ago = false;
	if (is_ago || *text == '-') {
		if (parse_length(text + (*text == '-'), &end->ms))
			return -1;
		end->ms = now - end->ms;
		return 0;
	}
	end->kind = END_TYPED;
	return typed_time_parse(text, &end->typed);
}

static int blame(const struct end *end)
{
	return fail("%s '%.*s': %s", end->option, LONGEST_TEXT, end->text, error_text());
}

/* Without the quotes and line ends of a paste, and with plain spaces for those that don't break. */
static char *cleaned(const char *text)
{
	static const char *const spaces[] = { "\xc2\xa0", "\xe2\x80\xaf" };
	char *copy = xstrdup(text), *at;
	size_t length;

	array_for_each(space, spaces, ARRAY_SIZE(spaces))
		while ((at = strstr(copy, *space)))
			memset(at, ' ', strlen(*space));
	at = copy + strspn(copy, WRAPPING);
	for (length = strlen(at); length && strchr(WRAPPING, at[length - 1]);)
		at[--length] = '\0';
	return memmove(copy, at, length + 1);
}

static int read_end(struct end *end, int64_t now)
{
	char *text __free = NULL;

	if (!end->text)
		return 0;
	if (strlen(end->text) > LONGEST_TEXT)
		return fail("%s: a time has at most %d characters", end->option, LONGEST_TEXT);
	text = cleaned(end->text);
	return parse_end(text, now, end) ? blame(end) : 0;
}

static bool has_offset(const struct typed_time *typed)
{
	return typed->has & TYPED_ZONE && !typed->zone[0];
}

static time_t wall_at(const struct typed_time *typed, int64_t ms)
{
	return ms / SECOND + (has_offset(typed) ? typed->offset : local_offset(ms / SECOND));
}

static int weekday_of(time_t wall)
{
	struct tm day;

	return gmtime_r(&wall, &day)->tm_wday;
}

/* A date without a year is the last one that has begun. */
static int find_date(const struct typed_time *typed, time_t today, time_t *midnight)
{
	struct tm date = { .tm_mon = typed->month - 1, .tm_mday = typed->day }, now;
	int year = typed->year;

	gmtime_r(&today, &now);
	if (!(typed->has & TYPED_YEAR))
		year = 1900 + now.tm_year -
		       (date.tm_mon * 32 + date.tm_mday > now.tm_mon * 32 + now.tm_mday);
	if (year < FIRST_YEAR || year > LAST_YEAR)
		return fail_for_range();
	date.tm_year = year - 1900;
	*midnight = timegm(&date);
	if (date.tm_mon != typed->month - 1 || date.tm_mday != typed->day)
		return fail("%d has no day %d in month %d", year, typed->day, typed->month);
	if (typed->has & TYPED_WEEKDAY && typed->weekday != date.tm_wday)
		return fail("that date is not on that day of the week");
	return 0;
}

static int find_wall(const struct typed_time *typed, int64_t now, struct anchor anchor,
		     time_t *wall)
{
	time_t today = wall_at(typed, now) / SECONDS_PER_DAY * SECONDS_PER_DAY;

	*wall = today - (time_t)typed->days_ago * SECONDS_PER_DAY;
	if (typed->has & TYPED_DATE) {
		if (find_date(typed, today, wall))
			return -1;
	} else if (typed->has & TYPED_WEEKDAY) {
		while (weekday_of(*wall) != typed->weekday)
			*wall -= SECONDS_PER_DAY;
	} else if (!(typed->has & TYPED_DAYS_AGO)) {
		time_t near = wall_at(typed, anchor.ms);

		*wall = (near - typed->second_of_day) / SECONDS_PER_DAY * SECONDS_PER_DAY;
		*wall += anchor.is_after ? SECONDS_PER_DAY : 0;
	}
	*wall += typed->second_of_day;
	return 0;
}

static int choose_by_abbreviation(const char *zone, const time_t *instants, int count,
				  time_t *instant)
{
	array_for_each(each, instants, count)
		if (!strcasecmp(show_local("%Z", *each).text, zone)) {
			*instant = *each;
			return 0;
		}
	return fail("the local time zone was %s then, and '%s' can mean several; give an offset "
		    "such as +01:00, or a region such as Europe/Berlin",
		    show_local("%Z", instants[0]).text, zone);
}

static int find_instant(const struct typed_time *typed, time_t wall, time_t *instant)
{
	time_t instants[2];
	int count = local_instants(wall, instants);

	*instant = has_offset(typed) ? wall - typed->offset : instants[0];
	/* Some days have no midnight, or two. They begin all the same. */
	if (has_offset(typed) || !(typed->has & TYPED_CLOCK))
		return 0;
	if (!count)
		return fail("on %s the clocks were put forward past that time",
			    show_local("%F", *instant).text);
	if (typed->zone[0] && !strchr(typed->zone, '/'))
		return choose_by_abbreviation(typed->zone, instants, count, instant);
	if (count > 1)
		return fail("the clocks were put back, so it came twice; write '%s' or '%s'",
			    show_local("%F %T %z", instants[0]).text,
			    show_local("%F %T %z", instants[1]).text);
	return 0;
}

static int settle(struct end *end, int64_t now, struct anchor anchor)
{
	const struct typed_time *typed = &end->typed;
	bool has_region = strchr(typed->zone, '/');
	char *zone_before = NULL;
	time_t wall, instant = 0;
	int result;

	if (end->kind != END_TYPED)
		return 0;
	if (has_region && zone_enter(typed->zone, &zone_before))
		return blame(end);
	result = find_wall(typed, now, anchor, &wall) ?: find_instant(typed, wall, &instant);
	if (has_region)
		zone_leave(zone_before);
	end->kind = END_KNOWN;
	end->ms = instant * SECOND + typed->ms;
	return result ? blame(end) : 0;
}

static bool lacks_day(const struct end *end)
{
	return end->kind == END_TYPED && !(end->typed.has & ~(TYPED_CLOCK | TYPED_ZONE));
}

/* A time without a day takes it from the other end. "22:00 to 06:00" is the last whole night. */
static int settle_both(struct end *from, struct end *to, int64_t now)
{
	bool is_overnight = lacks_day(to) && to->typed.offset == from->typed.offset &&
			    to->typed.second_of_day < from->typed.second_of_day;
	bool has_end = to->kind == END_KNOWN || (to->kind == END_TYPED && !lacks_day(to));
	struct anchor latest = { now, false };

	if (from->kind == END_MISSING)
		return settle(to, now, latest);
	if (lacks_day(from) && (has_end || is_overnight))
		return settle(to, now, latest) ?:
						 settle(from, now, (struct anchor){ to->ms, false });
	return settle(from, now, latest) ?:
		       settle(to, now, (struct anchor){ from->ms - SECOND, true });
}

int period_parse(const char *from_text, const char *to_text, uint64_t length_ms, int64_t now,
		 struct period *period)
{
	struct end from = { .option = "--from", .text = from_text };
	struct end to = { .option = "--to", .text = to_text };

	tzset();
	if (from_text && to_text && length_ms)
		return fail("give at most two of --from, --to and --duration");
	if (read_end(&from, now) || read_end(&to, now))
		return -1;
	if (from.kind == END_AFTER_START || (to.kind == END_AFTER_START && !from_text))
		return fail("a time with + is for --to, and counts from --from");
	if (settle_both(&from, &to, now))
		return -1;
	if (to.kind == END_MISSING)
		to.ms = from_text && length_ms ? from.ms + (int64_t)length_ms : now;
	else if (to.kind == END_AFTER_START)
		to.ms += from.ms;
	if (from.kind == END_MISSING)
		from.ms = to.ms - ((int64_t)length_ms ?: DEFAULT_LENGTH);
	*period = (struct period){ from.ms > 0 ? from.ms : 0, to.ms };
	if (period->from_ms < period->to_ms)
		return 0;
	if (!to_text)
		return fail("--from is %s, which is not in the past",
			    show_local("%F %T %Z", from.ms / SECOND).text);
	return fail("--from (%s) is not before --to (%s)",
		    show_local("%F %T %Z", from.ms / SECOND).text,
		    show_local("%F %T %Z", to.ms / SECOND).text);
}

char *period_text(struct period period)
{
	time_t from = period.from_ms / SECOND, to = period.to_ms / SECOND;
	bool same_day = !strcmp(show_local("%F", from).text, show_local("%F", to).text);
	bool same_zone = local_offset(from) == local_offset(to);

	return xasprintf("%s to %s", show_local(same_zone ? "%F %T" : "%F %T %Z", from).text,
			 show_local(same_day ? "%T %Z" : "%F %T %Z", to).text);
}

struct shown show_length(int64_t ms)
{
	static const struct {
		long seconds;
		const char *name;
	} units[] = { { SECONDS_PER_DAY, "d" }, { 3600, "h" }, { 60, "min" }, { 1, "s" } };
	long seconds = (ms + SECOND / 2) / SECOND, rest;
	struct shown shown;
	size_t unit = 0;
	int length;

	while (unit + 1 < ARRAY_SIZE(units) && seconds < units[unit].seconds)
		unit++;
	length = sprintf(shown.text, "%ld %s", seconds / units[unit].seconds, units[unit].name);
	rest = seconds % units[unit].seconds;
	if (rest && rest >= units[unit + 1].seconds)
		sprintf(shown.text + length, " %ld %s", rest / units[unit + 1].seconds,
			units[unit + 1].name);
	return shown;
}
