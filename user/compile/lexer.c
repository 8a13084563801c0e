// SPDX-License-Identifier: GPL-2.0
#include "compile/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compile/query.h"
#include "util/alloc.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define SHOWN_AROUND_CARET 60

static const char *const long_symbols[] = { "<<", ">>", "<=", ">=", "==", "!=", "&&", "||" };

static const struct {
	const char *suffix;
	int64_t ns;
} time_units[] = { { "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", 1000000000 } };

/* Oracle has names such as serial#. */
static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '#')
		length++;
	return length;
}

static const char *scale_time(struct token *token, const char *fraction, int64_t unit)
{
	if (token->number < 0 || token->number >= INT64_MAX / unit)
		return "this time is too long";
	token->number *= unit;
	token->is_time = true;
	for (; isdigit((unsigned char)*fraction); fraction++) {
		unit /= 10;
		token->number += (*fraction - '0') * unit;
	}
	return NULL;
}

/* Gives a complaint, or NULL. */
static const char *scan_number(struct token *token)
{
	const char *start = token->start, *fraction = "";
	bool is_hex = !strncasecmp(start, "0x", 2);
	size_t suffix_length;
	char *end;

	errno = 0;
	token->number = strtoull(start, &end, is_hex ? 16 : 10);
	if (*end == '.') {
		fraction = end + 1;
		end += 1 + strspn(fraction, DIGITS);
	}
	suffix_length = word_length(end);
	token->length = end + suffix_length - start;
	if (errno)
		return "this number does not fit in 64 bits";
	if (start[0] == '0' && isdigit((unsigned char)start[1]))
		return "there are no octal numbers: leave out the leading 0, or write 0x for hex";
	for (size_t i = 0; !is_hex && i < ARRAY_SIZE(time_units); i++)
		if (suffix_length == strlen(time_units[i].suffix) &&
		    !strncasecmp(end, time_units[i].suffix, suffix_length))
			return scale_time(token, fraction, time_units[i].ns);
	if (start + strspn(start, DIGITS "xXabcdefABCDEF") < end || suffix_length)
		return "a number is whole, as in 42 or 0x2a, or a time in ns, us, ms or s, as in 1.5ms";
	return NULL;
}

/* Takes one character of a string. Gives 0 for an escape that is not known, and for \x00. */
static char take_character(const char **cursor)
{
	static const char names[] = "ntr\\\"'", meanings[] = "\n\t\r\\\"'";
	const char *at = (*cursor)++, *name;

	if (*at != '\\')
		return *at;
	if (at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3])) {
		*cursor = at + 4;
		return (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
	}
	name = at[1] ? strchr(names, at[1]) : NULL;
	if (!name)
		return 0;
	*cursor = at + 2;
	return meanings[name - names];
}

static const char *scan_string(struct token *token)
{
	const char *cursor = token->start + 1, *complaint = NULL;

	while (*cursor && *cursor != *token->start)
		if (!take_character(&cursor))
			complaint =
				"a string knows the escapes \\n, \\t, \\r, \\\\, \\\", \\' and \\x01 to \\xff";
	token->length = cursor - token->start + !!*cursor;
	return *cursor ? complaint : "this string lacks its closing quote";
}

static const char *scan_symbol(struct token *token)
{
	token->length = 2;
	for (size_t i = 0; i < ARRAY_SIZE(long_symbols); i++)
		if (!strncmp(token->start, long_symbols[i], 2))
			return NULL;
	if (!strncmp(token->start, "<>", 2))
		return "write != for unequal";
	token->length = 1;
	if (*token->start == '=')
		return "write == to compare";
	return strchr("+-*/%&|^~!<>?:(),", *token->start) ? NULL :
							    "this character has no meaning here";
}

struct token token_at(const char *text)
{
	struct token token = { .start = text + strspn(text, SPACES) };
	unsigned char first = *token.start;

	if (isdigit(first)) {
		token.kind = TOKEN_NUMBER;
		token.complaint = scan_number(&token);
	} else if (isalpha(first) || first == '_') {
		token.kind = TOKEN_NAME;
		token.length = word_length(token.start);
	} else if (first == '"' || first == '\'') {
		token.kind = TOKEN_STRING;
		token.complaint = scan_string(&token);
	} else if (first) {
		token.kind = TOKEN_SYMBOL;
		token.complaint = scan_symbol(&token);
	}
	if (token.complaint)
		token.kind = TOKEN_INVALID;
	return token;
}

bool token_is(const struct token *token, const char *word)
{
	return token->length == strlen(word) && !strncasecmp(token->start, word, token->length);
}

char *token_string(const struct token *token)
{
	const char *cursor = token->start + 1;
	char *text = xcalloc(token->length, 1);

	for (char *to = text; *cursor != *token->start; to++)
		*to = take_character(&cursor);
	return text;
}

size_t expression_length(const char *list)
{
	struct token token = token_at(list);
	long depth = 0;

	for (; token.kind != TOKEN_END; token = token_after(&token)) {
		if (depth <= 0 && token_is(&token, ","))
			break;
		depth += token_is(&token, "(") - token_is(&token, ")");
	}
	return token.start - list;
}

static int characters(const char *from, const char *to)
{
	int count = 0;

	for (; from < to; from++)
		count += (*from & 0xc0) != 0x80;
	return count;
}

void error_record_at(const char *expression, const char *at, const char *format, ...)
{
	const char *from =
		at - expression > SHOWN_AROUND_CARET ? at - SHOWN_AROUND_CARET : expression;
	char *shown __free = xstrndup(from, at - from + SHOWN_AROUND_CARET);
	char *message __free = NULL;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	for (char *letter = shown; *letter; letter++)
		if (strchr(SPACES, *letter))
			*letter = ' ';
	error_record("column %d: %s\n    %s\n    %*s^", characters(expression, at) + 1, message,
		     shown, characters(from, at), "");
}
