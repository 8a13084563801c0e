// SPDX-License-Identifier: GPL-2.0
/* What queries compile to, when they read their values, and what their errors say. */
#include "client/ring.h"
#include "compile_harness.h"
#include "oratrace/names.h"

#define BY(...) .keys = { __VA_ARGS__ }, .key_count = ARRAY_SIZE(((const char *[]){ __VA_ARGS__ }))
#define QUERY(...) (&(struct query){ __VA_ARGS__ })
#define LATENCY .value = "latency", .kind = OT_TABLE_HISTOGRAM
#define TEST(name) static void name(void **state __attribute__((unused)))

static struct rig rig;

static int clean_up(void **state)
{
	(void)state;
	rig_free(&rig);
	rig = (struct rig){ 0 };
	return 0;
}

static void load_at(const struct point *point, enum pairing pairing, const struct query *query)
{
	clean_up(NULL);
	if (!rig_load_at(&rig, query, point, pairing))
		fail_msg("%s", error_text());
}

static void load(const struct query *query)
{
	load_at(&a_function, PAIRING_CALL, query);
}

/* A letter for each instruction, with the programs of the three phases between bars. */
static void assert_code(const char *expected)
{
	static const char letters[OT_OPS + 1] = "_mx+-*/%&|^{}=<JLETtcskhRESQWNld";
	char code[OT_PHASES * (OT_MAX_INSNS + 1)], *end = code;

	for (int phase = 0; phase < OT_PHASES; phase++) {
		const struct program *program = &rig.compiled.programs[phase];

		array_for_each(insn, program->insns, program->count)
			*end++ = letters[insn->op];
		*end++ = '|';
	}
	end[-1] = '\0';
	assert_string_equal(code, expected);
}

static void assert_text(u64 id, const char *expected, unsigned int flags)
{
	const struct ot_text *text = ot_text_find(&rig.store.texts, id);

	assert_non_null(text);
	assert_int_equal(text->length, strlen(expected));
	assert_memory_equal(text->bytes, expected, text->length);
	assert_int_equal(text->flags, flags);
}

static bool enter(s64 arg0, s64 arg1)
{
	rig_enter(&rig);
	rig.regs[REG_RDI] = arg0;
	rig.regs[REG_RSI] = arg1;
	return rig_run(&rig, OT_PHASE_ENTRY);
}

