// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "oratrace/abi.h"
#include "restore/conf.h"
#include "util/alloc.h"

#define __conf __attribute__((cleanup(conf_free)))

static int read_bytes(const char *bytes, size_t size, struct conf *conf)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	int result = conf_read(file, "conf", conf);

	fclose(file);
	return result;
}

static void read_text(const char *text, struct conf *conf)
{
	assert_int_equal(read_bytes(text, strlen(text), conf), 0);
}

static void however_it_was_saved_or_typed(void **state)
{
	static const char *const texts[] = {
		"waits --where 'p1 > 2'\nlio\n",
		"waits --where 'p1 > 2'\r\nlio",
		"waits --where 'p1 > 2'\rlio\r",
		"\xef\xbb\xbfwaits\t--where \"p1 > 2\"  \n \tlio # it's busy\n\n",
		"waits\xc2\xa0--where p1\\ \\>\" \"'2'\nlio\\",
		"sudo /usr/bin/oractl add-probe waits --where 'p1 > 2'\nADD-PROBE lio\n# end",
	};

	(void)state;
	array_for_each(text, texts, ARRAY_SIZE(texts)) {
		struct conf conf __conf;

		read_text(*text, &conf);
		assert_int_equal(conf.count, 2);
		assert_int_equal(conf.lines[0].word_count, 3);
		assert_string_equal(conf.lines[0].words[0], "waits");
		assert_string_equal(conf.lines[0].words[2], "p1 > 2");
		assert_int_equal(conf.lines[1].number, 2);
		assert_int_equal(conf.lines[1].word_count, 1);
		assert_string_equal(conf.lines[1].words[0], "lio");
	}
}

static void a_fault_stays_in_its_line(void **state)
{
	struct conf conf __conf;

	(void)state;
	read_text("\n#\nlio \\ \r\n --by 'x\nlio \xe2\x80\x93"
		  "by x\nwaits '\xe2\x80\x93#'",
		  &conf);
	assert_int_equal(conf.count, 3);
	assert_int_equal(conf.lines[0].number, 3);
	assert_non_null(strstr(conf.lines[0].fault, "not closed"));
	assert_int_equal(conf.lines[1].number, 5);
	assert_non_null(strstr(conf.lines[1].fault, "word processor"));
	assert_null(conf.lines[2].fault);
}

static void refused(const char *bytes, size_t size, const char *cause)
{
	struct conf conf __conf;

	assert_int_equal(read_bytes(bytes, size, &conf), -1);
	assert_non_null(strstr(error_text(), cause));
}

static void limits(void **state)
{
	char *text __free = xcalloc(CONF_MAX_SIZE + 1, 1);

	(void)state;
	for (size_t i = 0; i <= CONF_MAX_SIZE; i++)
		text[i] = i % 2 ? '\n' : 'x';
	refused(text, CONF_MAX_SIZE + 1, "larger than 1 MiB");
	refused(text, 2 * OT_MAX_PROBES + 1, "line 257");
	refused("\xff\xfew\0a\0", 6, "UTF-16");
}

/* Whatever is read from random bytes reads the same from the text that stands for it. */
static void words_survive_their_text(void **state)
{
	static const char letters[] = "ab  \t\n\r\\\\''\"\"#$\xc2\xa0\xe2\x80";
	unsigned int seed = 1;

	(void)state;
	for (int round = 0; round < 300; round++) {
		struct conf conf __conf;
		char bytes[40];

		array_for_each(byte, bytes, sizeof(bytes))
			*byte = letters[rand_r(&seed) % (sizeof(letters) - 1)];
		assert_int_equal(read_bytes(bytes, sizeof(bytes), &conf), 0);
		array_for_each(line, conf.lines, conf.count) {
			char *text __free = conf_line_text(line);
			struct conf again __conf;

			read_text(text, &again);
			assert_int_equal(again.count, 1);
			assert_null(again.lines->fault);
			assert_int_equal(again.lines->word_count, line->word_count);
			for (size_t i = 0; i < line->word_count; i++)
				assert_string_equal(again.lines->words[i], line->words[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(however_it_was_saved_or_typed),
		cmocka_unit_test(a_fault_stays_in_its_line),
		cmocka_unit_test(limits),
		cmocka_unit_test(words_survive_their_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
