// SPDX-License-Identifier: GPL-2.0
#include "flame/folded.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "target/code.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/prefix.h"

#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define EXAMPLE "main;work;read 12"

static const char *const kind_marks[FRAME_KINDS] = {
	[FRAME_USER] = "",
	[FRAME_KERNEL] = "_[k]",
	[FRAME_JIT] = "_[j]",
	[FRAME_KEY] = "",
};

struct reader {
	FILE *file;
	char *line;
	uint32_t *frames;
	uint64_t scale;
	struct flame *flame;
};

/* Gives 1, or 0 at the end. A line may end in LF, CRLF or CR. */
static int read_line(struct reader *reader)
{
	size_t length = 0;
	int c;

	while ((c = getc_unlocked(reader->file)) != EOF && c != '\n' && c != '\r') {
		if (!c)
			return fail("it holds NUL bytes, so it is UTF-16, compressed or binary; "
				    "folded stacks are UTF-8 text");
		if (length == MAX_FOLDED_LINE)
			return fail("a line has at most %d bytes", MAX_FOLDED_LINE);
		reader->line[length++] = (char)c;
	}
	if (c == '\r' && (c = getc_unlocked(reader->file)) != '\n')
		ungetc(c, reader->file);
	reader->line[length] = '\0';
	if (ferror(reader->file))
		return fail("%s", strerror(errno));
	return length || c != EOF;
}

static void plain_spaces(char *text)
{
	while ((text = strstr(text, NO_BREAK_SPACE)))
		memset(text, ' ', strlen(NO_BREAK_SPACE));
}

static char *trimmed(char *text)
{
	size_t length;

	text += strspn(text, " \t");
	for (length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* The blank before a number that ends the text, or NULL. */
static char *before_last_number(char *text)
{
	char *end = strchr(text, '\0'), *at = end;

	while (at > text && strchr(DIGITS ".", at[-1]))
		at--;
	if (at == text || !isdigit((unsigned char)*at) || !isblank((unsigned char)at[-1]))
		return NULL;
	return at - 1;
}

static int parse_weight(const struct reader *reader, const char *text, uint64_t *weight)
{
	char *rest;
	uint64_t number = strtoull(text, &rest, 10), unit = reader->scale;
	unsigned __int128 sum = (unsigned __int128)number * unit;

	if (*rest && unit == 1 && strlen(rest) == strlen(".000"))
		return fail("%s may have a thousands separator; write a plain whole number", text);
	for (rest += *rest == '.'; *rest; rest++) {
		unit /= 10;
		if (*rest == '.' || (*rest != '0' && reader->scale == 1))
			return fail("%s is no whole number; for times give --unit s, ms or us",
				    text);
		sum += (*rest - '0') * unit;
	}
	if (sum + reader->flame->total > INT64_MAX)
		return fail("the weights add up to more than %" PRId64, INT64_MAX);
	*weight = sum;
	return 0;
}

static enum frame_kind take_kind(char *name)
{
	size_t length = strlen(name);

	for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++) {
		size_t size = strlen(kind_marks[kind]);

		if (size && length > size && !strcmp(name + length - size, kind_marks[kind])) {
			name[length - size] = '\0';
			return kind;
		}
	}
	if (starts_with(name, "[<ffff"))
		return FRAME_KERNEL;
	return strcmp(name, FRAME_CUT) ? FRAME_USER : FRAME_KEY;
}

static uint32_t take_frame(struct flame *flame, char *name)
{
	enum frame_kind kind = take_kind(name);
	char *offset = strrchr(name, '+');
	char *plain __free = NULL;

	if (offset && offset > name && starts_with(offset, "+0x") &&
	    !offset[3 + strspn(offset + 3, DIGITS "abcdefABCDEF")])
		*offset = '\0';
	if (starts_with(name, "__PGOSF"))
		plain = code_plain_name(name);
	return flame_frame(flame, plain && *plain ? plain : name, kind);
}

static int take_line(struct reader *reader)
{
	char *text = reader->line, *blank;
	struct weight weight = { 0 };
	size_t depth = 0;

	if (starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	plain_spaces(text);
	text = trimmed(text);
	if (!*text || *text == '#')
		return 0;
	blank = before_last_number(text);
	if (!blank)
		return fail("it does not end in a space and a count, as in \"" EXAMPLE "\"; "
			    "put # before a title, and fold raw stacks first");
	*blank = '\0';
	if (before_last_number(trimmed(text)))
		return fail(
			"it ends in two numbers, as a differential profile does; give one count");
	if (parse_weight(reader, blank + 1, &weight.total))
		return -1;
	while (text) {
		char *name = trimmed(strsep(&text, ";"));

		if (*name)
			reader->frames[depth++] = take_frame(reader->flame, name);
	}
	if (!depth)
		return fail("it has a count but no frames");
	flame_add(reader->flame, reader->frames, depth, weight);
	return 0;
}

int folded_read(FILE *file, const char *name, uint64_t scale, struct flame *flame)
{
	uint32_t *frames __free = xrealloc(NULL, MAX_FOLDED_LINE / 2, sizeof(*frames));
	char *line __free = xrealloc(NULL, MAX_FOLDED_LINE + 1, 1);
	struct reader reader = { file, line, frames, scale, flame };

	for (size_t number = 1;; number++) {
		int result = read_line(&reader);

		if (!result)
			return 0;
		if (result < 0 || take_line(&reader))
			return fail("%s, line %zu: %s", name, number, error_text());
	}
}

char *folded_frame(const struct frame *frame)
{
	char *text __free = frame->layer ? xasprintf("%s [%s]", frame->name, frame->layer) :
					   xasprintf("%s%s", *frame->name ? frame->name : "_",
						     kind_marks[frame->kind]);
	char *safe = escape_terminal(text, strlen(text)), *last = strchr(safe, '\0') - 1, *at;

	/* The format has no escapes, so what a reader would take for its syntax must change. */
	plain_spaces(safe);
	for (at = safe; (at = strchr(at, ';'));)
		*at = ':';
	if (*safe == '#' || *safe == ' ')
		*safe = '_';
	if (starts_with(safe, BYTE_ORDER_MARK))
		memset(safe, '_', strlen(BYTE_ORDER_MARK));
	if (*last == ' ')
		*last = '_';
	at = before_last_number(safe);
	if (at)
		*at = '_';
	return safe;
}

void folded_write(FILE *out, const struct flame *flame)
{
	char **names __free = xcalloc(flame->nr_frames, sizeof(*names));
	size_t *order __free = flame_in_order(flame);

	for (size_t i = 0; i < flame->nr_frames; i++)
		names[i] = folded_frame(&flame->frames[i]);
	array_for_each(position, order, flame->nr_stacks) {
		const struct flame_stack *stack = &flame->stacks[*position];

		for (size_t i = 0; i < stack->depth; i++) {
			fputs_unlocked(names[stack->frames[i]], out);
			putc_unlocked(i + 1 < stack->depth ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", stack->weight.total);
	}
	array_for_each(name, names, flame->nr_frames)
		free(*name);
}
