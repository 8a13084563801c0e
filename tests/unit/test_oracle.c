// SPDX-License-Identifier: GPL-2.0
/* Profiles as people save them, process names, and the judging of session layouts. */
#include <ctype.h>

#include "oracle/events.h"
#include "oracle/layout.h"
#include "report_harness.h"

static const char *const clean[] = {
	"[profile]",
	"home = /u01/app/*/26",
	"[session]",
	"pointer = fsbase - 0xf350, ksupga_ + 24",
	"KSUSENUM = 3080",
	"KSUSEOPC = search",
	"KSUSETIM = KSUSEOPC + 30",
	"[kcbzvb]",
	"file = ecx",
	"by = file, u32(rdi + 8)",
	"[events]",
	"7 = enq: TX - row lock contention",
};

static int parse_profile_bytes(const char *text, size_t size, struct profile *profile)
{
	FILE *file = fmemopen((void *)text, size, "r");
	int result = profile_parse(file, "site.ini", profile);

	fclose(file);
	return result;
}

/* The same line, with other letter case in its key, and other spaces and ending. */
static void write_untidily(FILE *out, const char *line)
{
	static const char *const spaces[] = { "", " ", "\t", "   " };
	const char *equals = strstr(line, " = ");

	fputs(spaces[random_below(4)], out);
	for (const char *letter = line; *letter && letter != equals; letter++)
		fputc(random_below(2) ? toupper(*letter) : tolower(*letter), out);
	if (equals)
		fprintf(out, "%s=%s%s", spaces[random_below(4)], spaces[random_below(4)],
			equals + 3);
	fprintf(out, "%s%s\n", spaces[random_below(4)], random_below(2) ? "\r" : "");
	fputs((const char *[]){ "", "\r\n", "  # a note\n", "; another\n" }[random_below(4)], out);
}

TEST(an_untidy_profile_reads_like_a_clean_one)
{
	for (int round = 0; round < 300; round++) {
		const struct profile_function *function;
		char *text __free = NULL;
		struct profile profile;
		size_t size;
		FILE *out = open_memstream(&text, &size);

		fputs(random_below(2) ? "\xef\xbb\xbf" : "", out);
		for (size_t i = 0; i < ARRAY_SIZE(clean); i++)
			write_untidily(out, clean[i]);
		fclose(out);
		assert_int_equal(parse_profile_bytes(text, size, &profile), 0);
		assert_true(profile_is_for(&profile, "/u01/app/oracle/26/bin/oracle"));
		assert_false(profile_is_for(&profile, "/u01/app/oracle/260/bin/oracle"));
		assert_int_equal(profile.pointer_count, 2);
		assert_null(profile.pointers[0].symbol);
		assert_int_equal(profile.pointers[0].offset, -0xf350);
		assert_string_equal(profile.pointers[1].symbol, "ksupga_");
		assert_int_equal(profile.offsets[KSUSENUM].value, 3080);
		assert_int_equal(profile.offsets[KSUSEOPC].kind, OFFSET_SEARCHED);
		assert_int_equal(profile.offsets[KSUSETIM].kind, OFFSET_FROM_EVENT);
		function = profile_find_function(&profile, "kcbzvb");
		assert_string_equal(profile_find_value(function, "file"), "ecx");
		assert_string_equal(function->by[1], "u32(rdi + 8)");
		assert_string_equal(profile.events[0].name, "enq: TX - row lock contention");
		profile_free(&profile);
	}
}

TEST(quotes_and_no_break_spaces_are_accepted)
{
	static const char text[] = "[profile]\xc2\xa0\n"
				   "\xc2\xa0home\xc2\xa0=\xc2\xa0\"/u01/26\"\xc2\xa0\n"
				   "[f]\n"
				   "file = 'ecx'  # don't change\n"
				   "by = \"file\", \"edx\"\n"
				   "check = \"a #\" == str(rdi) || str(rdi) == \"b\"\n"
				   "[processes]\n"
				   "background = \"x_\", \"y_\"\n"
				   "[events]\n"
				   "7 = \"log\xc2\xa0"
				   "file sync\"\n";
	struct profile profile;

	assert_int_equal(parse_profile_bytes(text, strlen(text), &profile), 0);
	assert_string_equal(profile.home, "/u01/26");
	assert_string_equal(profile_find_value(profile.functions, "file"), "ecx");
	assert_string_equal(profile.functions->by[1], "edx");
	assert_string_equal(profile.functions->check, "\"a #\" == str(rdi) || str(rdi) == \"b\"");
	assert_int_equal(profile.rule_count, 2);
	assert_string_equal(profile.rules[0].prefix, "x_");
	assert_string_equal(profile.events[0].name, "log file sync");
	profile_free(&profile);
}

