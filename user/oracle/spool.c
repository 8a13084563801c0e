// SPDX-License-Identifier: GPL-2.0
/*
 * Rows are known by their shape, since SQL*Plus's settings move them about: a column of X$KSUSE and
 * a number, or a number, a name and a wait class. Either may be spread over several lines. Whatever
 * has neither shape is passed over.
 */
#include "oracle/spool.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"

#define GAPS " ,;|\"" /* between values: padding, COLSEP and CSV */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TAB_STOP 8
#define GREATEST_NUMBER 99999999
#define AS_IT_IS "run the script of oractl layout as it is"

struct reader {
	struct spool *spool;
	char line[MAX_SPOOL_LINE + TAB_STOP];
	size_t number;
	bool is_whole; /* the line has its end */
	struct {
		enum {
			CLASS_UNKNOWN, /* there is no heading of events */
			CLASS_NONE,
			CLASS_BESIDE,
			CLASS_BELOW
		} class;
		size_t line, name_width;
	} heading;
	int column; /* the one whose offset comes next, or -1 */
	struct row {
		size_t line; /* its last; 0 if there is no row */
		long id;
		struct spool_event event;
		bool has_class;
		size_t name_start, last_length; /* of the name's last piece */
	} row;
	long events_listed; /* by the current query */
	char *error; /* the database's first */
	bool ends_in_error;
};

static const char *const wait_classes[] = {
	"Idle",		 "Other",	   "User I/O",	"System I/O", "Concurrency",
	"Application",	 "Commit",	   "Cluster",	"Network",    "Queueing",
	"Configuration", "Administrative", "Scheduler",
};

/* Gives 1, or 0 at the end. Tabs stand for the spaces up to the next stop. */
static int read_line(FILE *file, struct reader *reader)
{
	size_t length = 0;
	int byte;

	reader->number++;
	while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r') {
		if (!byte)
			return fail(
				"it holds NUL bytes; save it as plain text in UTF-8, not UTF-16");
		if (length >= MAX_SPOOL_LINE)
			return fail("a line has at most %d characters", MAX_SPOOL_LINE);
		if (byte == '\f')
			continue;
		do
			reader->line[length++] = (char)(byte == '\t' ? ' ' : byte);
		while (byte == '\t' && length % TAB_STOP);
		if (length == 3 && !memcmp(reader->line, BYTE_ORDER_MARK, 3))
			length = 0;
		/* A no-break space, from a mail or a page. */
		if (length >= 2 && !memcmp(&reader->line[length - 2], "\xc2\xa0", 2))
			reader->line[--length - 1] = ' ';
	}
	reader->is_whole = byte != EOF;
	while (byte == '\r')
		if ((byte = getc_unlocked(file)) != '\n' && byte != '\r')
			ungetc(byte, file);
	if (ferror(file))
		return fail("%s", strerror(errno));
	reader->line[length] = '\0';
	return length || reader->is_whole;
}

static size_t without_end_gaps(const char *text, size_t length)
{
	while (length && strchr(GAPS, text[length - 1]))
		length--;
	return length;
}

/* Steps over the word and the gap after it, if the text starts with it. */
static bool take_word(const char **text, const char *word)
{
	size_t length = strcspn(*text, GAPS);

	if (length != strlen(word) || strncasecmp(*text, word, length) != 0)
		return false;
	*text += length + strspn(*text + length, GAPS);
	return true;
}

static size_t digits_at(const char *text)
{
	return strspn(text, "0123456789");
}

/* The same for a whole number, in any NUMFORMAT: 2066, 2,066, 2.066, 2 066 or 2066.00. */
static bool take_number(const char **text, long *number)
{
	const char *at = *text + (**text == '-');

	*number = 0;
	if (!digits_at(at))
		return false;
	for (; digits_at(at) && *number <= GREATEST_NUMBER; at++) {
		*number = *number * 10 + (*at - '0');
		if (at[1] && strchr(",.' ", at[1]) && digits_at(at + 2) == 3)
			at++;
	}
	if (*at && strchr(",.", *at) && at[1] == '0' && digits_at(at + 1) == strspn(at + 1, "0"))
		at += 1 + digits_at(at + 1);
	if (*at && !strchr(GAPS, *at))
		return false;
	*number *= **text == '-' ? -1 : 1;
	*text = at + strspn(at, GAPS);
	return true;
}

