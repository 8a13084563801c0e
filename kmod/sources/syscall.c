// SPDX-License-Identifier: GPL-2.0
/* System calls. A probe hooks the two tracepoints once, and finds its site by number. */
#include <linux/compat.h>
#include <linux/unistd.h>
#include <trace/events/syscalls.h>

#include "hooks.h"
#include "sources/transfer.h"

#define SYSCALL_CLONE3 435 /* older kernel headers lack __NR_clone3 */

static __always_inline const struct ot_site *find_site(struct ot_probe *probe, unsigned long number)
{
	const struct ot_site *site = READ_ONCE(probe->syscalls[number % OT_MAX_SYSCALLS]);

	/* 32-bit programs number their calls differently. */
	if (site && likely(number < OT_MAX_SYSCALLS && !in_ia32_syscall()))
		return site;
	this_cpu_inc(probe->cpu->meter.passed);
	return NULL;
}

static __always_inline void offer_call(struct ot_cpu *cpu, const struct ot_site *site,
				       struct pt_regs *regs, enum ot_phase phase)
{
	ot_hit_regs(cpu, regs);
	if (unlikely(site->uses & OT_USES_DEVICE) && site->program[phase])
		cpu->machine.field[OT_FIELD_DEVICE] = ot_descriptor_device(cpu, regs->di);
}

static __always_inline void open_call(struct ot_cpu *cpu, const struct ot_site *site,
				      struct ot_thread *thread)
{
	size_t size = sizeof(struct ot_frame) + site->probe->spec.frame_vars * sizeof(u64);
	struct ot_frame *frame = thread->syscall_frame;

	if (unlikely(!frame))
		frame = thread->syscall_frame =
			ot_heap_get(&cpu->machine.heap, size, OT_HEAP_OWN_LINE);
	if (unlikely(!frame)) {
		ot_lose(cpu, cpu->machine.heap.failure);
		return;
	}
	/* rt_sigreturn, for one, leaves under another number. */
	if (unlikely(thread->syscall) && frame->start)
		ot_lose(cpu, OT_LOSS_NO_RETURN);
	thread->syscall = site;
	ot_frame_enter(cpu, site, frame, true);
}

static noinline void enter(const struct ot_site *site, struct pt_regs *regs)
{
	struct ot_thread *thread;
	struct ot_hit hit;

	thread = ot_hit_begin(&hit, site, true) ? ot_hit_thread(hit.cpu, site) : NULL;
	if (thread) {
		offer_call(hit.cpu, site, regs, OT_PHASE_ENTRY);
		if (ot_site_paired(site))
			open_call(hit.cpu, site, thread);
		else
			ot_run(&hit.cpu->machine, site->program[OT_PHASE_ENTRY], true);
	}
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, true);
}

static void on_enter(void *probe, struct pt_regs *regs, long number)
{
	const struct ot_site *site = find_site(probe, number);

	if (site)
		enter(site, regs);
}

/* A new task's first return to user space ends its parent's call, which the parent accounts. */
static noinline bool is_return_in_child(const struct pt_regs *regs)
{
	unsigned long number = regs->orig_ax;

	return !regs->ax && (number == __NR_clone || number == __NR_fork || number == __NR_vfork ||
			     number == SYSCALL_CLONE3);
}

static noinline void leave(const struct ot_site *site, struct pt_regs *regs)
{
	struct ot_thread *thread;
	struct ot_hit hit;

	thread = ot_hit_begin(&hit, site, true) ? ot_hit_thread(hit.cpu, site) : NULL;
	if (thread) {
		struct ot_frame *frame =
			likely(thread->syscall == site) ? thread->syscall_frame : NULL;

		thread->syscall = NULL;
		offer_call(hit.cpu, site, regs, OT_PHASE_EXIT);
		if (unlikely(!frame) && is_return_in_child(regs))
			hit.cpu->machine.hits--;
		else
			ot_frame_exit(hit.cpu, site, frame, true);
	}
	ot_hit_end(&hit, site, OT_PHASE_EXIT, true);
}

static void on_exit(void *probe, struct pt_regs *regs, long result)
{
	const struct ot_site *site = find_site(probe, regs->orig_ax);

	if (site && ot_site_paired(site))
		leave(site, regs);
}

static const struct ot_hook hooks[] = { OT_HOOK(sys_enter, on_enter), OT_HOOK(sys_exit, on_exit) };

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	struct ot_probe *probe = site->probe;
	const struct ot_site *other;

	if (spec->offset >= OT_MAX_SYSCALLS)
		return ot_site_refuse(spec, -EINVAL, "no such system call");
	list_for_each_entry(other, &probe->sites[OT_SOURCE_SYSCALL], link)
		if (other->offset == site->offset)
			return ot_site_refuse(spec, -EINVAL,
					      "the probe has this system call already");
	if (!probe->syscalls)
		probe->syscalls = ot_memory_get(OT_MAX_SYSCALLS * sizeof(void *), &probe->memory);
	return probe->syscalls ? 0 : -ENOMEM;
}

/* The exit tracepoint is left alone until a site needs it. */
static int arm(struct ot_site *site)
{
	struct ot_probe *probe = site->probe;
	unsigned int needed = ot_site_paired(site) ? 2 : 1;

	if (probe->syscall_hooks < needed) {
		int error = ot_hooks_attach(hooks + probe->syscall_hooks,
					    needed - probe->syscall_hooks, probe);

		if (error)
			return error;
		probe->syscall_hooks = needed;
	}
	/* The site is complete before a handler can find it. */
	smp_store_release(&probe->syscalls[site->offset], site);
	return 0;
}

/* They have no file, so they only ever leave all together. */
static void disarm(struct list_head *sites)
{
	struct ot_probe *probe = list_first_entry(sites, struct ot_site, link)->probe;

	ot_hooks_detach(hooks, probe->syscall_hooks, probe);
	tracepoint_synchronize_unregister();
	probe->syscall_hooks = 0;
	memset(probe->syscalls, 0, OT_MAX_SYSCALLS * sizeof(void *));
}

const struct ot_source ot_syscall_source = {
	.name = "syscall",
	.site_size = sizeof(struct ot_site),
	.takes = OT_TAKES_OFFSET,
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_REGS | OT_USES_DEVICE,
		    [OT_PHASE_EXIT] = OT_OFFERS_REGS | OT_USES_DEVICE | OT_OFFERS_LATENCY },
	.in_task = true,
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};
