// SPDX-License-Identifier: GPL-2.0
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"

static _Thread_local char *last_error;
static bool is_muted;

void error_record(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	free(last_error);
	last_error = text;
}

const char *error_text(void)
{
	return last_error ? last_error : "unknown error";
}

void error_gather(char **failures)
{
	char *earlier = *failures;

	if (earlier && strstr(earlier, error_text()))
		return;
	*failures = xasprintf("%s%s%s", earlier ?: "", earlier ? "\n" : "", error_text());
	free(earlier);
}

void error_forget(void)
{
	free(last_error);
	last_error = NULL;
}

void notices_mute(bool mute)
{
	is_muted = mute;
}

void notice(const char *format, ...)
{
	const char *lead = "oractl: ";
	char *text, *rest;
	va_list args;

	if (is_muted)
		return;
	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	/* Further lines are indented, so traced text cannot pose as a message of its own. */
	for (rest = text; rest; lead = "  ") {
		const char *line = strsep(&rest, "\n");
		char *safe __free = escape_terminal(line, strlen(line));

		fprintf(stderr, "%s%s\n", lead, safe);
	}
	free(text);
}
