// SPDX-License-Identifier: GPL-2.0
/* Reads the records of I/O in flight while handlers go on using them, so it costs a hit nothing. */
#include "pending.h"

#include <linux/slab.h>

#include "sources/aio_contexts.h"

#define BATCH_SIZE 32

/* What a slot held when it was read. */
struct candidate {
	const struct ot_slot *slot;
	const struct ot_frame *frame;
	u64 key, start, device, op;
};

struct scan {
	struct ot_pending_io *request;
	u64 now;
	bool has_devices;
	unsigned int candidate_count;
	struct candidate candidates[BATCH_SIZE];
};

static struct ot_pending_group *find_group(struct ot_pending_io *request, u64 device, u64 op)
{
	struct ot_pending_group *group = request->groups;

	for (; group < request->groups + request->group_count; group++)
		if (group->device == device && group->op == op)
			return group;
	if (request->group_count == OT_MAX_PENDING_GROUPS) {
		group[-1].device = 0;
		return group - 1;
	}
	request->group_count++;
	*group = (struct ot_pending_group){ .device = device, .op = op };
	return group;
}

/*
 * A slot that a handler has just claimed still holds its previous owner's start time. That handler
 * has ended after the wait, so a slot that is unchanged then has really been open for so long.
 */
static void confirm_candidates(struct scan *scan)
{
	if (scan->candidate_count)
		ot_handlers_wait();
	for (unsigned int i = 0; i < scan->candidate_count; i++) {
		const struct candidate *candidate = &scan->candidates[i];
		struct ot_pending_group *group;

		if (READ_ONCE(candidate->slot->key) != candidate->key ||
		    READ_ONCE(candidate->frame->start) != candidate->start)
			continue;
		group = find_group(scan->request, candidate->device, candidate->op);
		group->count++;
		group->oldest_ns = max(group->oldest_ns, scan->now - candidate->start);
	}
	scan->candidate_count = 0;
}

static void examine_slot(struct scan *scan, const struct ot_slot *slot, enum ot_slots_kind kind)
{
	struct candidate found = { .slot = slot, .key = READ_ONCE(slot->key) };

	if (!found.key)
		return;
	if (kind == OT_SLOTS_IOCBS) {
		const struct ot_aio_pending *io = container_of(slot, struct ot_aio_pending, slot);

		found.frame = &io->frame;
		found.device = scan->has_devices ? READ_ONCE(io->transfer.device) : 0;
		found.op = READ_ONCE(io->transfer.op);
	} else {
		const struct ot_io *io = container_of(slot, struct ot_io, slot);

		found.frame = &io->frame;
		found.device = READ_ONCE(io->device);
		found.op = READ_ONCE(io->op);
	}
	/* 0 marks a declined I/O, and 1 a request that is not timed. */
	found.start = READ_ONCE(found.frame->start);
	if (found.start <= 1 || found.start > scan->now || found.op >= OT_IO_OPS ||
	    scan->now - found.start < scan->request->min_age_ns)
		return;
	scan->candidates[scan->candidate_count++] = found;
	if (scan->candidate_count == BATCH_SIZE)
		confirm_candidates(scan);
}

/* Slots are never unlinked, and a chain has at most OT_SLOT_MAX_CHAIN for each claiming CPU. */
static void scan_source(struct scan *scan, struct ot_probe *probe, enum ot_source_kind source,
			enum ot_slots_kind kind)
{
	const struct ot_site *site =
		list_first_entry_or_null(&probe->sites[source], struct ot_site, link);

	/* Without entry work a request's record holds only its time. */
	if (!site || (source == OT_SOURCE_BLOCK_REQUEST && !site->has_entry_work))
		return;
	scan->has_devices = site->uses & OT_USES_DEVICE;
	for (unsigned int i = 0; i < OT_SLOT_CHAINS; i++) {
		for (const struct ot_slot *slot = READ_ONCE(probe->slots[kind]->chain[i]); slot;
		     slot = slot->next)
			examine_slot(scan, slot, kind);
		cond_resched();
	}
	confirm_candidates(scan);
}

/* The probe's lock keeps the sites, and keeps a reset from freeing the slots. */
int ot_read_pending_io(struct ot_probe *probe, struct ot_pending_io *request)
{
	struct scan *scan = kzalloc(sizeof(*scan), GFP_KERNEL);

	if (!scan)
		return -ENOMEM;
	scan->request = request;
	request->group_count = 0;
	mutex_lock(&probe->lock);
	scan->now = probe->stopped ? probe->stopped_at : ot_now();
	/* During a pause, ends go unseen. */
	if (probe->started && !probe->paused) {
		scan_source(scan, probe, OT_SOURCE_BLOCK_REQUEST, OT_SLOTS_REQUESTS);
		scan_source(scan, probe, OT_SOURCE_BLOCK_BIO, OT_SLOTS_BIOS);
		scan_source(scan, probe, OT_SOURCE_AIO, OT_SLOTS_IOCBS);
	}
	mutex_unlock(&probe->lock);
	kfree(scan);
	return 0;
}
