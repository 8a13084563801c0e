// SPDX-License-Identifier: GPL-2.0
/* Instructions in user programs, and the returns of their functions. */
#include "compat/uprobe.h"

#include "deferred.h"
#include "hit.h"
#include "sources/file.h"
#include "sources/uprobe_guard.h"
#include "sources/uretprobe_trap.h"

struct uprobe_site {
	struct ot_site site;
	struct ot_uprobe uprobe;
	/* Also without an exit program: a step creates the page that holds the trampoline. */
	bool traps_returns;
};

static __always_inline struct ot_site *site_of(struct uprobe_consumer *consumer)
{
	return &container_of(consumer, struct uprobe_site, uprobe.consumer)->site;
}

static bool filter(struct uprobe_consumer *consumer, OT_UPROBE_MM(mm))
{
	struct ot_site *site = site_of(consumer);

	return ot_threads_want_mm(site->probe, mm) &&
	       ot_file_admits_breakpoint(site->file, site->offset);
}

/*
 * Breakpoints are inherited by fork. A vfork child shares its parent's, which must stay. So must
 * those of a debugged process: see uprobe_guard.h.
 */
static noinline int dismiss(const struct ot_site *site)
{
	return current->ptrace || ot_threads_want_mm(site->probe, current->mm) ?
		       0 :
		       UPROBE_HANDLER_REMOVE;
}

static __always_inline int handle(struct uprobe_consumer *consumer, struct pt_regs *regs,
				  enum ot_phase phase,
				  void (*work)(struct ot_cpu *cpu, const struct ot_site *site,
					       struct ot_thread *thread, unsigned long sp))
{
	const struct ot_site *site = site_of(consumer);
	struct ot_thread *thread;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, true)) {
		thread = ot_hit_thread(hit.cpu, site);
		if (unlikely(!thread)) {
			ot_hit_end(&hit, site, phase, true);
			return dismiss(site);
		}
		ot_hit_regs(hit.cpu, regs);
		work(hit.cpu, site, thread, regs->sp);
	}
	ot_hit_end(&hit, site, phase, true);
	return 0;
}

static __always_inline void run_alone(struct ot_cpu *cpu, const struct ot_site *site,
				      struct ot_thread *thread, unsigned long sp)
{
	ot_run(&cpu->machine, site->program[OT_PHASE_ENTRY], true);
}

static noinline int on_hit(struct uprobe_consumer *consumer, OT_UPROBE_REGS(regs))
{
	return handle(consumer, regs, OT_PHASE_ENTRY, run_alone);
}

static __always_inline bool try_field_histogram(struct ot_cpu *cpu, const struct ot_site *site,
						struct pt_regs *regs)
{
	ot_hit_regs(cpu, regs);
	return likely(cpu->thread->ready == current) &&
	       ot_try_field_histogram(&cpu->machine, site->program[OT_PHASE_ENTRY]);
}

static int on_hit_for_field_histogram(struct uprobe_consumer *consumer, OT_UPROBE_REGS(regs))
{
	const struct ot_site *site = site_of(consumer);
	struct ot_hit hit;

	if (ot_shortcut(&hit, site, true, try_field_histogram(hit.cpu, site, regs)))
		return 0;
	return on_hit(consumer, OT_UPROBE_PASS(regs));
}

/*
 * An open call at this very stack depth either jumped here, and will return with this one, or was
 * left by longjmp. After a jump the return address is already the kernel's trampoline, which
 * starts a page. Mistaking one for the other loses a call, and counts that.
 */
static noinline bool is_tail_call(unsigned long sp)
{
	u64 return_address;

	return ot_user_copy(&return_address, sp, sizeof(return_address)) &&
	       IS_ALIGNED(return_address, PAGE_SIZE);
}

static __always_inline void drop_calls(struct ot_cpu *cpu, struct ot_calls *calls, u64 below)
{
	cpu->machine.lost[OT_LOSS_NO_RETURN] += ot_calls_unwind(calls, below);
}

static __always_inline void enter(struct ot_cpu *cpu, const struct ot_site *site,
				  struct ot_thread *thread, unsigned long sp)
{
	struct ot_calls *calls = &thread->calls;
	struct ot_frame *frame;

	if (unlikely(calls->top && calls->top->sp <= sp))
		drop_calls(cpu, calls, is_tail_call(sp) ? sp : sp + 1);
	frame = ot_calls_push(calls, &cpu->machine.heap, site, sp, site->probe->spec.frame_vars);
	if (likely(frame))
		ot_frame_enter(cpu, site, frame, true);
	else
		ot_lose(cpu, cpu->machine.heap.failure);
}