/* A row without a class is some other line with a number, unless a heading says otherwise. */
static int end_row(struct reader *reader)
{
	struct row row = reader->row;
	struct spool_event *event;

	reader->row = (struct row){ 0 };
	if (!row.line || (!row.has_class && reader->heading.class == CLASS_UNKNOWN))
		return 0;
	if (!row.has_class && reader->heading.class != CLASS_NONE)
		return fail("the wait class of event %ld is missing or cut off; " AS_IT_IS, row.id);
	if (row.id < 0 || row.id >= MAX_EVENTS)
		return fail("%ld is no event number from 0 to %d", row.id, MAX_EVENTS - 1);
	if (row.last_length > EVENT_NAME_LENGTH)
		return fail("the name of event %ld is longer than any; " AS_IT_IS, row.id);
	for (const char *letter = row.event.name; *letter; letter++)
		if (*letter < ' ' || *letter > '~' || *letter == ';' || *letter == '"')
			return fail("the name of event %ld holds a character that none has",
				    row.id);
	event = &reader->spool->events[row.id];
	if (*event->name && strcmp(event->name, row.event.name) != 0)
		return fail("event %ld is both '%s' and '%s'; spool one database to a new file",
			    row.id, event->name, row.event.name);
	reader->spool->event_count += !*event->name;
	*event = row.event;
	reader->events_listed++;
	reader->ends_in_error = false;
	return 0;
}

/* Gives the length of what comes before the class, or of all if the text ends in none. */
static size_t take_class(struct reader *reader, const char *text)
{
	size_t length = strlen(text);

	array_for_each(class, wait_classes, ARRAY_SIZE(wait_classes)) {
		size_t start = length - strlen(*class), before;

		if (start > length || strcasecmp(text + start, *class) != 0)
			continue;
		before = without_end_gaps(text, start);
		/* After a single space it may be the name's last word. */
		if (start && (before == start || (before + 1 == start && text[before] == ' ' &&
						  reader->heading.class != CLASS_BESIDE)))
			continue;
		reader->row.has_class = true;
		reader->row.event.is_idle = class == wait_classes;
		return before;
	}
	return length;
}

static void add_to_name(struct reader *reader, const char *joint, const char *text, size_t length)
{
	struct row *row = &reader->row;
	size_t used = strlen(row->event.name);

	snprintf(row->event.name + used, sizeof(row->event.name) - used, "%s%.*s", joint,
		 (int)length, text);
	row->last_length = used + strlen(joint) + length > EVENT_NAME_LENGTH ? SIZE_MAX : length;
	row->line = reader->number;
}

static int begin_row(struct reader *reader, long id, const char *text)
{
	size_t length;

	if (end_row(reader))
		return -1;
	reader->row = (struct row){ .id = id, .name_start = text - reader->line };
	length = take_class(reader, text);
	if (length)
		add_to_name(reader, "", text, length);
	else if (reader->heading.class == CLASS_BESIDE)
		return fail("event %ld has no name", id);
	return 0;
}

/* A name that is wider than its column goes on below, where a space at the break is not seen. */
static int continue_row(struct reader *reader, const char *text)
{
	const struct row *row = &reader->row;
	bool is_split = row->last_length == reader->heading.name_width &&
			text == reader->line + row->name_start;

	if (!reader->heading.name_width && row->has_class)
		return fail("event %ld is wrapped, and no heading gives its width; " AS_IT_IS,
			    row->id);
	add_to_name(reader, is_split ? "" : " ", text, strlen(text));
	return 0;
}

/* "2062 rows selected.", in any language. */
static int read_feedback(struct reader *reader, long rows)
{
	if (end_row(reader))
		return -1;
	if (reader->events_listed && reader->events_listed != rows)
		return fail("%ld events were selected, but %ld could be read; " AS_IT_IS, rows,
			    reader->events_listed);
	reader->events_listed = 0;
	reader->heading.class = CLASS_UNKNOWN;
	return 0;
}

static int read_offset(struct reader *reader, const char *text)
{
	const char *name = session_column_names[reader->column], *value = text;
	int32_t *known = &reader->spool->offsets[reader->column];
	long offset;

	if (!take_number(&text, &offset) || *text || offset > MAX_SESSION_OFFSET)
		return fail("'%.40s' is no offset of %s, which is one number up to %d; " AS_IT_IS,
			    value, name, MAX_SESSION_OFFSET);
	if (!reader->is_whole && !reader->spool->event_count)
		return fail("the file ends in the middle of a row; end the spool with: spool off");
	if (*known && *known != offset)
		return fail("%s is at both %d and %ld; spool one database to a new file", name,
			    *known, offset);
	/* Oracle computes the columns that it lists at 0. */
	*known = offset > 0 ? (int32_t)offset : 0;
	reader->column = -1;
	reader->ends_in_error = false;
	return 0;
}

