// SPDX-License-Identifier: GPL-2.0
#include "stacks/plan.h"

#include <asm/ptrace.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "oracle/plan.h"
#include "oratrace/names.h"
#include "probe/catalog.h"
#include "util/alloc.h"

struct part {
	const struct stack_request *wanted;
	bool off_cpu;
};

struct report_text no_kernel_stack(void)
{
	return (struct report_text){ .id = ot_text_id("", 0, OT_TEXT_KERNEL_STACK),
				     .flags = OT_TEXT_KERNEL_STACK,
				     .bytes = "" };
}

static void record_time(struct assembler *as, struct ot_insn record, unsigned int table,
			struct ot_operand time)
{
	unsigned int none = assembler_label(as);

	record.aux = table;
	record.operand[0] = time;
	assembler_jump_if(as, time, range_only(0), none);
	assembler_emit(as, record);
	assembler_place(as, none);
}

/* The user stack is the last key, unless it has to be unwound here from a copy. */
static void record_with_user_stack(struct assembler *as, struct ot_insn record,
				   const struct part *part, struct ot_operand kernel_stack)
{
	const struct ot_operand queued =
		part->off_cpu ? operand_at(OT_FIELD, OT_FIELD_QUEUED) : operand_constant(0);
	struct ot_insn copy = { .op = OT_OP_STACK_COPY,
				.imm = record.aux,
				.operand = { record.operand[0], queued } };

	record.operand[record.count++] = kernel_stack;
	copy.count = EVENT_TIMES + record.count - 1;
	memcpy(&copy.operand[EVENT_TIMES], &record.operand[1],
	       (record.count - 1) * sizeof(record.operand[0]));
	assembler_emit(as, (struct ot_insn){ .op = OT_OP_TEXT_STACK, .imm = OT_STACK_CHAIN });
	record.operand[record.count++] = assembler_compute(
		as,
		part->wanted->frame_pointers ? (struct ot_insn){ .op = OT_OP_TEXT_KEEP } : copy);
	if (part->off_cpu) {
		record_time(as, record, record.aux, record.operand[0]);
		record_time(as, record, record.aux + 1, queued);
	} else {
		assembler_emit(as, record);
	}
}

static struct ot_operand kernel_stack(struct assembler *as, enum ot_stack kind)
{
	assembler_emit(as, (struct ot_insn){ .op = OT_OP_TEXT_STACK, .imm = kind });
	return assembler_compute(as, (struct ot_insn){ .op = OT_OP_TEXT_KEEP });
}

/* Most samples are in user mode, and then take no step for the kernel's stack. */
static void record_sample(struct assembler *as, struct ot_insn record, const struct part *part)
{
	unsigned int in_user_mode = assembler_label(as), done = assembler_label(as);

	assembler_jump_if(as, operand_at(OT_REG, offsetof(struct pt_regs, rip) / sizeof(long)),
			  range_between(0, INT64_MAX), in_user_mode);
	record_with_user_stack(as, record, part, kernel_stack(as, OT_STACK_INTERRUPTED));
	assembler_jump(as, done);
	assembler_place(as, in_user_mode);
	record_with_user_stack(as, record, part, operand_constant((int64_t)no_kernel_stack().id));
	assembler_place(as, done);
}

static int record_stack(struct stage *stage, const struct ot_insn *insn, void *context)
{
	const struct part *part = context;
	struct assembler *as = &stage->as;

	if (insn->count - 1 + STACK_KEYS > OT_MAX_COLUMNS)
		return fail(
			"beside the stacks there is room for %d keys, and session fields bring instance",
			OT_MAX_COLUMNS - STACK_KEYS);
	if (part->off_cpu)
		record_with_user_stack(as, *insn, part, kernel_stack(as, OT_STACK_KERNEL));
	else
		record_sample(as, *insn, part);
	return 0;
}

static void name_table(struct ot_table_spec *table, const char *name)
{
	snprintf(table->name, sizeof(table->name), "%s", name);
}

static int plan_part(struct plan *plan, struct request request, const char *what, struct part part)
{
	struct ot_table_spec *table = &plan->spec.table[plan->spec.nr_tables];

	request.what = what;
	request.hist = part.off_cpu ? "blocked" : NULL;
	plan->defaults =
		(struct extension){ .table = plan->spec.nr_tables,
				    .hooks = { .record = record_stack, .context = &part } };
	if (oracle_plan_elsewhere(plan, &request))
		return -1;
	plan->defaults = (struct extension){ 0 };
	table->column[table->nr_columns++] =
		(struct ot_column){ .name = "kstack", .type = OT_COLUMN_TEXT };
	table->column[table->nr_columns++] =
		(struct ot_column){ .name = "ustack", .type = OT_COLUMN_TEXT };
	name_table(table, part.off_cpu ? TABLE_BLOCKED : TABLE_ON_CPU);
	if (part.off_cpu) {
		table[1] = table[0];
		name_table(&plan->spec.table[plan->spec.nr_tables++], TABLE_QUEUED);
	}
	return 0;
}

static int add_up_short_waits(struct plan *plan)
{
	struct assembler as = { 0 };

	assembler_emit(&as,
		       (struct ot_insn){ .op = OT_OP_RECORD,
					 .aux = plan->spec.nr_tables,
					 .count = 1,
					 .operand = { operand_at(OT_FIELD, OT_FIELD_LATENCY) } });
	plan->spec.table[plan->spec.nr_tables++] = (struct ot_table_spec){
		.name = TABLE_SHORT, .kind = OT_TABLE_SUM, .flags = OT_TABLE_TIME, .scale = 1
	};
	return assembler_finish(&as, &plan->sites[plan->site_count - 1].programs[OT_PHASE_ORIGIN]);
}

static int plan_off_cpu(struct plan *plan, const struct request *request,
			const struct stack_request *wanted)
{
	char *what __free = xasprintf(OFF_CPU_PREFIX "%" PRIu64, wanted->least_ns);

	if (plan_part(plan, *request, what, (struct part){ wanted, true }))
		return -1;
	/* No filter runs for them, so beside one their sum would mean nothing. */
	return wanted->least_ns && !request->where ? add_up_short_waits(plan) : 0;
}

int stacks_plan(const struct stack_request *wanted, const struct request *request,
		struct plan *plan)
{
	char *timer __free = xasprintf(TIMER_PREFIX "%u", wanted->hz);
	struct request keyed = *request;

	if (!keyed.by_count)
		keyed.by[keyed.by_count++] = "comm";
	if (plan_begin(request, plan) || (wanted->off_cpu && plan_off_cpu(plan, &keyed, wanted)) ||
	    (wanted->hz && plan_part(plan, keyed, timer, (struct part){ wanted, false })))
		return -1;
	/* Unwinding its own samples would give it more of them. */
	plan->spec.flags |= OT_PROBE_NOT_CREATOR;
	return plan_finish(plan, request);
}
