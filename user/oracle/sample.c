// SPDX-License-Identifier: GPL-2.0
#include "oracle/sample.h"

#include <string.h>
#include <time.h>

#include "client/ring.h"
#include "oracle/wait_code.h"
#include "probe/attach.h"
#include "target/symbol.h"
#include "util/alloc.h"
#include "util/units.h"

#define RING_SIZE (256 << 10)
#define WAITS_PER_THREAD 8
#define SAMPLES_PER_INSTANCE 32 /* for each slot */
#define POLL_NS (NS_PER_SECOND / 50)
#define LEAST_NS (NS_PER_SECOND / 10)
#define QUIET_NS (NS_PER_SECOND * 12 / 10) /* several background processes wake every second */
#define LONGEST_NS (NS_PER_SECOND * 10)

enum {
	VALUE_INSTANCE,
	VALUE_EVENT,
	VALUE_WAIT,
	VALUE_FSBASE,
	VALUE_SESSION,
	VALUES
};

int slot_resolve(struct binary *binary, const struct profile_pointer *pointer, struct slot *slot)
{
	struct symbol symbol;
	int64_t base = 0;

	*slot = (struct slot){ .is_thread_local = true, .place = pointer->offset };
	if (!pointer->symbol)
		return 0;
	/* Asked first because it is cheap: a failed lookup searches for near matches. */
	if (!symbol_defined(binary, pointer->symbol))
		return fail("%s has no symbol %s", binary->path, pointer->symbol);
	if (symbol_find_data(binary, pointer->symbol, &symbol))
		return -1;
	slot->is_thread_local = symbol.kind == SYMBOL_THREAD_LOCAL;
	if (slot->is_thread_local && symbol_thread_offset(binary, &symbol, &base))
		return -1;
	slot->place += slot->is_thread_local ? base : (int64_t)symbol.value;
	return 0;
}

static void emit_slot(struct assembler *as, const struct slot *slot, struct ot_insn emit)
{
	struct ot_operand session = assembler_temp(as);
	unsigned int unreadable = assembler_label(as);
	struct ot_insn load = insn_load(sizeof(uint64_t), slot_address(as, slot), 0);

	assembler_move(as, session, operand_constant(0));
	load.branch = unreadable;
	assembler_store(as, session, load);
	assembler_place(as, unreadable);
	for (int part = 0; part < SAMPLED_BYTES / OT_MAX_TEXT; part++) {
		struct ot_insn from =
			insn_binary(OT_OP_ADD, session, operand_constant(part * OT_MAX_TEXT));
		struct ot_insn read = insn_binary(OT_OP_TEXT_READ, assembler_compute(as, from),
						  operand_constant(OT_MAX_TEXT));

		read.aux = part;
		read.imm = OT_MAX_TEXT;
		assembler_emit(as, read);
		emit.aux |= 1U << part;
	}
	emit.operand[VALUE_SESSION] = session;
	assembler_emit(as, emit);
}

/* A wait of no time would agree with any zeroed memory, so it is not sampled. */
static int plan_sampling(struct plan *plan, const struct sampling *sampling, size_t index)
{
	struct ot_operand waits = operand_at(OT_THREAD, WAIT_VARS_END);
	struct ot_insn emit = { .op = OT_OP_EMIT,
				.count = VALUES,
				.imm = (int64_t)index * MAX_SLOTS };
	struct assembler as = { 0 };
	struct program program;

	if (wait_event_operand(sampling->target, &emit.operand[VALUE_EVENT]) ||
	    wait_plan_time_site(plan, sampling->target, false))
		return -1;
	assembler_jump_if(&as, waits, range_only(WAITS_PER_THREAD), LABEL_END);
	wait_take_time(&as, LABEL_END);
	assembler_jump_if(&as, WAIT_US, range_only(0), LABEL_END);
	assembler_store(&as, waits, insn_binary(OT_OP_ADD, waits, operand_constant(1)));
	emit.operand[VALUE_INSTANCE] = operand_at(OT_THREAD, OT_THREAD_GROUP);
	emit.operand[VALUE_WAIT] = WAIT_US;
	emit.operand[VALUE_FSBASE] = assembler_compute(&as, insn_task(OT_TASK_FSBASE));
	if (!sampling->slot_count)
		assembler_emit(&as, emit);
	for (size_t i = 0; i < sampling->slot_count; i++, emit.imm++)
		emit_slot(&as, &sampling->slots[i], emit);
	return assembler_finish(&as, &program) ?:
		       plan_handmade(plan, sampling->target, WAIT_END_FUNCTION, &program, 0);
}

