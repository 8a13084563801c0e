// SPDX-License-Identifier: GPL-2.0
/* The C library's UTF-8 decoder is the judge of what the escapes let through. */
#include "util/escape.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

#include "report_harness.h"

#define ROUNDS 20000
#define LONGEST 24

static void assert_escape(char *(*escape)(const char *, size_t), const char *text,
			  const char *expected)
{
	char *result __free = escape(text, strlen(text));

	assert_string_equal(result, expected);
}

TEST(known_cases)
{
	assert_escape(escape_terminal, "caf\xc3\xa9 \xf0\x9f\x90\x98",
		      "caf\xc3\xa9 \xf0\x9f\x90\x98");
	assert_escape(escape_terminal, "\033[2J\r\n", "\\x1b[2J\\x0d\\x0a");
	assert_escape(escape_terminal, "\xc2\x9b|\xe2\x80\xae", "\\xc2\\x9b|\\xe2\\x80\\xae");
	assert_escape(escape_terminal, "\xc0\xaf\xed\xa0\x80\xc3",
		      "\\xc0\\xaf\\xed\\xa0\\x80\\xc3");
	assert_escape(escape_json, "", "\"\"");
	assert_escape(escape_json, "a\"b\\c\n\xff", "\"a\\\"b\\\\c\\u000a\\\\xff\"");
	assert_escape(escape_csv, "plain text", "plain text");
	assert_escape(escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
	assert_escape(escape_csv, " =1+1", "' =1+1");
	assert_escape(escape_csv, "@SUM(A1,A2)", "\"'@SUM(A1,A2)\"");
}

/* Without backslashes, so that \xNN can be read back. */
static size_t random_text(char text[LONGEST])
{
	static const char likely[] =
		"\"\",,;  =+-@\n\r\t\xc2\xc3\xa9\xe2\x80\xae\xed\xf0\xf4\x90\x9b";
	size_t length = random_below(LONGEST + 1);

	for (size_t i = 0; i < length; i++) {
		text[i] = (char)(random_below(2) ? likely[random_below(sizeof(likely))] :
						   (char)random_word());
		if (text[i] == '\\')
			text[i] = '/';
	}
	return length;
}

static void assert_printable(const char *text)
{
	wchar_t wide[8 * LONGEST];
	size_t length = mbstowcs(wide, text, ARRAY_SIZE(wide));

	assert_true(length < ARRAY_SIZE(wide));
	for (size_t i = 0; i < length; i++)
		assert_false(iswcntrl(wide[i]));
}

static unsigned int hex_at(const char *text, size_t digits)
{
	char *number __free = xstrndup(text, digits);

	return strtoul(number, NULL, 16);
}

static void assert_reads_back(const char *escaped, const char *text, size_t length)
{
	char plain[8 * LONGEST], *out = plain;

	for (const char *in = escaped; *in; in += *in == '\\' ? strlen("\\xNN") : 1)
		*out++ = (char)(*in == '\\' ? (char)hex_at(in + 2, 2) : *in);
	assert_int_equal(out - plain, length);
	assert_memory_equal(plain, text, length);
}

TEST(terminal_text_is_printable_and_loses_nothing)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[LONGEST];
		size_t length = random_text(text);
		char *escaped __free = escape_terminal(text, length);

		assert_printable(escaped);
		assert_reads_back(escaped, text, length);
	}
}

TEST(json_is_one_string_and_loses_nothing)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[LONGEST] = "", value[8 * LONGEST] = "", *out = value;
		size_t length = random_text(text);
		char *escaped __free = escape_json(text, length);
		const char *in = escaped + 1;

		assert_printable(escaped);
		assert_int_equal(escaped[0], '"');
		for (; *in != '"'; in++) {
			if (!strncmp(in, "\\u", 2)) {
				wchar_t character = (wchar_t)hex_at(in + 2, 4);

				out += character ? wctomb(out, character) : sprintf(out, "\\x00");
				in += strlen("uNNNN");
				continue;
			}
			if (*in == '\\')
				assert_non_null(strchr("\"\\", *++in));
			*out++ = *in;
		}
		assert_string_equal(in, "\"");
		assert_reads_back(value, text, length);
	}
}

TEST(csv_is_one_field_and_never_a_formula)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[LONGEST] = "", value[8 * LONGEST] = "", *out = value;
		size_t length = random_text(text);
		char *escaped __free = escape_csv(text, length);
		bool quoted = escaped[0] == '"', guarded;
		const char *in = escaped + quoted, *first;

		assert_printable(escaped);
		for (; *in && (*in != '"' || *++in == '"'); in++)
			*out++ = *in;
		assert_string_equal(in, "");
		assert_true(quoted ? in[-1] == '"' : !strpbrk(escaped, ",;\""));
		first = value + strspn(value, " ");
		assert_true(!*first || !strchr("=+-@", *first));
		guarded = value[0] == '\'' && text[0] != '\'';
		assert_reads_back(value + guarded, text, length);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_cases),
		cmocka_unit_test(terminal_text_is_printable_and_loses_nothing),
		cmocka_unit_test(json_is_one_string_and_loses_nothing),
		cmocka_unit_test(csv_is_one_field_and_never_a_formula),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