TEST(a_bad_profile_gets_its_line_and_the_cause)
{
	static const struct {
		const char *text, *says;
	} cases[] = {
		{ "Our 26ai profile\n[session]\n", "line 1: this is no [section]" },
		{ "sid = 4\n", "line 1: sid comes before the first [section]" },
		{ "[session]\n\nKSUSEXYZ = 4\n", "line 3: [session] has no KSUSEXYZ" },
		{ "[session]\nKSUSENUM = 2,168\n", "line 2: '2,168' is not a number" },
		{ "[session]\nKSUSENUM = 70000\n", "is above 65535" },
		{ "[session]\nKSUSENUM = search\n", "'search' is no offset" },
		{ "[session]\nKSUSENUM = 4\nksusenum = 8\n", "line 3: ksusenum is given twice" },
		{ "[session]\nKSUSENUM = 4\n", "needs pointer, KSUSEOPC and KSUSETIM" },
		{ "[session]\npointer = 24\n", "starts with fsbase or a symbol" },
		{ "[events]\n99999 = x\n", "no event number" },
		{ "[my function]\na = edi\n", "neither a function nor a known section" },
		{ "[f, g]\na = edi\n", "a section describes one function" },
		{ "[f]\na =\n", "a has no value" },
	};
	struct profile profile;

	array_for_each(each, cases, ARRAY_SIZE(cases)) {
		assert_int_equal(parse_profile_bytes(each->text, strlen(each->text), &profile), -1);
		if (!strstr(error_text(), each->says))
			fail_msg("%s", error_text());
		profile_free(&profile);
	}
	assert_int_equal(parse_profile_bytes("\xff\xfe[\0f\0]\0\n\0", 10, &profile), -1);
	assert_non_null(strstr(error_text(), "UTF-16"));
	profile_free(&profile);
}

TEST(a_damaged_profile_is_read_or_refused_by_name)
{
	for (int round = 0; round < 3000; round++) {
		char text[1024], *end = text;
		struct profile profile;

		for (size_t i = 0; i < ARRAY_SIZE(clean); i++)
			end += sprintf(end, "%s\n", clean[i]);
		for (int damage = 0; damage < 3; damage++)
			text[random_below(end - text)] = "[]=,+-( \n0x\"#\xff"[random_below(15)];
		if (parse_profile_bytes(text, end - text, &profile))
			assert_memory_equal(error_text(), "site.ini", strlen("site.ini"));
		profile_free(&profile);
	}
}

