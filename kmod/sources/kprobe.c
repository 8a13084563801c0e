// SPDX-License-Identifier: GPL-2.0
/* Kernel functions and their returns. */
#include "sources/kprobe.h"

#include <linux/delay.h>
#include <linux/kallsyms.h>

#include "compat/compat.h"
#include "deferred.h"
#include "hit.h"
#include "stack.h"

#define BATCH 64
#define FAULT_DELAY_US 5
#define INSTANCE_OVERHEAD 128 /* more than any kernel's struct kretprobe_instance */

struct kprobe_site {
	struct ot_site site;
	struct kretprobe returning; /* only its .kp, if the site is not paired */
	u32 max_active;
	unsigned long address; /* 0 to register by name */
	u64 symbol_id; /* see get_symbol_id() */
	u64 missed; /* in earlier registrations */
	atomic_long_t fault_count; /* see count_fault() */
	atomic_long_t skipped_count; /* see get_skipped_count() */
};

#ifdef OT_HAS_KPROBE_FAULT_HANDLER
static DEFINE_PER_CPU(bool, in_return_handler);
#define set_in_return_handler(value) __this_cpu_write(in_return_handler, value)

/*
 * A kernel with this callback increments .nmissed for each page fault in a handler, although no hit
 * was missed. At function entry it does so for all kprobes at that address, which are on .list.
 */
static int count_fault(struct kprobe *kprobe, struct pt_regs *regs, int trap)
{
	struct kprobe_site *other;

	atomic_long_inc(&container_of(kprobe, struct kprobe_site, returning.kp)->fault_count);
	if (!__this_cpu_read(in_return_handler))
		list_for_each_entry_rcu(other, &kprobe->list, returning.kp.list)
			if (other->returning.kp.fault_handler == count_fault)
				atomic_long_inc(&other->fault_count);
	return 0;
}

#define set_fault_handler(kprobe) WRITE_ONCE((kprobe)->fault_handler, count_fault)
#else
#define set_in_return_handler(value) ((void)0)
#define set_fault_handler(kprobe) ((void)0)
#endif

/* The kernel keeps one for each call under way. */
struct instance {
	u64 epoch; /* a reset drops the texts that the frame may refer to */
	const unsigned long *return_slot; /* set only if there is an ot_kretprobe_trampoline */
	struct ot_frame frame;
};

static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct ot_site *site = &container_of(kprobe, struct kprobe_site, returning.kp)->site;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, false) && ot_hit_wanted(hit.cpu, site)) {
		ot_hit_regs(hit.cpu, regs);
		ot_run(&hit.cpu->machine, site->program[OT_PHASE_ENTRY], false);
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
	return 0;
}

/* NULL if the site is being unregistered. */
static const struct ot_site *site_of(struct kretprobe_instance *kernel_instance)
{
	struct kretprobe *returning = ot_kretprobe_of(kernel_instance);

	return returning ? &container_of(returning, struct kprobe_site, returning)->site : NULL;
}

/* Giving 1 spares the call its return probe. */
static int on_entry(struct kretprobe_instance *kernel_instance, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)kernel_instance->data;
	const struct ot_site *site = site_of(kernel_instance);
	struct ot_hit hit;

	if (!site)
		return 1;
	instance->frame.start = 0;
	if (ot_hit_begin(&hit, site, false) && ot_hit_wanted(hit.cpu, site)) {
		instance->epoch = site->probe->epoch;
		ot_hit_regs(hit.cpu, regs);
		ot_frame_enter(hit.cpu, site, &instance->frame, false);
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
	if (ot_kretprobe_trampoline && instance->frame.start) {
		instance->return_slot = (const unsigned long *)regs->sp;
		ot_save_kernel_return(instance->return_slot);
	}
	return !instance->frame.start;
}

static int on_return(struct kretprobe_instance *kernel_instance, struct pt_regs *regs)
{
	struct instance *instance = (struct instance *)kernel_instance->data;
	const struct ot_site *site = site_of(kernel_instance);
	struct ot_hit hit;

	if (ot_kretprobe_trampoline)
		ot_clear_kernel_return(instance->return_slot);
	if (!site)
		return 0;
	set_in_return_handler(true);
	if (ot_hit_begin(&hit, site, false) && ot_hit_wanted(hit.cpu, site)) {
		ot_hit_regs(hit.cpu, regs);
		ot_frame_exit(hit.cpu, site,
			      instance->epoch == site->probe->epoch ? &instance->frame : NULL,
			      false);
	}
	ot_hit_end(&hit, site, OT_PHASE_EXIT, false);
	set_in_return_handler(false);
	return 0;
}

static size_t instance_size(const struct ot_site *site)
{
	return sizeof(struct instance) + site->probe->spec.frame_vars * sizeof(u64);
}

