// SPDX-License-Identifier: GPL-2.0
#include "util/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

/* Gives the length of the UTF-8 character at text, or 0 if there is none. */
static size_t decode_utf8(const unsigned char *text, size_t length, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t size = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	*character = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] >= 0xf8 || size > length)
		return 0;
	*character &= 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text[i] & 0x3f);
	}
	if (*character < least[size] || *character > 0x10ffff ||
	    (*character >= 0xd800 && *character <= 0xdfff))
		return 0;
	return size;
}

static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static inline char *escape(char *out, const char *text, size_t length, bool json, bool quoted)
{
	const unsigned char *in = (const unsigned char *)text, *end = in + length;

	if (quoted)
		*out++ = '"';
	while (in < end) {
		uint32_t c = *in;
		size_t size;

		if (c >= ' ' && c <= '~') {
			if (quoted && (c == '"' || c == '\\'))
				*out++ = '\\';
			*out++ = (char)*in++;
			continue;
		}
		size = decode_utf8(in, end - in, &c);
		if (!size || (!json && is_control(c))) {
			out += sprintf(out, json ? "\\\\x%02x" : "\\x%02x", *in);
			size = 1;
		} else if (is_control(c)) {
			out += sprintf(out, "\\u%04x", c);
		} else {
			out = mempcpy(out, in, size);
		}
		in += size;
	}
	if (quoted)
		*out++ = '"';
	return out;
}

char *put_terminal(char *out, const char *text, size_t length)
{
	return escape(out, text, length, false, false);
}

char *put_quoted(char *out, const char *text, size_t length)
{
	return escape(out, text, length, false, true);
}

char *put_json(char *out, const char *text, size_t length)
{
	return escape(out, text, length, true, true);
}

char *put_csv(char *out, const char *text, size_t length)
{
	const char *end = text + length, *first = text, *quote;
	bool quoted = false;

	for (const char *in = text; in < end; in++)
		quoted |= *in == ',' || *in == ';' || *in == '"';
	while (first < end && *first == ' ')
		first++;
	if (quoted)
		*out++ = '"';
	if (first < end && *first && strchr("=+-@", *first))
		*out++ = '\'';
	for (; quoted && (quote = memchr(text, '"', end - text)); text = quote + 1) {
		out = put_terminal(out, text, quote + 1 - text);
		*out++ = '"';
	}
	out = put_terminal(out, text, end - text);
	if (quoted)
		*out++ = '"';
	return out;
}

static char *allocated(escaper *put, const char *text, size_t length)
{
	char *result = xcalloc(ESCAPED_SIZE(length), 1);

	put(result, text, length);
	return result;
}

char *escape_terminal(const char *text, size_t length)
{
	return allocated(put_terminal, text, length);
}

char *escape_json(const char *text, size_t length)
{
	return allocated(put_json, text, length);
}

char *escape_csv(const char *text, size_t length)
{
	return allocated(put_csv, text, length);
}
