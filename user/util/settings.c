// SPDX-License-Identifier: GPL-2.0
#include "util/settings.h"

#include <errno.h>
#include <ini.h>
#include <stdbool.h>
#include <string.h>

#include "util/alloc.h"

#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
	FILE *file;
	setting_taker *take;
	void *context;
	int line;
	bool failed;
};

void settings_unquote(char *value)
{
	size_t length = strlen(value);

	/* The expression "a" == x || y == "b" also starts and ends with a quote. */
	if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
		return;
	memmove(value, value + 1, length - 2);
	value[length - 2] = '\0';
}

/* Text that is copied from a web page has U+00A0 for spaces. Returns the new length. */
static ssize_t replace_no_break_spaces(char *line, ssize_t length)
{
	for (char *match = line; (match = strstr(match, NO_BREAK_SPACE)); length--) {
		*match++ = ' ';
		memmove(match, match + 1, line + length - match);
	}
	return length;
}

/* Truncates @value at a '#' that follows white space outside quotes. inih does so only for ';'. */
static void strip_comment(char *value)
{
	for (char *cursor = value; *cursor; cursor++) {
		size_t blank_count = strspn(cursor, " \t");

		if (blank_count && cursor[blank_count] == '#') {
			*cursor = '\0';
			return;
		}
		if (*cursor == '"' || *cursor == '\'')
			cursor = strchr(cursor + 1, *cursor) ?: cursor;
	}
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
	struct reader *reader = context;
	char *unquoted __free = xstrdup(value);

	strip_comment(unquoted);
	settings_unquote(unquoted);
	reader->failed = reader->take(reader->context, section, key, unquoted);
	return !reader->failed;
}

/* Indenting is dropped, or the library would read the line as more of the one before. */
static char *next_line(char *buffer, int size, void *context)
{
	struct reader *reader = context;
	char *line __free = NULL;
	size_t capacity = 0, indent;
	ssize_t length = reader->failed ? -1 : getline(&line, &capacity, reader->file);

	if (length < 0)
		return NULL;
	length = replace_no_break_spaces(line, length);
	indent = strspn(line, " \t");
	if (line[indent] == '#')
		length = (ssize_t)indent + 1;
	if (++reader->line > MAX_SETTINGS_LINES)
		error_record("the file has at most %d lines", MAX_SETTINGS_LINES);
	else if (memchr(line, '\0', length))
		error_record("it holds NUL bytes; save it as UTF-8, not as UTF-16");
	else if (length - indent >= (size_t)size - 1)
		error_record("a line has at most %d characters", size - 4);
	else if (snprintf(buffer, size, "%.*s", (int)(length - indent), line + indent) >= 0)
		return buffer;
	reader->failed = true;
	return NULL;
}

int settings_read(FILE *file, const char *path, setting_taker *take, void *context)
{
	struct reader reader = { .file = file, .take = take, .context = context };
	int first_bad_line = ini_parse_stream(next_line, &reader, take_entry, &reader);

	if (ferror(file))
		return fail("cannot read %s: %s", path, strerror(errno));
	if (reader.failed && (!first_bad_line || first_bad_line == reader.line))
		return fail("%s, line %d: %s", path, reader.line, error_text());
	if (first_bad_line)
		return fail("%s, line %d: this is no [section], NAME = VALUE or # comment", path,
			    first_bad_line);
	return 0;
}
