/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a date and time as somebody typed it, before the calendar is asked. */
#ifndef ORACTL_HISTORY_TYPED_TIME_H
#define ORACTL_HISTORY_TYPED_TIME_H

enum {
	TYPED_YEAR = 0x1,
	TYPED_DATE = 0x2, /* month and day */
	TYPED_DAYS_AGO = 0x4,
	TYPED_WEEKDAY = 0x8,
	TYPED_CLOCK = 0x10,
	TYPED_ZONE = 0x20, /* its name, or else its offset */
};

struct typed_time {
	unsigned int has;
	int year, month, day; /* January is 1 */
	int days_ago; /* with a weekday: at least so many */
	int weekday; /* Sunday is 0 */
	int second_of_day;
	int ms;
	int offset; /* seconds ahead of UTC */
	char zone[48]; /* an abbreviation, or a region with a slash in it */
};

/* The parts may come in any order. The text has no blanks at its ends. */
int typed_time_parse(const char *text, struct typed_time *typed);

#endif
