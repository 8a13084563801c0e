/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whatever the verifier accepts must run without a fault that the sanitizers see, must not depend
 * on what earlier hits left behind, and must do the same on the fast paths as on the general one.
 */
#ifndef TESTS_CORE_COMPARE_H
#define TESTS_CORE_COMPARE_H

#include "core_programs.h"
#include "core_test.h"

#define RUNS 6

static inline bool run_generally(struct ot_machine *machine, const struct ot_step *steps)
{
	for (const struct ot_step *step = steps;;) {
		enum ot_outcome outcome = ot_step_run(machine, step);

		if (outcome == OT_DECLINED)
			return false;
		if (outcome == OT_GO_ON && step->insn.flags & OT_INSN_LAST)
			return true;
		step = outcome == OT_BRANCH ? &steps[step->insn.branch] : step + 1;
	}
}

/* Both get the same event, but different leftovers. */
static inline void prepare_hit(struct ot_machine *const machines[2], bool new_event)
{
	for (unsigned int i = 0; new_event && i < 3; i++) {
		machines[0]->space[OT_REG][i] = machines[1]->space[OT_REG][i] = likely_value();
		machines[0]->field[i] = machines[1]->field[i] = likely_value();
	}
	for (unsigned int side = 0; side < 2; side++) {
		memset(machines[side]->temp, 0x40 + side, sizeof(machines[side]->temp));
		for (unsigned int i = 0; i < OT_TEXT_REGISTERS; i++)
			machines[side]->text[i].length = 0x40000000 + side;
	}
}

static inline void compare_tables(struct ot_table *table, struct ot_table *other_table)
{
	struct ot_line *line = table->newest, *other = other_table->newest;
	static struct ot_row_buffer rows[2];

	for (; line && other; line = line->next, other = other->next) {
		ot_table_read(table, line, &rows[0]);
		ot_table_read(other_table, other, &rows[1]);
		assert_memory_equal(&rows[0], &rows[1],
				    sizeof(rows->row) +
					    rows->row.nr_buckets * sizeof(*rows->bucket));
	}
	assert_ptr_equal(line, other);
}

static inline void run_both_ways(const struct ot_step *steps)
{
	struct ot_machine *machines[2];

	ot_store_init(&stores[1], &spec, NULL);
	machines[0] = fake_machine(&stores[0]);
	machines[1] = fake_machine(&stores[1]);
	/* Each event comes twice, since a fast path needs the cell that the first makes. */
	for (unsigned int run = 0; run < RUNS; run++) {
		prepare_hit(machines, run % 2 == 0);
		assert_int_equal(ot_run(machines[0], steps, run % 3),
				 run_generally(machines[1], steps));
		assert_memory_equal(machines[0]->lost, machines[1]->lost,
				    sizeof(machines[0]->lost));
		assert_memory_equal(machines[0]->space[OT_THREAD], machines[1]->space[OT_THREAD],
				    (OT_THREAD_FIRST_FREE + spec.thread_vars) * sizeof(u64));
		assert_memory_equal(machines[0]->space[OT_FRAME], machines[1]->space[OT_FRAME],
				    spec.frame_vars * sizeof(u64));
	}
	assert_int_equal(machines[0]->space[OT_THREAD][OT_THREAD_GROUP], 0);
	for (unsigned int i = 0; i < spec.nr_tables; i++)
		compare_tables(&stores[0].table[i], &stores[1].table[i]);
	fake_machine_free(machines[0]);
	fake_machine_free(machines[1]);
}

static inline bool run_if_accepted(const struct ot_insn *insns, unsigned int count)
{
	struct ot_step *steps = verify(insns, count, EVERYTHING);
	bool accepted = steps;

	if (accepted)
		run_both_ways(steps);
	free(steps);
	return accepted;
}

#endif
