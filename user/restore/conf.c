// SPDX-License-Identifier: GPL-2.0
#include "restore/conf.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "oratrace/abi.h"
#include "util/alloc.h"
#include "util/prefix.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define PUNCTUATION "\xe2\x80" /* starts the dashes and curly quotes of word processors */
#define LINE_ENDS "\r\n"

struct reader {
	const char *at;
	unsigned int number;
	struct conf_line *line;
	char *word; /* with room for the whole file */
};

static size_t blanks_at(const char *text)
{
	for (const char *at = text;;) {
		if (*at == ' ' || *at == '\t')
			at++;
		else if (starts_with(at, NO_BREAK_SPACE))
			at += strlen(NO_BREAK_SPACE);
		else
			return at - text;
	}
}

/* Also true at the end of the file. */
static bool is_line_end(const char *text)
{
	return strchr(LINE_ENDS, *text);
}

static void next_line(struct reader *reader)
{
	reader->at += strcspn(reader->at, LINE_ENDS);
	reader->at += starts_with(reader->at, "\r\n") ? 2 : !!*reader->at;
	reader->number++;
}

static bool is_continuation(const char *text)
{
	return *text == '\\' && is_line_end(text + 1 + blanks_at(text + 1));
}

static void skip_blanks(struct reader *reader)
{
	for (;; next_line(reader)) {
		reader->at += blanks_at(reader->at);
		if (!is_continuation(reader->at))
			return;
	}
}

static bool is_word_end(const char *text)
{
	return is_line_end(text) || blanks_at(text) || is_continuation(text);
}

static char *take_word(struct reader *reader)
{
	const char *at = reader->at;
	char *end = reader->word, quote = 0;

	for (; quote ? !is_line_end(at) : !is_word_end(at); at++) {
		bool escapes = *at == '\\' &&
			       (!quote || (quote == '"' && at[1] && strchr("\"\\$`", at[1])));

		if (!quote && starts_with(at, PUNCTUATION))
			reader->line->fault =
				"it has a word processor's dashes or quotes; type -- and ' instead";
		if (escapes)
			*end++ = *++at;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else
			*end++ = *at;
	}
	if (quote)
		reader->line->fault = "a quote is not closed on this line";
	reader->at = at;
	return xstrndup(reader->word, end - reader->word);
}

/* A command that worked is likely to be pasted whole. */
static bool is_part_of_command(const char *word)
{
	return !strcasecmp(word, "sudo") || !strcasecmp(basename(word), "oractl") ||
	       !strcasecmp(word, "add-probe");
}

static void take_words(struct reader *reader)
{
	struct conf_line *line = reader->line;

	for (; !is_line_end(reader->at) && *reader->at != '#'; skip_blanks(reader)) {
		char *word = take_word(reader);

		if (!line->word_count && is_part_of_command(word))
			free(word);
		else
			*array_push(line->words, line->word_count) = word;
	}
}

static int take_lines(const char *text, const char *path, struct conf *conf)
{
	char *word __free = xstrdup(text);
	struct reader reader = { .at = text, .number = 1, .word = word };

	for (; *reader.at; next_line(&reader)) {
		if (starts_with(reader.at, BYTE_ORDER_MARK))
			reader.at += strlen(BYTE_ORDER_MARK);
		skip_blanks(&reader);
		if (is_line_end(reader.at) || *reader.at == '#')
			continue;
		if (conf->count == OT_MAX_PROBES)
			return fail("%s, line %u: there can be at most %d probes", path,
				    reader.number, OT_MAX_PROBES);
		reader.line = array_push(conf->lines, conf->count);
		reader.line->number = reader.number;
		take_words(&reader);
	}
	return 0;
}

int conf_read(FILE *file, const char *path, struct conf *conf)
{
	char *text __free = xcalloc(CONF_MAX_SIZE + 1, 1);
	size_t size = fread(text, 1, CONF_MAX_SIZE + 1, file);

	*conf = (struct conf){ 0 };
	if (ferror(file))
		return fail("cannot read %s: %s", path, strerror(errno));
	if (size > CONF_MAX_SIZE)
		return fail("%s is larger than %d MiB", path, CONF_MAX_SIZE >> 20);
	if (memchr(text, '\0', size))
		return fail("%s holds NUL bytes; save it as UTF-8, not as UTF-16", path);
	return take_lines(text, path, conf);
}

void conf_free(struct conf *conf)
{
	array_for_each(line, conf->lines, conf->count) {
		array_for_each(word, line->words, line->word_count)
			free(*word);
		free(line->words);
	}
	free(conf->lines);
	*conf = (struct conf){ 0 };
}

char *conf_line_text(const struct conf_line *line)
{
	char *text = NULL;
	size_t size;
	FILE *out = checked_allocation(open_memstream(&text, &size));

	array_for_each(word, line->words, line->word_count) {
		const char *quote =
			**word && !strpbrk(*word, " \t'\"\\#" NO_BREAK_SPACE "\xe2") ? "" : "'";

		fprintf(out, "%s%s", word > line->words ? " " : "", quote);
		for (const char *letter = *word; *letter; letter++)
			fprintf(out, *letter == '\'' ? "'\\%c'" : "%c", *letter);
		fputs(quote, out);
	}
	fclose(out);
	return text;
}