static size_t count_samples(const struct sampling *sampling, uint64_t instance, unsigned int slot)
{
	size_t count = 0;

	array_for_each(sample, sampling->samples, sampling->sample_count)
		count += sample->instance == instance && sample->slot == slot;
	return count;
}

static void keep(struct sampling *samplings, const struct ot_event *event)
{
	struct sampling *sampling = &samplings[event->kind / MAX_SLOTS];
	const __s64 *values = event_values(event);
	struct wait_sample *sample;

	if (count_samples(sampling, values[VALUE_INSTANCE], event->kind % MAX_SLOTS) ==
	    SAMPLES_PER_INSTANCE)
		return;
	sample = array_push(sampling->samples, sampling->sample_count);
	sample->slot = event->kind % MAX_SLOTS;
	sample->instance = values[VALUE_INSTANCE];
	sample->pid = (pid_t)event->pid;
	sample->fsbase = values[VALUE_FSBASE];
	sample->event = values[VALUE_EVENT];
	sample->wait_us = values[VALUE_WAIT];
	sample->session = values[VALUE_SESSION];
	for (size_t part = 0; part < event->nr_texts; part++) {
		const struct ot_event_text *text = event_text(event, part);

		memcpy(sample->record + part * OT_MAX_TEXT, event_text_bytes(text), text->length);
	}
}

bool sampling_has_heard(const struct sampling *sampling, uint64_t group)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(sampling->target, 1, &instances);

	array_for_each(instance, instances, count)
		if (ot_group_matches(group, instance->id) &&
		    !count_samples(sampling, instance->id, 0))
			return false;
	return true;
}

static bool is_enough(const struct sampling *samplings, size_t count, uint64_t group, bool insist,
		      uint64_t elapsed)
{
	bool all_heard = true, each_sampled = true;

	if (elapsed < LEAST_NS)
		return false;
	array_for_each(sampling, samplings, count) {
		each_sampled &= sampling->sample_count > 0;
		all_heard =
			all_heard && sampling->sample_count && sampling_has_heard(sampling, group);
	}
	return all_heard || elapsed >= (insist && !each_sampled ? LONGEST_NS : QUIET_NS);
}

static int drain(struct ring *ring, struct sampling *samplings)
{
	const struct ot_event *event;
	unsigned int cpu;

	/* Order does not matter here, so nothing is held back. */
	if (ring_poll(ring, true))
		return -1;
	while ((event = ring_next(ring, &cpu)))
		keep(samplings, event);
	return 0;
}

int sample_waits(struct sampling *samplings, size_t count, uint64_t group, bool insist)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct client *client __client = client_open_loosely();
	struct ring *ring __ring = client ? ring_open(client, RING_SIZE) : NULL;
	uint64_t start;

	if (!ring || plan_begin(&(struct request){ .what = "layout" }, &plan))
		return -1;
	oracle_name_instances(&plan.spec);
	plan.spec.group = group;
	plan.spec.thread_vars = WAIT_VARS + 1;
	for (size_t i = 0; i < count; i++)
		if (plan_sampling(&plan, &samplings[i], i))
			return -1;
	if (plan_install(&plan, client))
		return -1;
	start = clock_ns(CLOCK_MONOTONIC);
	while (!is_enough(samplings, count, group, insist, clock_ns(CLOCK_MONOTONIC) - start)) {
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
		if (drain(ring, samplings))
			return -1;
	}
	return 0;
}
