// SPDX-License-Identifier: GPL-2.0
#include "trace/io_site.h"

#include <stdio.h>
#include <sys/param.h>

#include "oracle/names.h"
#include "probe/catalog.h"
#include "util/alloc.h"

/* The values up to IO_ASKED are kept in the frame under their own numbers. */
enum {
	FRAME_ISSUED = IO_ASKED + 1,
	FRAME_VARS
};

#define FRAME(index) operand_at(OT_FRAME, index)

static const struct io_column {
	const char *name; /* NULL if it is not shown */
	enum ot_column_type type;
	enum ot_field field;
} columns[IO_VALUES] = {
	[IO_INSTANCE] = { .name = "instance", .type = OT_COLUMN_TEXT },
	[IO_PID] = { .name = "pid" },
	[IO_TID] = { .name = "tid" },
	[IO_COMM] = { .name = "comm", .type = OT_COLUMN_TEXT },
	[IO_PLACE] = { "device", OT_COLUMN_TEXT, OT_FIELD_DEVICE },
	[IO_OP] = { "op", OT_COLUMN_NAMED, OT_FIELD_OP },
	[IO_OFFSET] = { "offset", OT_COLUMN_SIGNED, OT_FIELD_OFFSET },
	[IO_BYTES] = { "bytes", OT_COLUMN_SIGNED, OT_FIELD_BYTES },
	[IO_QUEUED] = { "queued", OT_COLUMN_SIGNED, OT_FIELD_QUEUED },
	[IO_RESULT] = { "result", OT_COLUMN_SIGNED, OT_FIELD_RESULT },
	[IO_LATENCY] = { "latency", OT_COLUMN_SIGNED, OT_FIELD_LATENCY },
};

static struct io_column column_at(enum ot_source_kind source, enum io_value value)
{
	if (value == IO_PLACE && source == OT_SOURCE_AIO)
		return (struct io_column){ "fd", OT_COLUMN_SIGNED, OT_FIELD_FD };
	if (value == IO_QUEUED && source != OT_SOURCE_BLOCK_REQUEST)
		return (struct io_column){ 0 };
	return columns[value];
}

static void note_task(struct assembler *as, const struct io_site *io)
{
	assembler_move(as, FRAME(IO_INSTANCE), instance_definition.operand);
	assembler_store(as, FRAME(IO_PID), insn_task(OT_TASK_PID));
	assembler_store(as, FRAME(IO_TID), insn_task(OT_TASK_TID));
	assembler_store(as, FRAME(IO_ASKED), insn_task(OT_TASK_NOW));
	if (io->anonymous)
		return;
	assembler_emit(as, (struct ot_insn){ .op = OT_OP_TEXT_COMM });
	assembler_store(as, FRAME(IO_COMM), (struct ot_insn){ .op = OT_OP_TEXT_KEEP });
}

/*
 * The origin program runs only once the request is allocated, after the waits for a tag and for
 * writeback throttling. This site stores the time at which the thread last submitted a bio. The
 * variable is not cleared, since each further request of a split bio needs the same time.
 */
static int add_submission_site(struct plan *plan, struct assembler *origin)
{
	struct ot_operand submitted_at =
		operand_at(OT_THREAD, OT_THREAD_FIRST_FREE + plan->spec.thread_vars);
	struct plan_site *site = array_push(plan->sites, plan->site_count);
	struct assembler as = { 0 };

	plan->spec.thread_vars++;
	site->spec.source = OT_SOURCE_TRACEPOINT;
	site->optional = true; /* kernels with CFI refuse this source */
	snprintf(site->spec.name, sizeof(site->spec.name), "block_bio_queue");
	assembler_store(&as, submitted_at, insn_task(OT_TASK_NOW));
	assembler_jump_if(origin, submitted_at, range_only(0), LABEL_END);
	assembler_move(origin, FRAME(IO_ASKED), submitted_at);
	return assembler_finish(&as, &site->programs[OT_PHASE_ENTRY]);
}

static void emit(struct trace *trace, struct assembler *as, enum ot_source_kind source,
		 const char *name, unsigned int count)
{
	struct ot_insn insn = { .op = OT_OP_EMIT, .count = count, .imm = (int)trace->kind_count };
	struct trace_kind *kind = trace_add_kind(trace, name);

	kind->overlaps = true;
	for (unsigned int value = 0; value < count; value++) {
		struct io_column column = column_at(source, value);
		struct event_field *field = &kind->fields[kind->field_count];

		if (value <= IO_ASKED)
			insn.operand[value] = FRAME(value);
		else if (column.name)
			insn.operand[value] = operand_at(OT_FIELD, column.field);
		if (!column.name)
			continue;
		kind->field_count++;
		snprintf(field->column.name, sizeof(field->column.name), "%s", column.name);
		field->column.type = column.type;
		field->column.label_set = value == IO_OP ? LABEL_SET_IO_OPS : 0;
		field->is_time = value == IO_QUEUED || value == IO_LATENCY;
		field->index = value;
	}
	if (trace->plan.spec.quota)
		assembler_emit(as, (struct ot_insn){ .op = OT_OP_QUOTA });
	assembler_emit(as, insn);
}

int trace_add_io_site(struct trace *trace, const struct io_site *io)
{
	struct plan *plan = &trace->plan;
	size_t site_index = plan->site_count;
	struct plan_site *site = array_push(plan->sites, plan->site_count);
	bool is_request = io->source == OT_SOURCE_BLOCK_REQUEST;
	struct assembler as[OT_PHASES] = { 0 };
	struct assembler *entry = &as[OT_PHASE_ENTRY], *exit = &as[OT_PHASE_EXIT];
	int result = 0;

	site->spec.source = io->source;
	snprintf(site->spec.name, sizeof(site->spec.name), "%s",
		 is_request		     ? "requests" :
		 io->source == OT_SOURCE_AIO ? "iocbs" :
					       "bios");
	plan->spec.frame_vars = MAX(plan->spec.frame_vars, FRAME_VARS);
	array_for_each(op, io_ops, OT_IO_OPS)
		plan_label(plan, ot_label_id(LABEL_SET_IO_OPS, 0, op->value), op->text, 0);

	note_task(is_request ? &as[OT_PHASE_ORIGIN] : entry, io);
	/* A request that the driver hands back is issued again, but ends only once. */
	if (io->begin && is_request) {
		assembler_jump_if(entry, FRAME(FRAME_ISSUED), range_only(1), LABEL_END);
		assembler_move(entry, FRAME(FRAME_ISSUED), operand_constant(1));
	}
	if (io->begin)
		emit(trace, entry, io->source, io->begin, IO_RESULT);
	if (io->least_ns)
		assembler_jump_if(exit, operand_at(OT_FIELD, OT_FIELD_LATENCY),
				  range_between(0, (int64_t)io->least_ns - 1), LABEL_END);
	emit(trace, exit, io->source, io->end, IO_VALUES);
	if (io->includes_tag_wait)
		result = add_submission_site(plan, &as[OT_PHASE_ORIGIN]);
	for (int phase = 0; phase < OT_PHASES; phase++)
		result |= assembler_finish(&as[phase], &plan->sites[site_index].programs[phase]);
	return result;
}