TEST(common_queries_take_the_fewest_instructions)
{
	const struct {
		const struct query *query;
		const char *code;
	} cases[] = {
		{ QUERY(LATENCY), "||R" },
		{ QUERY(.where = "arg0 > 0", BY("arg1", "arg2")), "|JR|" },
		{ QUERY(.where = "arg0 >= 2 * 8 && arg0 < 1 << 10"), "|JR|" },
		{ QUERY(.where = "(int)arg0 < -1 || arg1 & 4"), "|JJR|" },
		{ QUERY(.where = "s16(arg0 + 8 + 2) != -3"), "|LJR|" },
		{ QUERY(BY("(u32)arg0", "esi & 0xff", "func")), "|R|" },
		{ QUERY(BY("arg0 >> 22 & 0x3ff")), "|}R|" },
		{ QUERY(.where = "u32(arg0) > 1", BY("u32(arg0)")), "|LJR|" },
		{ QUERY(.where = "contains(str(arg0), 'x')", BY("str(arg0)")), "|thJkR|" },
		{ QUERY(.where = "func == 'work' && 2 > 1"), "|R|" },
		{ QUERY(.where = "func != 'work'"), "|_|" },
		{ QUERY(LATENCY, .where = "latency > 1ms && arg0 == 3"), "|Jd|JR" },
		{ QUERY(LATENCY, BY("u32(arg0 + 4)")), "|L|R" },
		{ QUERY(LATENCY, BY("comm"), .has_quota = true), "||ckQR" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		load(cases[i].query);
		assert_code(cases[i].code);
	}
}

TEST(arguments_are_read_at_entry)
{
	load(QUERY(LATENCY, BY("str(arg0)", "u8(arg0)", "str(arg0, retval)")));
	strcpy(fake.memory, "before");
	enter(FAKE_ADDRESS, 0);
	strcpy(fake.memory, "after");
	rig_return(&rig, 3, 1000);
	assert_text(rig_row(&rig)->key[0], "before", 0);
	assert_int_equal(rig_row(&rig)->key[1], 'b');
	assert_text(rig_row(&rig)->key[2], "aft", 0);
	assert_int_equal(rig.spec.table[0].flags, OT_TABLE_TIME);

	enter(FAKE_ADDRESS, 0);
	rig_return(&rig, -1, 1000);
	assert_text(rig_row(&rig)->key[2], "", 0);
}

TEST(a_system_call_is_read_at_its_exit)
{
	load_at(&(struct point){ .kind = POINT_SYSCALL, .name = "read" }, PAIRING_CALL,
		QUERY(LATENCY, .where = "arg0 == 3", BY("str(arg1)", "arg3")));
	assert_code("|Jd|tkR");
	assert_int_equal(rig.compiled.programs[OT_PHASE_EXIT].insns[2].operand[2].index, 7);
}

TEST(block_io_takes_its_task_at_the_origin)
{
	const struct point block = { .kind = POINT_IO };

	load_at(&block, PAIRING_REQUEST, QUERY(LATENCY, BY("device", "op")));
	assert_code("||R");
	load_at(&block, PAIRING_REQUEST,
		QUERY(LATENCY, .where = "op == 'write' && pid == 7 && device != 'vda'",
		      BY("comm")));
	assert_code("TJckd||JJR");
}

TEST(cut_and_unreadable_strings_are_marked)
{
	load(QUERY(BY("strn(arg0, 3)", "str(arg1)")));
	strcpy(fake.memory, "abcdef");
	enter(FAKE_ADDRESS, 8);
	assert_text(rig_row(&rig)->key[0], "abc", OT_TEXT_CUT);
	assert_text(rig_row(&rig)->key[1], "", OT_TEXT_UNREADABLE);
}

TEST(events_carry_values_and_texts)
{
	const struct ot_event *event = (const struct ot_event *)fake.event;
	const struct event_field *fields = rig.compiled.fields;

	load(QUERY(.emits = true, .table = 9, .where = "comm != 'x'",
		   BY("str(arg0)", "arg1", "comm", "str(arg0 + 1)", "str(arg0 + 2)",
		      "str(arg0 + 3)")));
	strcpy(fake.memory, "abcdef");
	strcpy(fake.comm, "task");
	enter(FAKE_ADDRESS, 42);
	assert_int_equal(event->kind, 9);
	assert_int_equal(event->nr_texts, OT_TEXT_REGISTERS);
	assert_int_equal(event_values(event)[fields[1].index], 42);
	assert_memory_equal(event_text_bytes(event_text(event, fields[0].index)), "abcdef", 6);
	assert_memory_equal(event_text_bytes(event_text(event, fields[2].index)), "task", 4);
	assert_memory_equal(event_text_bytes(event_text(event, fields[4].index)), "cdef", 4);
	assert_false(fields[5].is_text);
	assert_text(event_values(event)[fields[5].index], "def", 0);
}

TEST(strings_in_quotes_become_labels)
{
	load(QUERY(BY("arg0 < 10 ? 'small' : arg0 < 100 ? \"me\\x64ium\" : 'large'")));
	enter(50, 0);
	assert_int_equal(rig_row(&rig)->key[0], literal_value("medium"));
	assert_int_equal(rig.spec.table[0].column[0].label_set, LABEL_SET_LITERALS);
	assert_int_equal(rig.compiled.literal_count, 3);
}

static void span_event(enum ot_phase phase, s64 arg0, u64 now)
{
	fake.task[OT_TASK_NOW] = now;
	rig.regs[REG_RDI] = arg0;
	rig_run(&rig, phase);
}

TEST(spans_nest_and_say_what_they_lose)
{
	load_at(&a_function, PAIRING_APART, QUERY(LATENCY, .where = "arg0 != 0", BY("arg0")));
	span_event(OT_PHASE_EXIT, 0, 5);
	assert_int_equal(rig.machine->lost[OT_LOSS_UNPAIRED], 1);

	span_event(OT_PHASE_ENTRY, 1, 10);
	span_event(OT_PHASE_ENTRY, 0, 20);
	span_event(OT_PHASE_EXIT, 0, 30);
	assert_null(rig_row(&rig));
	span_event(OT_PHASE_EXIT, 0, 110);
	assert_int_equal(rig_row(&rig)->max, 100);

	span_event(OT_PHASE_ENTRY, 2, 200);
	span_event(OT_PHASE_ENTRY, 3, 210);
	span_event(OT_PHASE_EXIT, 0, 217);
	span_event(OT_PHASE_EXIT, 0, 300);
	assert_int_equal(rig_row(&rig)->key[0], 3);
	assert_int_equal(rig_row(&rig)->count, 1);
	assert_int_equal(rig_row(&rig)->max, 7);
	assert_int_equal(rig.machine->lost[OT_LOSS_NO_RETURN], 1);
	assert_int_equal(rig_losses(&rig), 2);
}

TEST(usdt_operands_of_every_form)
{
	static const char *const operands[] = {
		"-4@$-7", "-1@%ah", "2@%di", "-2@2(%rsi)", "1@-1(%rsi,%rdx,4)", "8@%xmm0"
	};
	struct point point = { .kind = POINT_USDT, .name = "a:b", .operand_count = 6 };
	const s64 expected[] = { -7, -2, 0x8765, -3, 9 };

	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		point.operands[i] = operand_parse(operands[i], NULL, 0);
	load_at(&point, PAIRING_CALL, QUERY(BY("arg0", "arg1", "arg2", "arg3", "arg4")));
	memcpy(fake.memory, "\0\0\xfd\xff\0\0\0\x09", 8);
	rig.regs[REG_RAX] = 0x11fe22;
	rig.regs[REG_RDX] = 2;
	enter(0x12348765, FAKE_ADDRESS);
	assert_memory_equal(rig_row(&rig)->key, expected, sizeof(expected));
	clean_up(NULL);
	assert_false(rig_load_at(&rig, QUERY(BY("arg5")), &point, PAIRING_CALL));
	assert_non_null(strstr(error_text(), "arg5 is not available"));
}

static const struct definition profile[] = {
	{ .name = "session", .operand = { OT_TEMP, 0, UINT64_MAX }, .when = WHEN_LAST },
	{ .name = "sid",
	  .kind = DEFINED_AS_EXPRESSION,
	  .text = "u16(session + 2)",
	  .shown = { .label_name = "user", .label_set = LABEL_SET_FIRST_FREE, .greatest = 99 } },
	{ .name = "status", .kind = DEFINED_AS_EXPRESSION, .text = "eax", .when = WHEN_EXIT },
	{ .name = "serial#", .kind = DEFINED_AS_UNAVAILABLE, .text = "no layout holds" },
	{ .name = "ping", .kind = DEFINED_AS_EXPRESSION, .text = "pong + 1" },
	{ .name = "pong", .kind = DEFINED_AS_EXPRESSION, .text = "ping" },
};

static const struct scope profile_scope = { .definitions = profile, .count = ARRAY_SIZE(profile) };

static int find_session(struct stage *stage, void *context)
{
	struct ot_operand session;

	(void)context;
	if (!stage->is_last)
		return 0;
	if (stage_evaluate(stage, "rdi", &session))
		return -1;
	assembler_jump_if(&stage->as, session, range_only(0), LABEL_DECLINE);
	assembler_move(&stage->as, operand_at(OT_TEMP, 0), session);
	stage->out_of_range = assembler_label(&stage->as);
	return 0;
}

static int wake_on_bad_key(struct stage *stage, void *context)
{
	(void)context;
	if (stage->is_last) {
		assembler_place(&stage->as, stage->out_of_range);
		assembler_emit(&stage->as, (struct ot_insn){ .op = OT_OP_WAKE });
	}
	return 0;
}

TEST(a_caller_adds_names_and_code)
{
	const struct query *query =
		QUERY(BY("SID", "status"),
		      .hooks = { .prelude = find_session, .epilogue = wake_on_bad_key });

	assert_true(query_uses(query, &profile_scope, "session"));
	assert_false(query_uses(query, NULL, "session"));
	assert_false(query_uses(QUERY(.where = "ping == 'sid'"), &profile_scope, "sid"));
	assert_true(rig_load(&rig, query, &profile_scope, PAIRING_CALL));
	assert_string_equal(rig.spec.table[0].column[0].label_name, "user");
	for (char sid = 99; sid <= 100; sid++) {
		assert_false(rig.store.wake);
		memcpy(fake.memory, (char[]){ 0, 0, sid, 0 }, 4);
		enter(FAKE_ADDRESS, 0);
		rig_return(&rig, 0x100000005, 0);
		assert_int_equal(rig_row(&rig)->key[0], 99);
		assert_int_equal(rig_row(&rig)->key[1], 5);
	}
	assert_true(rig.store.wake);
}

static void assert_refused(const char *where, const char *words)
{
	struct point_scope names;
	struct scope scope = profile_scope;

	point_scope_init(&names, &a_function, false);
	scope.outer = &names.scope;
	assert_false(rig_load(&rig, QUERY(.where = where), &scope, PAIRING_CALL));
	if (!strstr(error_text(), words))
		fail_msg("%s gave: %s", where, error_text());
}

TEST(errors_name_the_cause_and_the_column)
{
	static const char *const cases[][2] = {
		{ "arg0 + ", "column 8: expected a value, but the expression ends" },
		{ "1 +\tretvl", "did you mean retval?" },
		{ "1 +\tretvl", "\n    1 + retvl\n        ^" },
		{ "zzz", "The names here are session, sid, status, ping, pong, arg0," },
		{ "arg0 = 1", "column 6: write == to compare" },
		{ "arg0 and arg1", "write && for and" },
		{ "(arg0", "expected )" },
		{ "arg0 arg1", "expected an operator" },
		{ "%rzz", "there is no register rzz" },
		{ "comm", "this is text, where a number is needed" },
		{ "arg0 == 'x'", "str() reads the text at an address" },
		{ "comm == str(arg0)", "string in quotes" },
		{ "comm == 'x", "closing quote" },
		{ "1.5", "a number is whole" },
		{ "10min", "a number is whole" },
		{ "010", "no octal" },
		{ "99999999999999999999", "does not fit" },
		{ "99999999999s", "too long" },
		{ "arg0 / 0", "divides by zero" },
		{ "strlen(arg0)", "unknown function strlen" },
		{ "int(arg0)", "write (int)x for a cast, or s32(address)" },
		{ "contains(comm)", "write contains(text" },
		{ "strn(arg0, 4001) == ''", "from 1 to 4000" },
		{ "serial# > 1", "serial# is not available: no layout holds" },
		{ "ping", "ping is defined by itself" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

static void assert_repetition_refused(const char *format, int count, const char *words)
{
	char text[2 * EXPRESSION_MAX_LENGTH], *end = text;

	for (int i = 0; i < count; i++)
		end += sprintf(end, format, i);
	memcpy(end, "1", 2);
	assert_refused(text, words);
}

TEST(limits_are_errors)
{
	assert_repetition_refused("(", 100, "nested more than 48 deep");
	assert_repetition_refused("-", 100, "nested more than 48 deep");
	assert_repetition_refused("1+", 1100, "at most 2048 characters");
	assert_repetition_refused("rdi/", 300, "more than 256 instructions");
	assert_repetition_refused("(comm=='%d')+", 40, "operations on text");
	assert_repetition_refused("u8(rdi+%d)*retval+", 20, "than there is room for");
}

TEST(constants_and_lists)
{
	int64_t value;

	assert_int_equal(expression_constant(" 1.5ms + 2US", &value), 0);
	assert_int_equal(value, 1502000);
	assert_int_equal(expression_constant("arg0", &value), -1);
	assert_int_equal(expression_length("str(a, b) == ',', c"), strlen("str(a, b) == ','"));
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(common_queries_take_the_fewest_instructions),
		CASE(arguments_are_read_at_entry),
		CASE(a_system_call_is_read_at_its_exit),
		CASE(block_io_takes_its_task_at_the_origin),
		CASE(cut_and_unreadable_strings_are_marked),
		CASE(events_carry_values_and_texts),
		CASE(strings_in_quotes_become_labels),
		CASE(spans_nest_and_say_what_they_lose),
		CASE(usdt_operands_of_every_form),
		CASE(a_caller_adds_names_and_code),
		CASE(errors_name_the_cause_and_the_column),
		CASE(limits_are_errors),
		CASE(constants_and_lists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
