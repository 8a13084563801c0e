// SPDX-License-Identifier: GPL-2.0
/* The sites whose events an explanation takes, added in the order of enum explain_kind. */
#include "oracle/names.h"
#include "oracle/plan.h"
#include "trace/explain.h"
#include "trace/io_site.h"
#include "trace/timeline.h"
#include "util/alloc.h"

static int add_waits(struct trace *trace, const struct request *request)
{
	static const struct definition run_delay = { .name = "run_delay",
						     .kind = DEFINED_AS_TASK_VALUE,
						     .task_value = OT_TASK_RUN_DELAY };
	struct extension end = { .definitions = &run_delay,
				 .definition_count = 1,
				 .keys = { "run_delay", "event_id", "wait_time" },
				 .table = EXPLAIN_WAIT_END };
	struct extension begin = { .definitions = &run_delay,
				   .definition_count = 1,
				   .keys = { "run_delay" },
				   .table = EXPLAIN_WAIT_BEGIN };

	if (oracle_plan_waits(&trace->plan, request, &end))
		return -1;
	trace_adopt_kind(trace, "wait_end");
	if (oracle_plan_function(&trace->plan, request, "kskthbwt", &begin))
		return -1;
	trace_adopt_kind(trace, "wait_begin");
	return 0;
}

static int assemble_mark(struct program *program, enum explain_kind kind)
{
	struct ot_insn emit = { .op = OT_OP_EMIT, .count = EXPLAIN_RUN_DELAY + 1, .imm = kind };
	struct assembler as = { 0 };

	emit.operand[EXPLAIN_INSTANCE] = instance_definition.operand;
	emit.operand[EXPLAIN_RUN_DELAY] = assembler_compute(&as, insn_task(OT_TASK_RUN_DELAY));
	assembler_emit(&as, emit);
	return assembler_finish(&as, program);
}

static int add_calls(struct plan *plan)
{
	for (const struct io_call *call = io_calls; call->name; call++) {
		struct plan_site *site = array_push(plan->sites, plan->site_count);

		site->spec.source = OT_SOURCE_SYSCALL;
		site->spec.offset = call->number;
		snprintf(site->spec.name, sizeof(site->spec.name), "%s", call->name);
		if (assemble_mark(&site->programs[OT_PHASE_ENTRY], EXPLAIN_CALL_BEGIN) ||
		    assemble_mark(&site->programs[OT_PHASE_EXIT], EXPLAIN_CALL_END))
			return -1;
	}
	return 0;
}

int explain_plan(struct trace *trace, const struct request *request)
{
	static const struct io_site layers[] = {
		{ OT_SOURCE_BLOCK_REQUEST, "block_issue", "block_done", .anonymous = true,
		  .includes_tag_wait = true },
		{ OT_SOURCE_BLOCK_BIO, "volume_issue", "volume_done", .anonymous = true },
	};
	struct request events = *request;

	events.emits = true;
	if (oracle_plan_begin(&events, &trace->plan) || add_waits(trace, &events))
		return -1;
	trace->plan.spec.flags |= OT_PROBE_GROUPED_ONLY;
	array_for_each(layer, layers, ARRAY_SIZE(layers))
		if (trace_add_io_site(trace, layer))
			return -1;
	return add_calls(&trace->plan) ?: plan_finish(&trace->plan, &events);
}
