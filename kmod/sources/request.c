// SPDX-License-Identifier: GPL-2.0
/*
 * Block requests, from their last issue to the driver until they complete. Each counts once, as in
 * /proc/diskstats. The time is our own: the kernel's issue stamp exists only under queue settings
 * that are not ours to change.
 */
#include "hooks.h"
#include "sources/disk.h"

#define MAX_MERGED_BIOS 1024

static bool has_origin(const struct ot_site *site)
{
	return site->program[OT_PHASE_ORIGIN] || site->probe->selective;
}

/* The bio is about to become a request, and the task that wants it is still current. */
static void on_origin(void *data, OT_GETRQ_ARGS(bio))
{
	const struct ot_site *site = data;
	struct ot_io *io = NULL;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, false) && bio)
		io = ot_io_claim(hit.cpu, site, OT_SLOTS_ORIGINS, bio);
	if (io) {
		io->frame.start = 0;
		if (ot_hit_wanted(hit.cpu, site)) {
			ot_io_note_bio(hit.cpu, io, bio);
			ot_io_offer(hit.cpu, io);
			ot_frame_clear(site, &io->frame);
			ot_frame_run(hit.cpu, site->program[OT_PHASE_ORIGIN], &io->frame, false);
		}
	}
	ot_hit_end(&hit, site, OT_PHASE_ORIGIN, false);
}

/* Of requests that were merged, the first names the origin. Gives whether one was found. */
static bool adopt_origin(const struct ot_site *site, struct request *rq, struct ot_frame *frame)
{
	struct ot_probe *probe = site->probe;
	struct bio *bio = rq->bio;
	bool found = false;

	for (unsigned int i = 0; bio && i < MAX_MERGED_BIOS; i++, bio = bio->bi_next) {
		struct ot_io *origin = ot_slot_find(probe->slots[OT_SLOTS_ORIGINS], (u64)bio);

		if (!origin)
			continue;
		if (!found) {
			frame->start = origin->frame.start;
			memcpy(frame->var, origin->frame.var, probe->spec.frame_vars * sizeof(u64));
		}
		found = true;
		ot_slot_release(&origin->slot);
	}
	return found;
}

static __always_inline void offer_basics(struct ot_cpu *cpu, struct request *rq)
{
	cpu->machine.field[OT_FIELD_DEVICE] = ot_disk_id(cpu, ot_rq_disk(rq));
	cpu->machine.field[OT_FIELD_OP] = ot_io_op((__force u32)req_op(rq));
}

/* Commands that programs pass through to a drive are not I/O that the kernel counts. */
static __always_inline bool is_counted(struct request *rq)
{
	return likely(!blk_rq_is_passthrough(rq) && ot_rq_disk(rq));
}

/* The kernel stamps a request at its creation unless iostats is off. */
static s64 age_of(const struct request *rq)
{
	return rq->start_time_ns ? max_t(s64, ktime_get_ns() - rq->start_time_ns, 0) : -1;
}

/* For sites that want more than the time. Gives NULL if there is no memory. */
static noinline struct ot_io *begin_in_full(struct ot_cpu *cpu, const struct ot_site *site,
					    struct request *rq)
{
	bool requeued = ot_slot_find(site->probe->slots[OT_SLOTS_REQUESTS], (u64)rq);
	struct ot_io *io = ot_io_claim(cpu, site, OT_SLOTS_REQUESTS, rq);

	if (!io)
		return NULL;
	if (!has_origin(site)) {
		ot_frame_clear(site, &io->frame);
		io->frame.start = 1;
	} else if (!adopt_origin(site, rq, &io->frame) && !requeued) {
		/* Flushes and multipath's clones are the kernel's own; their cause is counted. */
		if (!rq->end_io && is_counted(rq))
			ot_lose(cpu, OT_LOSS_UNPAIRED);
		io->frame.start = 0;
	}
	if (!io->frame.start || !is_counted(rq))
		return io;
	offer_basics(cpu, rq);
	io->device = cpu->machine.field[OT_FIELD_DEVICE];
	io->op = cpu->machine.field[OT_FIELD_OP];
	io->bytes = blk_rq_bytes(rq);
	io->offset = io->bytes ? blk_rq_pos(rq) << SECTOR_SHIFT : 0;
	io->queued = age_of(rq);
	ot_io_offer(cpu, io);
	ot_frame_run(cpu, site->program[OT_PHASE_ENTRY], &io->frame, false);
	return io;
}

