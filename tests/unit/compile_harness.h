/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a query for a probe point, and runs it on the module's own verifier and interpreter. */
#ifndef TESTS_COMPILE_HARNESS_H
#define TESTS_COMPILE_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "probe/point.h"
#include "util/alloc.h"

/* cmocka has one of its own. */
#undef fail
#include <cmocka.h>

#include "core_harness.h"

enum {
	REG_R9 = 8,
	REG_R8,
	REG_RAX,
	REG_RCX,
	REG_RDX,
	REG_RSI,
	REG_RDI,
	REG_RIP = 16
};

struct rig {
	struct compiled compiled;
	struct ot_probe_spec spec;
	struct ot_store store;
	struct ot_machine *machine;
	struct ot_step *steps[OT_PHASES];
	u64 *regs;
};

static inline void rig_free(struct rig *rig)
{
	for (int phase = 0; phase < OT_PHASES; phase++)
		free(rig->steps[phase]);
	if (rig->machine)
		fake_machine_free(rig->machine);
	compiled_free(&rig->compiled);
}

static inline void rig_verify(struct rig *rig, enum ot_phase phase)
{
	const struct program *program = &rig->compiled.programs[phase];
	char error[OT_MESSAGE_SIZE] = "";
	u32 used = 0;

	if (!program->count)
		return;
	rig->steps[phase] = calloc(program->count, sizeof(struct ot_step));
	ot_verify_program(program->insns, program->count, &rig->store, ~0U, rig->steps[phase],
			  &used, error);
	assert_string_equal(error, "");
}

/* Gives false if the compiler refused the query. What it accepts, the verifier must. */
static inline bool rig_load(struct rig *rig, const struct query *query, const struct scope *scope,
			    enum pairing pairing)
{
	*rig = (struct rig){ .spec = { .name = "test", .nr_tables = !query->emits } };
	if (query_compile(query, scope, pairing, &rig->compiled)) {
		compiled_free(&rig->compiled);
		return false;
	}
	rig->spec.table[0] = rig->compiled.table;
	rig->spec.thread_vars = rig->compiled.thread_vars;
	rig->spec.frame_vars = rig->compiled.frame_vars;
	assert_null(ot_verify_spec(&rig->spec));
	ot_store_init(&rig->store, &rig->spec, NULL);
	for (int phase = 0; phase < OT_PHASES; phase++)
		rig_verify(rig, phase);
	rig->machine = fake_machine(&rig->store);
	rig->regs = rig->machine->space[OT_REG];
	return true;
}

static inline bool rig_load_at(struct rig *rig, const struct query *query,
			       const struct point *point, enum pairing pairing)
{
	struct point_scope names;

	point_scope_init(&names, point, pairing == PAIRING_APART);
	return rig_load(rig, query, &names.scope, pairing);
}

static const struct point a_function = { .kind = POINT_FUNCTION, .name = "work" };

/* Gives false if the program declined. No program leaves anything in temporaries for another. */
static inline bool rig_run(struct rig *rig, enum ot_phase phase)
{
	memset(rig->machine->temp, 0x5a, sizeof(rig->machine->temp));
	return !rig->steps[phase] || ot_run(rig->machine, rig->steps[phase], true);
}

static inline void rig_enter(struct rig *rig)
{
	memset(rig->machine->space[OT_FRAME], 0, rig->spec.frame_vars * sizeof(u64));
}

static inline void rig_return(struct rig *rig, s64 retval, s64 latency)
{
	memset(rig->regs, 0xa5, OT_REGS * sizeof(u64));
	rig->regs[REG_RAX] = retval;
	rig->machine->field[OT_FIELD_LATENCY] = latency;
	rig_run(rig, OT_PHASE_EXIT);
}

static inline void rig_forget(struct rig *rig)
{
	ot_machine_clear(rig->machine);
	ot_store_clear(&rig->store);
}

/* The row that was made last, or NULL. */
static inline const struct ot_row *rig_row(struct rig *rig)
{
	static struct ot_row_buffer buffer;
	struct ot_table *table = &rig->store.table[0];

	return table->newest && ot_table_read(table, table->newest, &buffer) ? &buffer.row : NULL;
}

static inline u64 rig_losses(const struct rig *rig)
{
	u64 sum = 0;

	for (int loss = 0; loss < OT_LOSSES; loss++)
		sum += rig->machine->lost[loss];
	return sum;
}

#endif
