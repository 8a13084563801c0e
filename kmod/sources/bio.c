// SPDX-License-Identifier: GPL-2.0
/* I/O on disks that have no requests, such as LVM and md volumes: from submission to completion. */
#include <linux/module.h>

#include "deferred.h"
#include "hooks.h"
#include "sources/disk.h"
#include "sources/kprobe.h"

#define NVME_MULTIPATH_FLAG REQ_DRV /* REQ_NVME_MPATH, in the driver's private header */
#define NO_DATA (-1) /* .pending_bytes of an empty flush */

enum {
	THROTTLE_MARKER,
	THROTTLE_DELAY,
	THROTTLE_KPROBES
};

struct bio_site {
	struct ot_site site;
	struct notifier_block module_notifier;
	bool traces_requests;
	struct kprobe throttle_kprobes[THROTTLE_KPROBES];
	bool traces_throttle;
};

/* Follows the frame's variables. The fragments of a bio can complete on several CPUs at once. */
struct bio_progress {
	atomic_t pending_bytes;
	int error;
};

static struct bio_site *get_bio_site(struct ot_site *site)
{
	return container_of(site, struct bio_site, site);
}

static struct bio_progress *get_progress(const struct ot_site *site, struct ot_io *io)
{
	return (struct bio_progress *)&io->frame.var[site->probe->spec.frame_vars];
}

static struct ot_io *find_io(const struct ot_site *site, const void *bio)
{
	return ot_slot_find(site->probe->slots[OT_SLOTS_BIOS], (u64)bio);
}

/* A driver that passes the very bio on to a disk, as older md does, has its end go unreported. */
static struct ot_io *claim(struct ot_cpu *cpu, const struct ot_site *site, struct bio *bio)
{
	struct ot_io *io = find_io(site, bio);

	if (io && io->frame.start)
		ot_lose(cpu, OT_LOSS_UNREAPED);
	return io    ?:
		       ot_io_claim_extended(cpu, site, OT_SLOTS_BIOS, bio,
					    sizeof(struct bio_progress));
}