static int on_entry(struct uprobe_consumer *consumer, OT_UPROBE_REGS(regs))
{
	ot_uprobe_clean_next_return();
	return handle(consumer, regs, OT_PHASE_ENTRY, enter);
}

static __always_inline void leave(struct ot_cpu *cpu, const struct ot_site *site,
				  struct ot_thread *thread, unsigned long sp)
{
	struct ot_calls *calls = &thread->calls;
	u64 entry_sp = sp - sizeof(long);

	if (unlikely(calls->top && calls->top->sp < entry_sp))
		drop_calls(cpu, calls, entry_sp);
	ot_frame_exit(cpu, site, ot_calls_pop(calls, site, entry_sp), true);
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function, OT_UPROBE_REGS(regs))
{
	return handle(consumer, regs, OT_PHASE_EXIT, leave);
}

/* Containers of one image have different files with the same inode beneath. */
static bool is_known_by_another_name(const struct ot_site *site)
{
	const struct ot_site *other;

	list_for_each_entry(other, &site->probe->sites[OT_SOURCE_UPROBE], link)
		if (other->offset == site->offset && other->file != site->file &&
		    other->file->inode == site->file->inode)
			return true;
	return false;
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	struct ot_uprobe *uprobe = &container_of(site, struct uprobe_site, site)->uprobe;
	struct ot_file *file = ot_file_get(site->probe, spec);

	if (IS_ERR(file))
		return PTR_ERR(file);
	if (spec->offset >= file->size || spec->semaphore >= file->size || spec->semaphore % 2)
		return ot_site_refuse(spec, -EINVAL, "the offset or semaphore is not in the file");
	if (!ot_file_unchanged(file))
		return ot_site_refuse(spec, -ETXTBSY, "the file is being written");
	site->file = file;
	site->trap[OT_PHASE_ENTRY] = spec->flags & OT_SITE_STEPPED ? OT_TRAP_UPROBE_STEPPED :
				     spec->flags & OT_SITE_NOP	   ? OT_TRAP_UPROBE_NOP :
								     OT_TRAP_UPROBE;
	site->trap[OT_PHASE_EXIT] = OT_TRAP_URETPROBE;
	container_of(site, struct uprobe_site, site)->traps_returns =
		spec->flags & OT_SITE_TRAP_RETURNS;
	uprobe->inode = file->inode;
	uprobe->offset = spec->offset;
	uprobe->semaphore = spec->semaphore;
	uprobe->consumer.filter = filter;
	if (ot_site_paired(site)) {
		uprobe->consumer.handler = on_entry;
		uprobe->consumer.ret_handler = on_return;
	} else if (ot_is_field_histogram(site->program[OT_PHASE_ENTRY])) {
		uprobe->consumer.handler = on_hit_for_field_histogram;
	} else {
		uprobe->consumer.handler = on_hit;
	}
	return !list_is_singular(&site->probe->files) && is_known_by_another_name(site);
}

/*
 * These two run in a worker. A task with a fatal signal pending cannot reach other processes'
 * pages, so a Ctrl-C at the wrong moment would leave their breakpoints in for good.
 */
static int put_in(void *uprobe)
{
	return ot_uprobe_register(uprobe);
}

static int take_out(void *site)
{
	struct uprobe_site *own = site;

	/*
	 * In a file that was overwritten, the instruction that the kernel saved must not be kept.
	 */
	if (ot_file_unchanged(own->site.file))
		ot_uprobe_unregister_guarded(&own->uprobe, &own->site.file->path);
	else
		ot_uprobe_unregister(&own->uprobe);
	return 0;
}

static int arm(struct ot_site *site)
{
	struct uprobe_site *own = container_of(site, struct uprobe_site, site);
	int error = own->traps_returns ? ot_uretprobe_trap_hold() : 0;

	if (error)
		return error;
	error = ot_call_in_worker(put_in, &own->uprobe);
	if (error && own->traps_returns)
		ot_uretprobe_trap_release();
	return error;
}

/* Calls under way keep the kernel's trampoline, which returns through it with no handler. */
static void disarm(struct list_head *sites)
{
	struct uprobe_site *site;

	list_for_each_entry(site, sites, site.link)
		if (site->site.leaving)
			ot_call_in_worker(take_out, site);
	ot_uprobes_settle();
	list_for_each_entry(site, sites, site.link)
		if (site->site.leaving && site->traps_returns)
			ot_uretprobe_trap_release();
}

const struct ot_source ot_uprobe_source = {
	.name = "uprobe",
	.site_size = sizeof(struct uprobe_site),
	.takes = OT_TAKES_FILE | OT_TAKES_OFFSET,
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_REGS,
		    [OT_PHASE_EXIT] = OT_OFFERS_REGS | OT_OFFERS_LATENCY },
	.in_task = true,
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};