/* Hash of the name, size and module of the symbol that starts at @address, or 0 if none does. */
static u64 get_symbol_id(unsigned long address)
{
	char symbol[KSYM_SYMBOL_LEN];
	int length = sprint_symbol(symbol, address);

	return strstr(symbol, "+0x0/") ? ot_text_id(symbol, length, 0) : 0;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	struct kprobe_site *own = container_of(site, struct kprobe_site, site);

	/* Site listings show .offset, and must not disclose a kernel address. */
	site->offset = 0;
	own->address = spec->offset;
	own->symbol_id = own->address ? get_symbol_id(own->address) : 0;
	if (own->address && !own->symbol_id)
		return ot_site_refuse(spec, -EINVAL, "no kernel function starts at that address");
	if (!site->name[0])
		return ot_site_refuse(spec, -EINVAL, "a kprobe needs a function's name");
	if (ot_site_paired(site) && (!spec->max_active || spec->max_active > OT_MAX_ACTIVE_CALLS))
		return ot_site_refuse(spec, -EINVAL, "max_active is 1 to %d", OT_MAX_ACTIVE_CALLS);
	if (ot_site_paired(site) &&
	    !ot_memory_charge(spec->max_active * (INSTANCE_OVERHEAD + instance_size(site)) +
				      ot_kretprobe_pool_size(spec->max_active),
			      &site->memory))
		return -ENOMEM;
	own->max_active = spec->max_active;
	site->trap[OT_PHASE_ENTRY] = OT_TRAP_KPROBE;
	site->trap[OT_PHASE_EXIT] = OT_TRAP_KRETPROBE;
	return 0;
}

/* The kprobe's .nmissed without page faults. The maximum is kept, so that it never decreases. */
static long get_skipped_count(struct kprobe_site *own)
{
	long count = READ_ONCE(own->returning.kp.nmissed);
	long maximum = atomic_long_read(&own->skipped_count);

	if (count <= maximum + atomic_long_read(&own->fault_count))
		return maximum;
	/* A fault on another CPU increments .nmissed a few instructions before .fault_count. */
	udelay(FAULT_DELAY_US);
	count -= atomic_long_read(&own->fault_count);
	if (count > maximum)
		atomic_long_cmpxchg(&own->skipped_count, maximum, count);
	return atomic_long_read(&own->skipped_count);
}

static u64 missed(const struct ot_site *site)
{
	struct kprobe_site *own = container_of((struct ot_site *)site, struct kprobe_site, site);

	return own->missed + (u32)READ_ONCE(own->returning.nmissed) + get_skipped_count(own);
}

static int arm(struct ot_site *site)
{
	struct kprobe_site *own = container_of(site, struct kprobe_site, site);
	struct kretprobe *returning = &own->returning;
	int error;

	/* Its module may have been unloaded while the site was disarmed. */
	if (own->address && get_symbol_id(own->address) != own->symbol_id)
		return -ENOENT;
	/* The kernel leaves its own state in the struct, and would refuse to register it again. */
	own->missed = missed(site);
	memset(returning, 0, sizeof(*returning));
	atomic_long_set(&own->fault_count, 0);
	atomic_long_set(&own->skipped_count, 0);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): register_kprobe() validates the address */
	returning->kp.addr = (kprobe_opcode_t *)own->address;
	returning->kp.symbol_name = own->address ? NULL : site->name;
	if (!ot_site_paired(site)) {
		returning->kp.pre_handler = on_hit;
		set_fault_handler(&returning->kp);
		return register_kprobe(&returning->kp);
	}
	returning->entry_handler = on_entry;
	returning->handler = on_return;
	returning->data_size = instance_size(site);
	returning->maxactive = own->max_active;
	error = register_kretprobe(returning);
	/* register_kretprobe() clears it. */
	set_fault_handler(&returning->kp);
	return error;
}

/* The kernel waits for the handlers of each batch, and cuts calls under way loose from them. */
static void unregister_kind(struct list_head *sites, bool paired)
{
	union {
		struct kprobe *plain[BATCH];
		struct kretprobe *returning[BATCH];
	} batch;
	struct kprobe_site *own;
	int count = 0;

	list_for_each_entry(own, sites, site.link) {
		if (own->site.leaving && paired && ot_site_paired(&own->site))
			batch.returning[count++] = &own->returning;
		else if (own->site.leaving && !paired && !ot_site_paired(&own->site))
			batch.plain[count++] = &own->returning.kp;
		if (count < BATCH && !list_is_last(&own->site.link, sites))
			continue;
		if (paired)
			unregister_kretprobes(batch.returning, count);
		else
			unregister_kprobes(batch.plain, count);
		count = 0;
	}
}

static int take_out(void *sites)
{
	struct kprobe_site *own;

	list_for_each_entry(own, (struct list_head *)sites, site.link)
		if (own->site.leaving)
			ot_kprobe_disable(&own->returning.kp);
	unregister_kind(sites, false);
	unregister_kind(sites, true);
	return 0;
}

/* The caller may be the OOM killer's victim, whose allocations fail where a worker's wait. */
static void disarm(struct list_head *sites)
{
	ot_call_in_worker(take_out, sites);
}

const struct ot_source ot_kprobe_source = {
	.name = "kprobe",
	.site_size = sizeof(struct kprobe_site),
	.takes = OT_TAKES_MAX_ACTIVE | OT_TAKES_OFFSET,
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_REGS,
		    [OT_PHASE_EXIT] = OT_OFFERS_REGS | OT_OFFERS_LATENCY },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
	.missed = missed,
};