static noinline void on_issue(void *data, OT_RQ_ISSUE_ARGS(rq))
{
	const struct ot_site *site = data;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, false)) {
		hit.cpu->machine.hits++;
		if (unlikely(site->has_entry_work)) {
			begin_in_full(hit.cpu, site, rq);
		} else {
			struct ot_io *io = ot_io_claim(hit.cpu, site, OT_SLOTS_REQUESTS, rq);

			if (likely(io))
				io->frame.start = ot_now();
		}
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
}

/*
 * An fsync sends an empty write that only waits for a flush, and is never issued itself. The
 * kernel counts it as a write, from its creation on, and so do we.
 */
static noinline struct ot_io *begin_empty_write(struct ot_cpu *cpu, const struct ot_site *site,
						struct request *rq)
{
	s64 age = age_of(rq);
	struct ot_io *io = age >= 0 ? begin_in_full(cpu, site, rq) : NULL;

	if (io && io->frame.start) {
		io->frame.start -= age;
		io->queued = 0;
	}
	return io;
}

static __always_inline void finish(struct ot_cpu *cpu, const struct ot_site *site,
				   struct request *rq, OT_RQ_ERROR(error), unsigned int bytes)
{
	struct ot_io *io = ot_slot_find(site->probe->slots[OT_SLOTS_REQUESTS], (u64)rq);

	if (unlikely(!io)) {
		/* Multipath completes a request a second time, when it has no data left. */
		if (!is_counted(rq) || (!bytes && !rq->bio && req_op(rq) != REQ_OP_FLUSH))
			return;
		if (!bytes && rq->bio)
			io = begin_empty_write(cpu, site, rq);
		if (!io) {
			cpu->machine.hits++;
			ot_lose(cpu, OT_LOSS_UNPAIRED);
			return;
		}
	}
	cpu->machine.hits++;
	if (is_counted(rq)) {
		if (unlikely(site->has_entry_work)) {
			ot_io_offer(cpu, io);
			cpu->machine.field[OT_FIELD_RESULT] = ot_rq_errno(error);
		} else {
			offer_basics(cpu, rq);
		}
		ot_frame_exit(cpu, site, &io->frame, false);
	}
	ot_slot_release(&io->slot);
}

static noinline void on_complete(void *data, struct request *rq, OT_RQ_ERROR(error),
				 unsigned int bytes)
{
	const struct ot_site *site = data;
	struct ot_hit hit;

	/* A part of the data; or the data of a write that completes again after its flush. */
	if (unlikely(bytes < blk_rq_bytes(rq)) ||
	    (unlikely(rq->rq_flags & RQF_FLUSH_SEQ) && req_op(rq) != REQ_OP_FLUSH))
		return;
	if (ot_hit_begin(&hit, site, false))
		finish(hit.cpu, site, rq, error, bytes);
	ot_hit_end(&hit, site, OT_PHASE_EXIT, false);
}

/*
 * The histogram of latency by device and operation is what most people run, on disks that do a
 * million requests a second. So it has shortcuts.
 */
static __always_inline bool try_note_time(const struct ot_site *site, struct request *rq)
{
	struct ot_io *io = NULL;
	u64 now;

	if (likely(ot_try_now(&now)))
		io = ot_slot_try_claim(site->probe->slots[OT_SLOTS_REQUESTS], (u64)rq);
	if (likely(io))
		io->frame.start = now;
	return io;
}

static void on_issue_for_histogram(void *site, OT_RQ_ISSUE_ARGS(rq))
{
	struct ot_hit hit;

	if (!ot_shortcut(&hit, site, false, try_note_time(site, rq)))
		on_issue(site, OT_RQ_ISSUE_PASS(rq));
}