/* Gives 1 if it is one. A line too narrow for all the columns has the rest on the next. */
static int read_heading(struct reader *reader, const char *text)
{
	const char *rest = text;

	if (take_word(&rest, "EVENT#")) {
		if (reader->heading.class == CLASS_UNKNOWN && end_row(reader))
			return -1;
		take_word(&rest, "NAME");
		reader->heading.line = reader->number;
		if (take_word(&rest, "WAIT_CLASS"))
			reader->heading.class = CLASS_BESIDE;
		else if (reader->heading.class != CLASS_BELOW)
			reader->heading.class = CLASS_NONE;
	} else if (take_word(&rest, "WAIT_CLASS")) {
		reader->heading.class = CLASS_BELOW;
	} else if (take_word(&rest, "KQFCONAM")) {
		take_word(&rest, "KQFCOOFF");
	} else if (!take_word(&rest, "KQFCOOFF") && !take_word(&rest, "NAME")) {
		return 0;
	}
	return *rest ? fail("'%.40s' is not a column that belongs here; " AS_IT_IS, rest) : 1;
}

static void read_dashes(struct reader *reader, const char *text)
{
	text += strspn(text, "-");
	if (reader->heading.line + 1 == reader->number)
		reader->heading.name_width = strspn(text + strspn(text, GAPS), "-");
}

/* A prompt or an error: the rows before it are over. */
static int end_query(struct reader *reader)
{
	int result = end_row(reader);

	reader->heading.class = CLASS_UNKNOWN;
	reader->events_listed = 0;
	return result;
}

static int read_error(struct reader *reader, const char *text)
{
	if (!reader->error)
		reader->error = xasprintf("line %zu: %.200s", reader->number, text);
	reader->row.line = 0;
	reader->ends_in_error |= *text == 'O';
	return end_query(reader);
}

static int read_row(struct reader *reader, const char *text)
{
	struct row *row = &reader->row;
	bool follows = row->line && row->line + 1 == reader->number;
	const char *rest = text;
	long number;

	if (follows && text >= reader->line + row->name_start)
		return continue_row(reader, text);
	if (take_number(&rest, &number)) {
		if (*rest && rest[strlen(rest) - 1] == '.')
			return read_feedback(reader, number);
		return *rest ? begin_row(reader, number, rest) : 0;
	}
	for (int column = 0; column < SESSION_COLUMNS; column++) {
		if (take_word(&rest, session_column_names[column])) {
			reader->column = column;
			return *rest ? read_offset(reader, rest) : 0;
		}
	}
	if (strchr(text, '>'))
		return end_query(reader);
	if (row->line && !row->has_class && reader->heading.class != CLASS_BESIDE) {
		row->has_class = !take_class(reader, text);
		row->event.is_idle &= row->has_class;
	} else if (reader->heading.class == CLASS_BESIDE &&
		   take_class(reader, text) < strlen(text)) {
		return fail("'%.40s' does not start with an event's number", text);
	} else if (follows && row->last_length == reader->heading.name_width) {
		return fail("'%.40s' may be the rest of the name above, but is not below it", text);
	}
	return 0;
}

static int read_text(struct reader *reader)
{
	const char *text = reader->line + strspn(reader->line, GAPS);
	int heading;

	reader->line[without_end_gaps(reader->line, strlen(reader->line))] = '\0';
	if (!*reader->line)
		return 0;
	if (!strncmp(text, "ORA-", 4) || !strncmp(text, "SP2-", 4))
		return read_error(reader, text);
	if (!strncasecmp(text, "<table", strlen("<table")))
		return fail("this is HTML; first say: set markup html off");
	if (!text[strspn(text, "-" GAPS)] && !strncmp(text, "--", 2)) {
		read_dashes(reader, text);
		return 0;
	}
	heading = read_heading(reader, text);
	if (heading)
		return heading < 0 ? -1 : 0;
	return reader->column >= 0 ? read_offset(reader, text) : read_row(reader, text);
}

static int check_whole(const struct reader *reader, const char *path)
{
	const struct spool *spool = reader->spool;
	bool has_wait = spool->offsets[KSUSEOPC] && spool->offsets[KSUSETIM];

	if (reader->error && (!has_wait || !spool->event_count || reader->ends_in_error))
		return fail("the queries failed: %s, %s%s", path, reader->error,
			    strstr(reader->error, "ORA-00942") ?
				    "\nonly SYS sees the X$ tables: sqlplus / as sysdba" :
				    "");
	if (reader->column >= 0)
		return fail("%s ends before the offset of %s; end the spool with: spool off", path,
			    session_column_names[reader->column]);
	if (!has_wait)
		return fail(
			"%s has no offset of %s; it should be what SQL*Plus spools for the script that oractl layout prints",
			path, session_column_names[spool->offsets[KSUSEOPC] ? KSUSETIM : KSUSEOPC]);
	return 0;
}

int spool_parse(FILE *file, const char *path, struct spool *spool)
{
	struct reader *reader __free = xcalloc(1, sizeof(*reader));
	char *error __free = NULL;
	int result;

	reader->spool = spool;
	reader->column = -1;
	do
		result = read_line(file, reader);
	while (result > 0 && !(result = read_text(reader)));
	result = result ?: end_row(reader);
	error = reader->error;
	if (result)
		return fail("%s, line %zu: %s", path, reader->number, error_text());
	return check_whole(reader, path);
}
