// SPDX-License-Identifier: GPL-2.0
#include "core_compare.h"

#define PROGRAMS 1500
#define MUTATIONS 12

static void accepted_programs_run_safely_and_alike_on_both_paths(void **state)
{
	struct ot_insn insns[MOST_INSNS], mutant[MOST_INSNS];
	unsigned int mutants_accepted = 0, seen[OT_OPS] = { 0 };

	(void)state;
	for (size_t i = 0; i < sizeof(fake.memory); i++)
		fake.memory[i] = random_below(4);
	for (unsigned int round = 0; round < PROGRAMS; round++) {
		unsigned int count = 1 + random_below(MOST_INSNS);

		grow_program(insns, count, EVERYTHING);
		assert_true(run_if_accepted(insns, count));
		for (unsigned int at = 0; at < count; at++)
			seen[insns[at].op]++;
		for (unsigned int i = 0; i < MUTATIONS; i++) {
			memcpy(mutant, insns, count * sizeof(*insns));
			mutate(&mutant[random_below(count)]);
			mutants_accepted += run_if_accepted(mutant, count);
		}
	}
	for (unsigned int op = 0; op < OT_OPS; op++)
		assert_true(seen[op]);
	assert_in_range(mutants_accepted, PROGRAMS, PROGRAMS * MUTATIONS * 3 / 4);
}

#define MOVE(...) .op = OT_OP_MOVE, .count = 1, __VA_ARGS__
#define TO_TEMP .result_space = OT_TEMP
#define END { .op = OT_OP_DECLINE }

static void each_refusal_names_its_cause(void **state)
{
	static const struct {
		const char *cause;
		struct ot_insn insns[2];
	} cases[] = {
		{ "0: unknown operation", { { .op = OT_OPS }, END } },
		{ "0: unknown flags", { { .flags = 2 }, END } },
		{ "1: it is never reached", { END, END } },
		{ "1: the program runs past its end", { { 0 }, { 0 } } },
		{ "1: its branch does not go forward",
		  { { 0 }, { .op = OT_OP_JUMP, .count = 2, .branch = 1 } } },
		{ "cannot be written", { { MOVE(.result_space = OT_REG) }, END } },
		{ "cannot be written", { { MOVE(.result_space = OT_THREAD) }, END } },
		{ "no such variable", { { MOVE(TO_TEMP, .result_index = OT_TEMPS) }, END } },
		{ "no such variable",
		  { { MOVE(TO_TEMP, .operand = { { OT_REG, OT_REGS, 0 } }) }, END } },
		{ "before it is written",
		  { { MOVE(TO_TEMP, .operand = { { OT_TEMP, 0, 0 } }) }, END } },
		{ "before it is read", { { .op = OT_OP_TEXT_KEEP, TO_TEMP }, END } },
		{ "no such table", { { .op = OT_OP_RECORD, .aux = 6, .count = 1 }, END } },
		{ "does not fit", { { .op = OT_OP_RECORD, .count = 1 }, END } },
		{ "site does not have", { { .op = OT_OP_EMIT }, END } },
	};

	(void)state;
	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(verify(cases[i].insns, 2, ~OT_USES_RING));
		if (!strstr(refusal, cases[i].cause))
			fail_msg("'%s' for '%s'", refusal, cases[i].cause);
	}
}

static void accepted_table_specs_take_any_value(void **state)
{
	unsigned int accepted = 0;

	(void)state;
	for (unsigned int round = 0; round < 3000; round++) {
		static struct ot_probe_spec mutant = { .name = "mutant", .nr_tables = 1 };
		struct ot_table_spec *table = mutant.table;
		const u64 key[OT_MAX_COLUMNS] = { 0 };
		struct rig *rig;

		*table = spec.table[random_below(spec.nr_tables)];
		((u8 *)&table->kind)[random_below((u8 *)table->column - (u8 *)&table->kind)] =
			random_below(256) >> random_below(8);
		if (ot_verify_spec(&mutant))
			continue;
		accepted++;
		rig = rig_create(table, 1);
		for (unsigned int i = 0; i < 20; i++)
			assert_true(rig_record(rig, 0, key, random_value()));
		assert_int_equal(read_row(rig->store.table, key)->row.count, 20);
		rig_free(rig);
	}
	assert_in_range(accepted, 500, 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(accepted_programs_run_safely_and_alike_on_both_paths),
		cmocka_unit_test(each_refusal_names_its_cause),
		cmocka_unit_test(accepted_table_specs_take_any_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
