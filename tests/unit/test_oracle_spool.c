// SPDX-License-Identifier: GPL-2.0
/* One small database, as SQL*Plus and editors save it in many ways. */
#include <stdio.h>

#include "oracle/spool_profile.h"
#include "report_harness.h"

#define COLUMNS "KSUSEOPC       2066\nKSUSETIM       2096\nCON_ID            0\n"
#define HEADING \
	"    EVENT# NAME                 WAIT_CLASS\n---------- -------------------- ----------\n"

static const struct {
	unsigned int id;
	const char *name;
	bool is_idle;
} events[] = {
	{ 0, "null event", false },
	{ 2, "SQL*Net message from client", true },
	{ 197, "gc current multi block 2-way", false },
	{ 1024, "enq: XY - a, b Commit", false },
};

static const char *const forms[] = {
	/* The script's. */
	"\nKQFCONAM     KQFCOOFF\n---------- ----------\n" COLUMNS "\n3 rows selected.\n\n\n"
	"    EVENT# NAME                           WAIT_CLASS\n"
	"---------- ------------------------------ ----------\n"
	"         0 null event                     Other\n"
	"         2 SQL*Net message from client    Idle\n"
	"       197 gc current multi block 2-way   Cluster\n"
	"      1024 enq: XY - a, b Commit          Other\n\n4 rows selected.\n",

	/* No settings: echo, tabs, two lines to a row, pages, and a language of its own. */
	"SQL> select c.kqfconam, c.kqfcooff\n  2  from x$kqfco c\n  3* where kqfconam in ('KSUSEOPC')\n"
	"\nKQFCONAM\n------------------\n  KQFCOOFF\n----------\nKSUSEOPC\t\t\n      2066\n\n"
	"KSUSESQL\n      2424\n\n\fKQFCONAM\n------------------\n  KQFCOOFF\n----------\n"
	"KSUSETIM\n      2096\n\nSYS@orcl> select event#, name,\n  2  wait_class from v$event_name;\n\n"
	"    EVENT# NAME\n---------- ------------------------------\nWAIT_CLASS\n----------\n"
	"\t 0 null event\nOther\n\n\t 2 SQL*Net message from client\nIdle\n\n\n"
	"\f    EVENT# NAME\n---------- ------------------------------\nWAIT_CLASS\n----------\n"
	"       197 gc current multi block 2-way\nCluster\n\n      1024 enq: XY - a, b Commit\nOther\n\n\n"
	"4 Zeilen ausgew\xc3\xa4hlt.\n\nElapsed: 00:00:00.01\nSQL> spool off\n",

	/* Names wrapped inside their column: at a space, in a word, and in the last letter. */
	COLUMNS HEADING "         0 null event           Other\n"
			"         2 SQL*Net message from Idle\n            client\n\n"
			"       197 gc current multi blo Cluster\n           ck 2-way\n\n"
			"     1,024 enq: XY - a, b Commi Other\n           t\n",

	/* SET MARKUP CSV ON, saved on Windows. */
	"\xef\xbb\xbf\"KQFCONAM\",\"KQFCOOFF\"\r\n\"KSUSEOPC\",2066\r\n\"KSUSETIM\",\"2,096\"\r\n\r\n"
	"\"EVENT#\",\"NAME\",\"WAIT_CLASS\"\r\n0,\"null event\",\"Other\"\r\n"
	"2,\"SQL*Net message from client\",\"Idle\"\r\n197,\"gc current multi block 2-way\",\"Cluster\"\r\n"
	"1024,\"enq: XY - a, b Commit\",\"Other\"",

	/* No headings, a COLSEP and number formats, after a first try that failed. */
	"Layout of PROD, 2 Jan\nORA-00942: table or view does not exist\n"
	"ksuseopc |  2.066\nksusetim |  2 096,00\n"
	"   0|null event |Other\n   2|SQL*Net message from client|Idle\n"
	" 197|gc current multi block 2-way|Cluster\n1.024|enq: XY - a, b Commit|Other\n",
};

static int parse(const char *text, size_t length, struct spool *spool)
{
	FILE *file = fmemopen((void *)text, length, "r");
	int result;

	memset(spool, 0, sizeof(*spool));
	result = spool_parse(file, "the.lst", spool);
	fclose(file);
	return result;
}

TEST(every_form_reads_the_same)
{
	struct spool *spool __free = xcalloc(1, sizeof(*spool));

	array_for_each(form, forms, ARRAY_SIZE(forms)) {
		if (parse(*form, strlen(*form), spool))
			fail_msg("form %td: %s", form - forms, error_text());
		assert_int_equal(spool->offsets[KSUSEOPC], 2066);
		assert_int_equal(spool->offsets[KSUSETIM], 2096);
		assert_int_equal(spool->offsets[CON_ID], 0);
		assert_int_equal(spool->event_count, ARRAY_SIZE(events));
		array_for_each(event, events, ARRAY_SIZE(events)) {
			assert_string_equal(spool->events[event->id].name, event->name);
			assert_int_equal(spool->events[event->id].is_idle, event->is_idle);
		}
	}
}

