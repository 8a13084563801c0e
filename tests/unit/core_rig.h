/* SPDX-License-Identifier: GPL-2.0 */
/* A probe with one table, fed through the interpreter as a handler would feed it. */
#ifndef TESTS_CORE_RIG_H
#define TESTS_CORE_RIG_H

#include <assert.h>

#include "core_harness.h"

#define RIG_MAX_CPUS 512

struct rig {
	struct ot_probe_spec spec;
	struct ot_store store;
	struct ot_step step;
	unsigned int cpus;
	struct ot_machine *machine[RIG_MAX_CPUS];
};

static inline struct rig *rig_create(const struct ot_table_spec *table, unsigned int cpus)
{
	struct ot_insn record = { .op = OT_OP_RECORD,
				  .flags = OT_INSN_LAST,
				  .count = 1 + table->nr_columns };
	struct rig *rig = calloc(1, sizeof(*rig));
	char error[OT_MESSAGE_SIZE];
	bool accepted;
	u32 used = 0;

	strcpy(rig->spec.name, "rig");
	rig->spec.nr_tables = 1;
	rig->spec.table[0] = *table;
	assert(!ot_verify_spec(&rig->spec));
	ot_store_init(&rig->store, &rig->spec, NULL);
	for (unsigned int i = 0; i < record.count; i++)
		record.operand[i] = (struct ot_operand){ OT_REG, i, ~0ULL };
	accepted =
		ot_verify_program(&record, 1, &rig->store, OT_USES_REGS, &rig->step, &used, error);
	assert(accepted);
	for (rig->cpus = 0; rig->cpus < cpus; rig->cpus++)
		rig->machine[rig->cpus] = fake_machine(&rig->store);
	return rig;
}

static inline void rig_free(struct rig *rig)
{
	for (unsigned int cpu = 0; cpu < rig->cpus; cpu++)
		fake_machine_free(rig->machine[cpu]);
	free(rig);
}

/* Gives whether it was recorded. The key has OT_MAX_COLUMNS words. */
static inline bool rig_record(struct rig *rig, unsigned int cpu, const u64 *key, s64 value)
{
	struct ot_machine *machine = rig->machine[cpu];
	u64 full = machine->lost[OT_LOSS_TABLE_FULL];

	machine->space[OT_REG][0] = value;
	memcpy(&machine->space[OT_REG][1], key, OT_MAX_COLUMNS * sizeof(*key));
	return ot_run(machine, &rig->step, true) && machine->lost[OT_LOSS_TABLE_FULL] == full;
}

static inline u64 rig_lost(const struct rig *rig, enum ot_loss loss)
{
	u64 lost = 0;

	for (unsigned int cpu = 0; cpu < rig->cpus; cpu++)
		lost += rig->machine[cpu]->lost[loss];
	return lost;
}

#endif