static __always_inline bool try_histogram(struct ot_cpu *cpu, const struct ot_site *site,
					  struct request *rq)
{
	const struct ot_step *step = site->program[OT_PHASE_EXIT];
	const struct gendisk *disk = ot_rq_disk(rq);
	struct ot_cell *cell;
	struct ot_io *io;
	u64 now;

	if (unlikely(!disk))
		return false;
	/* Only operations that count as themselves have a cell under their own number. */
	cell = ot_step_cell(&cpu->machine, step, ot_disk_name_id((const u64 *)disk->disk_name),
			    (__force u32)req_op(rq));
	if (unlikely(!cell))
		return false;
	io = ot_slot_find(site->probe->slots[OT_SLOTS_REQUESTS], (u64)rq);
	if (unlikely(!io || !ot_try_now(&now) ||
		     !ot_cell_try_histogram(cell, now - io->frame.start, OT_TIME_STRETCH)))
		return false;
	ot_slot_release(&io->slot);
	return true;
}

static void on_complete_for_histogram(void *site, struct request *rq, OT_RQ_ERROR(error),
				      unsigned int bytes)
{
	struct ot_hit hit;

	if (unlikely(bytes != blk_rq_bytes(rq) || rq->rq_flags & RQF_FLUSH_SEQ) ||
	    !ot_shortcut(&hit, site, false, try_histogram(hit.cpu, site, rq)))
		on_complete(site, rq, error, bytes);
}

static bool is_plain_histogram(const struct ot_site *site)
{
	static const struct ot_operand operands[] = {
		{ OT_FIELD, OT_FIELD_LATENCY, ~0ULL },
		{ OT_FIELD, OT_FIELD_DEVICE, ~0ULL },
		{ OT_FIELD, OT_FIELD_OP, ~0ULL },
	};
	const struct ot_step *step = site->program[OT_PHASE_EXIT];

	return !site->has_entry_work && step->path == OT_PATH_HISTOGRAM && !step->next &&
	       step->scale == 1 && step->stretch == OT_TIME_STRETCH &&
	       !memcmp(step->insn.operand, operands, sizeof(operands));
}

static const struct ot_hook *hooks_of(const struct ot_site *site)
{
	static const struct ot_hook general[] = {
		OT_HOOK(block_rq_issue, on_issue),
		OT_HOOK(block_rq_complete, on_complete),
		OT_HOOK(block_getrq, on_origin),
	};
	static const struct ot_hook for_histogram[] = {
		OT_HOOK(block_rq_issue, on_issue_for_histogram),
		OT_HOOK(block_rq_complete, on_complete_for_histogram),
	};

	return is_plain_histogram(site) ? for_histogram : general;
}

static unsigned int hooks_needed(const struct ot_site *site)
{
	return has_origin(site) ? 3 : 2;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	site->has_entry_work |= has_origin(site) || site->uses & OT_IO_DETAILS;
	if (has_origin(site) && ot_probe_need_slots(site->probe, OT_SLOTS_ORIGINS))
		return -ENOMEM;
	return ot_disk_prepare(site, spec, OT_SLOTS_REQUESTS);
}

static int arm(struct ot_site *site)
{
	return ot_hooks_attach(hooks_of(site), hooks_needed(site), site);
}

static void disarm(struct list_head *sites)
{
	struct ot_site *site = list_first_entry(sites, struct ot_site, link);

	ot_hooks_detach(hooks_of(site), hooks_needed(site), site);
	tracepoint_synchronize_unregister();
}

const struct ot_source ot_request_source = {
	.name = "block_request",
	.site_size = sizeof(struct ot_site),
	.offers = { [OT_PHASE_ORIGIN] = OT_OFFERS_TASK | OT_OFFERS_IO_BEGUN,
		    [OT_PHASE_ENTRY] = OT_OFFERS_PROGRAM | OT_OFFERS_IO_BEGUN,
		    [OT_PHASE_EXIT] = OT_OFFERS_PROGRAM | OT_OFFERS_IO | OT_OFFERS_LATENCY },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};