TEST(failures_name_their_cause)
{
	static const char *const cases[][2] = {
		{ "  from x$kqfco c\n       *\nERROR at line 2:\nORA-00942: table or view does not exist\n",
		  "line 4: ORA-00942: table or view does not exist\nonly SYS" },
		{ "SP2-0640: Not connected\n", "SP2-0640" },
		{ COLUMNS HEADING
		  "         0 null event           Other\nERROR:\nORA-03113: end-of-file\n",
		  "ORA-03113" },
		{ "select c.kqfconam from dual;\n", "no offset of KSUSEOPC" },
		{ COLUMNS "KSUSEOPC 1602\n", "line 4: KSUSEOPC is at both 2066 and 1602" },
		{ COLUMNS "KSUSEOBJ ####\n", "'####' is no offset of KSUSEOBJ" },
		{ COLUMNS "KSUSEOBJ     4   3264\n", "is no offset of KSUSEOBJ" },
		{ COLUMNS "KSUSEOBJ 32", "ends in the middle" },
		{ "KQFCONAM KQFCOSIZ KQFCOOFF\n", "'KQFCOSIZ KQFCOOFF' is not a column" },
		{ COLUMNS HEADING "         0 null ev", "class of event 0 is missing" },
		{ COLUMNS HEADING "         0 null event           Other\n\n9 rows selected.\n",
		  "9 events were selected, but 1" },
		{ COLUMNS "1 one  Other\n1 uno  Other\n", "event 1 is both" },
		{ COLUMNS HEADING "     ##### null event           Other\n",
		  "start with an event's number" },
		{ COLUMNS "9000 many  Other\n", "9000 is no event number" },
		{ COLUMNS "1 \033[2J  Other\n", "holds a character" },
		{ "<p>\n<table border='1'>\n", "HTML" },
	};
	struct spool *spool __free = xcalloc(1, sizeof(*spool));

	array_for_each(one, cases, ARRAY_SIZE(cases))
		if (!parse((*one)[0], strlen((*one)[0]), spool) || !strstr(error_text(), (*one)[1]))
			fail_msg("expected '%s', and last had '%s'", (*one)[1], error_text());
	assert_int_equal(parse("\xff\xfeK\0Q\0", 6, spool), -1);
	assert_non_null(strstr(error_text(), "UTF-16"));
}

static void assert_profile_parses(const struct spool *spool, struct profile *profile)
{
	char *text __free = spool_preview(spool);
	FILE *file = fmemopen(text, strlen(text), "r");

	if (profile_parse(file, "preview", profile))
		fail_msg("%s in\n%s", error_text(), text);
	fclose(file);
}

TEST(whatever_is_accepted_gives_a_sound_profile)
{
	static const char bytes[] = " \t\n\r\f,;\"-.019>*[=#aI";
	struct spool *spool __free = xcalloc(1, sizeof(*spool));
	size_t accepted = 0;

	for (int round = 0; round < 1500; round++) {
		char *text __free = xstrdup(forms[round % ARRAY_SIZE(forms)]);
		struct profile profile;

		for (int change = 0; change < 3; change++)
			text[random_below(strlen(text))] = bytes[random_below(strlen(bytes))];
		if (parse(text, strlen(text), spool))
			continue;
		accepted++;
		assert_profile_parses(spool, &profile);
		assert_int_equal(profile.event_count, spool->event_count);
		array_for_each(event, profile.events, profile.event_count)
			assert_string_equal(event->name, spool->events[event->id].name);
		profile_free(&profile);
	}
	assert_in_range(accepted, 100, 1400);
}

TEST(an_import_keeps_what_the_known_version_has)
{
	static const char known[] = COLUMNS "KSUSESQH 2436\n", other[] = COLUMNS "KSUSESQH 2444\n";
	struct spool *spool __free = xcalloc(1, sizeof(*spool));
	struct profile profile;

	setenv("ORATRACE_PROFILES", "/nonexistent", true);
	assert_int_equal(profiles_load() || parse(known, strlen(known), spool), 0);
	assert_profile_parses(spool, &profile);
	assert_int_equal(profile.offsets[SQL_ID_HIGH].value, 2432);
	assert_non_null(profile_find_function(&profile, "kskthbwt"));
	profile_free(&profile);

	assert_int_equal(parse(other, strlen(other), spool), 0);
	assert_profile_parses(spool, &profile);
	assert_int_equal(profile.offsets[SQL_ID_HIGH].kind, OFFSET_UNKNOWN);
	profile_free(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_reads_the_same),
		cmocka_unit_test(failures_name_their_cause),
		cmocka_unit_test(whatever_is_accepted_gives_a_sound_profile),
		cmocka_unit_test(an_import_keeps_what_the_known_version_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