TEST(process_names_give_their_instance)
{
	static const char *const cases[][2] = {
		{ "ora_pmon_orcl", "orcl" },
		{ "ora_u004_sales_eu", "sales_eu" },
		{ "oracleORCL1 (LOCAL=NO)", "ORCL1" },
		{ "asm_pmon_+ASM1", "+ASM1" },
		{ "oracle+ASM1_asmb_orcl1 (DESCRIPTION=(LOCAL=YES))", "+ASM1" },
		{ "oraclesales_eu (LOCAL=NO)", "sales_eu" },
		{ "db_pmon_FREE", "FREE" },
		{ "mdb_pmon_-MGMTDB", "-MGMTDB" },
		{ "oracle", NULL },
		{ "db_dump", NULL },
		{ "/u01/bin/tnslsnr", NULL },
		{ "", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t length;
		const char *sid =
			ot_group_name(profiles.rules, profiles.rule_count, cases[i][0], &length);
		char *copy __free = sid ? xstrndup(sid, length) : NULL;

		assert_string_equal(copy ?: "none", cases[i][1] ?: "none");
	}
}

TEST(idle_events_are_told_from_their_lookalikes)
{
	assert_true(event_is_idle("SQL*Net message from client"));
	assert_true(event_is_idle("smon timer"));
	assert_true(event_is_idle("DIAG idle wait"));
	assert_false(event_is_idle("SQL*Net message from dblink"));
	assert_false(event_is_idle("SQL*Net more data from client"));
	assert_false(event_is_idle("PX Deq: Slave Session Stats"));
	assert_false(event_is_idle("rdbms ipc reply"));
}

static const struct profile *built_in(const char *name)
{
	array_for_each(profile, profiles.items, profiles.count)
		if (!strcmp(profile->name, name))
			return profile;
	return NULL;
}

/* Records of random bytes, each with its wait at the given offset and a sid of its own. */
static struct sampling sampling_at(int32_t event, int32_t sid, uint16_t count)
{
	struct sampling sampling = { .slot_count = 1 };

	for (uint16_t i = 1; i <= count; i++) {
		struct wait_sample *sample = array_push(sampling.samples, sampling.sample_count);

		for (size_t at = 0; at < SAMPLED_BYTES; at++)
			sample->record[at] = random_word();
		sample->session = 0x60000000 + i * 10216;
		sample->event = 1 + random_below(2000);
		sample->wait_us = 1 + random_below(100000);
		memcpy(sample->record + event, &sample->event, sizeof(uint16_t));
		memcpy(sample->record + event + 30, &sample->wait_us, sizeof(uint32_t));
		memcpy(sample->record + sid, &i, sizeof(i));
	}
	return sampling;
}

TEST(a_layout_holds_only_where_live_waits_agree)
{
	struct sampling sampling = sampling_at(2066, 2168, 8);
	struct layout layout;

	assert_false(layout_holds(built_in("12.1"), &sampling, 0, &layout));
	assert_true(layout_holds(built_in("19c"), &sampling, 0, &layout));
	assert_true(layout.never_failed);
	assert_int_equal(layout.offsets[KSUSENUM], 2168);
	assert_int_equal(layout.offsets[KSUUDLNA], NO_OFFSET);

	sampling.samples[0].event++;
	memcpy(sampling.samples[1].record + 2168, sampling.samples[2].record + 2168, 2);
	assert_true(layout_holds(built_in("19c"), &sampling, 0, &layout));
	assert_false(layout.never_failed);
	assert_int_equal(layout.offsets[KSUSENUM], NO_OFFSET);

	sampling.samples[3].wait_us++;
	sampling.samples[4].wait_us++;
	assert_false(layout_holds(built_in("19c"), &sampling, 0, &layout));
	free(sampling.samples);
}

TEST(a_search_finds_the_wait_wherever_it_is)
{
	for (int round = 0; round < 20; round++) {
		int32_t event = 3100 + 2 * (int32_t)random_below(4000);
		struct sampling sampling = sampling_at(event, 3080, 1 + random_below(3));
		struct layout layout;

		assert_true(layout_holds(built_in("23ai"), &sampling, 0, &layout));
		assert_int_equal(layout.offsets[KSUSEOPC], event);
		assert_int_equal(layout.offsets[KSUSEP3], event + 22);
		free(sampling.samples);
	}
}

static int load_built_in(void **state)
{
	(void)state;
	setenv("ORATRACE_PROFILES", "/nonexistent", 1);
	return profiles_load();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_untidy_profile_reads_like_a_clean_one),
		cmocka_unit_test(quotes_and_no_break_spaces_are_accepted),
		cmocka_unit_test(a_bad_profile_gets_its_line_and_the_cause),
		cmocka_unit_test(a_damaged_profile_is_read_or_refused_by_name),
		cmocka_unit_test(process_names_give_their_instance),
		cmocka_unit_test(idle_events_are_told_from_their_lookalikes),
		cmocka_unit_test(a_layout_holds_only_where_live_waits_agree),
		cmocka_unit_test(a_search_finds_the_wait_wherever_it_is),
	};

	return cmocka_run_group_tests(tests, load_built_in, NULL);
}
