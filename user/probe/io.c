// SPDX-License-Identifier: GPL-2.0
#include "probe/io.h"

#include <stdio.h>
#include <strings.h>
#include <sys/syscall.h>

#include "probe/point.h"
#include "target/kernel.h"
#include "util/alloc.h"

#define SOURCE(kind) (1U << (kind))

static const struct preset {
	const char *name;
	unsigned int sources;
} presets[] = {
	{ "syncio", SOURCE(OT_SOURCE_SYSCALL) },
	{ "aio", SOURCE(OT_SOURCE_AIO) },
	{ "uring", SOURCE(OT_SOURCE_URING) },
	{ "diskio", SOURCE(OT_SOURCE_BLOCK_REQUEST) },
	{ "volumeio", SOURCE(OT_SOURCE_BLOCK_BIO) },
	{ "blockio", SOURCE(OT_SOURCE_BLOCK_REQUEST) | SOURCE(OT_SOURCE_BLOCK_BIO) },
};

static const char *const site_names[OT_SOURCES] = {
	[OT_SOURCE_BLOCK_REQUEST] = "requests",
	[OT_SOURCE_BLOCK_BIO] = "bios",
	[OT_SOURCE_AIO] = "iocbs",
	[OT_SOURCE_URING] = "requests",
};

static const struct sync_call sync_calls[] = {
	{ SYS_pread64, OT_IO_READ, false }, { SYS_pwrite64, OT_IO_WRITE, false },
	{ SYS_preadv, OT_IO_READ, true },   { SYS_pwritev, OT_IO_WRITE, true },
	{ SYS_preadv2, OT_IO_READ, true },  { SYS_pwritev2, OT_IO_WRITE, true },
	{ SYS_fsync, OT_IO_FLUSH, false },  { SYS_fdatasync, OT_IO_FLUSH, false },
};

static const struct preset *find_preset(const char *what)
{
	array_for_each(preset, presets, ARRAY_SIZE(presets))
		if (!strcasecmp(preset->name, what))
			return preset;
	return NULL;
}

bool io_is_preset(const char *what)
{
	return find_preset(what);
}

static void find_points(const struct preset *preset, struct points *points)
{
	for (int source = 0; source < OT_SOURCES; source++)
		if (preset->sources & SOURCE(source) && source != OT_SOURCE_SYSCALL)
			points_add(points, POINT_IO, source, site_names[source]);
	if (!(preset->sources & SOURCE(OT_SOURCE_SYSCALL)))
		return;
	array_for_each(call, sync_calls, ARRAY_SIZE(sync_calls)) {
		struct point *point =
			points_add(points, POINT_IO, OT_SOURCE_SYSCALL, syscall_name(call->number));

		point->site.spec.offset = call->number;
		point->call = call;
	}
}

/* What a program does after its first table. So one probe serves where three would each pay. */
struct extras {
	bool has_queue;
	uint64_t outlier_ns;
	unsigned int kind;
};

static void record_queue_time(struct assembler *as, struct ot_insn record)
{
	unsigned int not_recorded = assembler_label(as);

	record.aux = IO_QUEUE_TABLE;
	record.operand[0] = operand_at(OT_FIELD, OT_FIELD_QUEUED);
	assembler_jump_if(as, record.operand[0], range_only(-1), not_recorded);
	assembler_emit(as, record);
	assembler_place(as, not_recorded);
}

static int emit_outlier(struct stage *stage, const struct extras *extras)
{
	const char *const values[OUTLIER_VALUES] = {
		[OUTLIER_DEVICE] = "device",
		[OUTLIER_OP] = "op",
		[OUTLIER_BYTES] = "bytes",
		[OUTLIER_OFFSET] = "offset",
		[OUTLIER_LATENCY] = "latency",
		[OUTLIER_QUEUED] = extras->has_queue ? "queued" : "-1",
		[OUTLIER_RESULT] = "result",
		[OUTLIER_PID] = "pid",
		[OUTLIER_COMM] = "comm",
	};
	struct ot_insn event = { .op = OT_OP_EMIT, .imm = extras->kind, .count = OUTLIER_VALUES };
	struct ot_operand time;

	if (stage_evaluate(stage, extras->has_queue ? "latency + queued" : "latency", &time))
		return -1;
	assembler_jump_if(&stage->as, time, range_between(INT64_MIN, (int64_t)extras->outlier_ns),
			  LABEL_END);
	for (int i = 0; i < OUTLIER_VALUES; i++)
		if (stage_evaluate(stage, values[i], &event.operand[i]))
			return -1;
	assembler_emit(&stage->as, event);
	return 0;
}

static int add_extras(struct stage *stage, const struct ot_insn *record, void *context)
{
	const struct extras *extras = context;

	if (extras->has_queue)
		record_queue_time(&stage->as, *record);
	return extras->outlier_ns ? emit_outlier(stage, extras) : 0;
}

static void add_queue_table(struct ot_probe_spec *spec)
{
	struct ot_table_spec *table = &spec->table[IO_QUEUE_TABLE];

	*table = spec->table[0];
	snprintf(table->name, sizeof(table->name), "queued");
	spec->nr_tables = IO_QUEUE_TABLE + 1;
}

int plan_io(struct plan *plan, const struct request *request)
{
	const struct preset *preset = find_preset(request->what);
	struct extras extras = {
		.has_queue = request->io.queue_times &&
			     preset->sources == SOURCE(OT_SOURCE_BLOCK_REQUEST),
		.outlier_ns = request->io.outlier_ns,
		.kind = request->io.kind,
	};
	struct extension extension = { .keys = { "device", "op" },
				       .value = "latency",
				       .kind = OT_TABLE_HISTOGRAM,
				       .table = plan->defaults.table,
				       .hooks = { .recorded = add_extras, .context = &extras } };
	struct points points __points = { 0 };

	if (request->until)
		return fail("%s has its own end, so it cannot take --until", preset->name);
	if (request->io.own_keys)
		extension.keys[0] = extension.keys[1] = NULL;
	find_points(preset, &points);
	if (plan_resolved(plan, request, &points, &extension))
		return -1;
	if (extras.has_queue)
		add_queue_table(&plan->spec);
	return 0;
}
