// SPDX-License-Identifier: GPL-2.0
#include "cache/probe.h"

#include <sys/param.h>

#include "client/ring.h"
#include "oracle/names.h"
#include "oracle/plan.h"
#include "target/symbol.h"
#include "util/alloc.h"

#define VERIFY_FUNCTION "kcbzvb"
#define BUFFERED_FUNCTION "kcbzib"
#define DIRECT_FUNCTION "kcbldrget"
#define TABLE_OR_INDEX_BLOCK 6

/* Whether the thread has last been in BUFFERED_FUNCTION, and not in DIRECT_FUNCTION. */
#define IS_BUFFERED operand_at(OT_THREAD, OT_THREAD_FIRST_FREE)

enum {
	VALUE_RDBA = READ_KEYS,
	VALUE_OBJECT,
	VALUE_TYPE,
	VALUE_FORMAT,
	VALUE_BUFFERED,
	VALUES
};

static const char *const value_names[VALUES] = {
	[READ_KEY_INSTANCE] = "instance",
	[READ_KEY_FILE] = "file",
	[VALUE_RDBA] = "rdba",
	[VALUE_OBJECT] = "data_object",
	[VALUE_TYPE] = "block_type",
	[VALUE_FORMAT] = "block_format",
	[VALUE_BUFFERED] = "buffered",
};

static int emit_read(struct stage *stage, const struct ot_insn *record, void *context)
{
	struct ot_insn emit = { .op = OT_OP_EMIT, .count = VALUES };

	(void)record;
	(void)context;
	for (size_t i = 0; i < VALUES; i++)
		if (stage_evaluate(stage, value_names[i], &emit.operand[i]))
			return -1;
	assembler_emit(&stage->as, emit);
	return 0;
}

static int plan_verifications(struct plan *plan, const struct request *request)
{
	struct definition definitions[VALUES] = { { .name = value_names[VALUE_BUFFERED],
						    .operand = IS_BUFFERED } };
	struct extension extension = { .definitions = definitions,
				       .definition_count = 1,
				       .keys = { value_names[READ_KEY_FILE] },
				       .value = value_names[VALUE_RDBA],
				       .kind = OT_TABLE_BLOCKS,
				       .hooks.recorded = emit_read };

	/* A site's own profile may say nothing of the header. A type of 0 has no object. */
	for (size_t i = VALUE_OBJECT; i <= VALUE_FORMAT; i++)
		if (!oracle_all_describe(&plan->targets, VERIFY_FUNCTION, value_names[i]) ||
		    (i == VALUE_TYPE && !oracle_all_describe(&plan->targets, VERIFY_FUNCTION,
							     value_names[VALUE_OBJECT])))
			definitions[extension.definition_count++].name = value_names[i];
	return oracle_plan_function(plan, request, VERIFY_FUNCTION, &extension);
}

static int plan_path(struct plan *plan, const struct target *target, const char *function,
		     bool is_buffered)
{
	struct assembler as = { 0 };
	struct program program;

	assembler_move(&as, IS_BUFFERED, operand_constant(is_buffered));
	return assembler_finish(&as, &program) ?:
						 plan_handmade(plan, target, function, &program, 0);
}

int plan_block_reads(const struct request *request, struct plan *plan, bool *tells_buffered)
{
	if (oracle_plan_begin(request, plan) || plan_verifications(plan, request))
		return -1;
	plan->spec.thread_vars = MAX(plan->spec.thread_vars, 1);
	*tells_buffered = true;
	array_for_each(target, plan->targets.items, plan->targets.count)
		*tells_buffered &= symbol_defined(target->binary, BUFFERED_FUNCTION) &&
				   symbol_defined(target->binary, DIRECT_FUNCTION);
	array_for_each(target, plan->targets.items, plan->targets.count)
		if (*tells_buffered && (plan_path(plan, target, BUFFERED_FUNCTION, true) ||
					plan_path(plan, target, DIRECT_FUNCTION, false)))
			return -1;
	return plan_finish(plan, request);
}

struct block_read block_read_of(const struct ot_event *event)
{
	const __s64 *values = event_values(event);

	return (struct block_read){
		.instance = values[READ_KEY_INSTANCE],
		.file = values[READ_KEY_FILE],
		.rdba = values[VALUE_RDBA],
		.object = values[VALUE_TYPE] == TABLE_OR_INDEX_BLOCK ?
				  (uint32_t)values[VALUE_OBJECT] :
				  NO_OBJECT,
		.pid = (pid_t)event->pid,
		.tid = (pid_t)event->tid,
		.format = values[VALUE_FORMAT],
		.is_buffered = values[VALUE_BUFFERED],
	};
}