static noinline void submit(const struct ot_site *site, struct bio *bio)
{
	struct ot_hit hit;
	struct ot_io *io;

	io = ot_hit_begin(&hit, site, false) ? claim(hit.cpu, site, bio) : NULL;
	if (io) {
		/* An unwanted one is noted too, or its completion would look unpaired. */
		io->frame.start = 0;
		*get_progress(site, io) = (struct bio_progress){
			.pending_bytes = ATOMIC_INIT((int)bio->bi_iter.bi_size ?: NO_DATA)
		};
		if (ot_hit_wanted(hit.cpu, site)) {
			ot_io_note_bio(hit.cpu, io, bio);
			ot_io_offer(hit.cpu, io);
			ot_frame_enter(hit.cpu, site, &io->frame, false);
		}
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
}

static void on_queue(void *site, OT_BIO_QUEUE_ARGS(bio))
{
	if (!ot_bio_disk(bio)->queue->mq_ops)
		submit(site, bio);
}

static void finish(struct ot_cpu *cpu, const struct ot_site *site, struct ot_io *io, int error)
{
	cpu->machine.hits += io->frame.start != 0;
	ot_io_offer(cpu, io);
	cpu->machine.field[OT_FIELD_RESULT] = error;
	ot_frame_exit(cpu, site, &io->frame, false);
	ot_slot_release(&io->slot);
}

/* The fragments of a split bio are clones. Only the original counts. */
static void count_unpaired(struct ot_cpu *cpu, struct bio *bio)
{
	if (!bio_flagged(bio, BIO_CLONED)) {
		cpu->machine.hits++;
		ot_lose(cpu, OT_LOSS_UNPAIRED);
	}
}

static void on_complete(void *site, OT_BIO_COMPLETE_ARGS(queue, bio))
{
	struct ot_hit hit;

	/* NVMe multipath's own event, which complete_nvme_fragment() replaces. */
	if (queue != ot_bio_disk(bio)->queue && READ_ONCE(get_bio_site(site)->traces_requests))
		return;
	if (ot_hit_begin(&hit, site, false)) {
		struct ot_io *io = find_io(site, bio);

		if (io)
			finish(hit.cpu, site, io, blk_status_to_errno(bio->bi_status));
		else if (!queue->mq_ops)
			count_unpaired(hit.cpu, bio);
	}
	ot_hit_end(&hit, site, OT_PHASE_EXIT, false);
}

/*
 * Native NVMe multipath submits the bio itself to a path. It then traces at most the first bio of
 * each request, before its status is set. So these bios end with their requests. A fragment has the
 * original in .bi_private, and whichever CPU completes the last byte owns the slot.
 */
static void complete_nvme_fragment(struct ot_cpu *cpu, const struct ot_site *site, struct bio *bio,
				   unsigned int bytes, int error)
{
	struct ot_io *io = find_io(site, bio);
	struct bio_progress *progress;

	if (!io && bytes && bio_flagged(bio, BIO_CLONED) && bio->bi_private)
		io = find_io(site, bio->bi_private);
	if (!io) {
		if (bytes)
			count_unpaired(cpu, bio);
		return;
	}
	progress = get_progress(site, io);
	if (error)
		WRITE_ONCE(progress->error, error);
	/* A write with a preflush completes a second time, with 0 bytes. */
	if (bytes ? atomic_sub_and_test(bytes, &progress->pending_bytes) :
		    atomic_cmpxchg(&progress->pending_bytes, NO_DATA, 0) == NO_DATA)
		finish(cpu, site, io, READ_ONCE(progress->error));
}

static noinline void complete_nvme_request(const struct ot_site *site, struct request *rq,
					   int error, unsigned int bytes)
{
	struct bio *bio;

	/* The queue's segment limit bounds the list. */
	__rq_for_each_bio(bio, rq)
	{
		unsigned int bio_bytes = min(bytes, bio->bi_iter.bi_size);
		struct ot_hit hit;

		if (ot_hit_begin(&hit, site, false))
			complete_nvme_fragment(hit.cpu, site, bio, bio_bytes, error);
		ot_hit_end(&hit, site, OT_PHASE_EXIT, false);
		bytes -= bio_bytes;
		if (!bytes)
			break;
	}
}

static void on_request_complete(void *site, struct request *rq, OT_RQ_ERROR(error),
				unsigned int bytes)
{
	if (rq->cmd_flags & NVME_MULTIPATH_FLAG && !blk_rq_is_passthrough(rq))
		complete_nvme_request(site, rq, ot_rq_errno(error), bytes);
}

static const struct ot_hook hooks[] = {
	OT_HOOK(block_bio_queue, on_queue),
	OT_HOOK(block_bio_complete, on_complete),
};
static const struct ot_hook request_hook = OT_HOOK(block_rq_complete, on_request_complete);

/* It adds to every request of every disk, so it is attached only once the NVMe driver is there. */
static void attach_request_hook(struct bio_site *own)
{
	if (!own->traces_requests)
		WRITE_ONCE(own->traces_requests, !ot_hooks_attach(&request_hook, 1, &own->site));
}

/* Called under one mutex, and at registration for each module that is already loaded. */
static int on_module_event(struct notifier_block *notifier, unsigned long event, void *data)
{
	const struct tp_module *loaded = data;

	if (event == MODULE_STATE_COMING && !strcmp(loaded->mod->name, "nvme_core"))
		attach_request_hook(container_of(notifier, struct bio_site, module_notifier));
	return NOTIFY_OK;
}

/* The submitter calls it once. Later calls, from a timer, move the bio to a parent cgroup. */
static int on_throttle_delay(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct ot_site *site =
		&container_of(kprobe, struct bio_site, throttle_kprobes[THROTTLE_DELAY])->site;
	struct bio *bio = (struct bio *)regs->di;
	struct ot_hit hit;

	if (in_serving_softirq() || ot_bio_disk(bio)->queue->mq_ops ||
	    bio_flagged(bio, BIO_TRACE_COMPLETION))
		return 0;
	if (ot_hit_begin(&hit, site, false) && ot_hit_wanted(hit.cpu, site))
		ot_lose(hit.cpu, OT_LOSS_MISSED);
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
	return 0;
}

/*
 * RHEL 8.7 to 8.10 resubmit a bio that a cgroup has delayed through a function that bypasses both
 * tracepoints. The first kprobe is never enabled: it makes the registration fail on kernels without
 * that function.
 */
static void register_throttle_kprobes(struct bio_site *own)
{
	struct kprobe *kprobes[] = { &own->throttle_kprobes[0], &own->throttle_kprobes[1] };

	*kprobes[THROTTLE_MARKER] = (struct kprobe){ .symbol_name = "generic_make_request_no_check",
						     .flags = KPROBE_FLAG_DISABLED };
	*kprobes[THROTTLE_DELAY] = (struct kprobe){ .symbol_name = "throtl_add_bio_tg",
						    .pre_handler = on_throttle_delay };
	own->traces_throttle =
		OT_MAY_SKIP_THROTTLED_BIOS && !register_kprobes(kprobes, THROTTLE_KPROBES);
}

/* The kernel waits for running handlers. */
static int unregister_throttle_kprobes(void *site)
{
	struct bio_site *own = site;
	struct kprobe *kprobes[] = { &own->throttle_kprobes[0], &own->throttle_kprobes[1] };

	ot_kprobe_disable(kprobes[THROTTLE_DELAY]);
	unregister_kprobes(kprobes, THROTTLE_KPROBES);
	return 0;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	return ot_disk_prepare(site, spec, OT_SLOTS_BIOS);
}

static int arm(struct ot_site *site)
{
	struct bio_site *own = get_bio_site(site);
	int error = ot_hooks_attach(hooks, ARRAY_SIZE(hooks), site);

	if (error)
		return error;
	own->traces_requests = false;
	if (IS_BUILTIN(CONFIG_NVME_CORE))
		attach_request_hook(own);
	own->module_notifier = (struct notifier_block){ .notifier_call = on_module_event };
	/* It fails only for a notifier that is already registered. */
	register_tracepoint_module_notifier(&own->module_notifier);
	register_throttle_kprobes(own);
	return 0;
}

/* The notifier goes first: after it has been unregistered, nothing attaches request_hook. */
static void disarm(struct list_head *sites)
{
	struct bio_site *own = list_first_entry(sites, struct bio_site, site.link);

	unregister_tracepoint_module_notifier(&own->module_notifier);
	if (own->traces_requests)
		ot_hooks_detach(&request_hook, 1, &own->site);
	ot_hooks_detach(hooks, ARRAY_SIZE(hooks), &own->site);
	if (own->traces_throttle)
		ot_call_in_worker(unregister_throttle_kprobes, own);
	tracepoint_synchronize_unregister();
}

const struct ot_source ot_bio_source = {
	.name = "block_bio",
	.site_size = sizeof(struct bio_site),
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_TASK | OT_OFFERS_IO_BEGUN,
		    [OT_PHASE_EXIT] = OT_OFFERS_PROGRAM | OT_OFFERS_IO | OT_OFFERS_LATENCY },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};
