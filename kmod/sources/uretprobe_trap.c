// SPDX-License-Identifier: GPL-2.0
#include "sources/uretprobe_trap.h"

#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/uprobes.h>

#include "deferred.h"
#include "sources/kprobe.h"

#define MAX_CONCURRENT_CALLS 1024 /* the function does not sleep, but can be preempted */

/* A trampoline occupies one slot, so the length that the kernel copies is within this. */
static const u8 breakpoints[UPROBE_XOL_SLOT_BYTES] = { [0 ... UPROBE_XOL_SLOT_BYTES - 1] =
							       UPROBE_SWBP_INSN };

static DEFINE_MUTEX(lock);
static struct kretprobe hook;
static unsigned int holder_count;
static bool was_registered;

/* arch_uprobe_trampoline() returns the code that its caller copies into a process, once. */
static int replace_trampoline(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	regs->ax = (unsigned long)breakpoints;
	return 0;
}

int ot_uretprobe_trap_hold(void)
{
	int error = 0;

	mutex_lock(&lock);
	if (!holder_count) {
		hook = (struct kretprobe){ .kp.symbol_name = "arch_uprobe_trampoline",
					   .handler = replace_trampoline,
					   .maxactive = MAX_CONCURRENT_CALLS };
		error = register_kretprobe(&hook);
	}
	if (!error) {
		holder_count++;
		was_registered = true;
	}
	mutex_unlock(&lock);
	return error;
}

static int unregister_hook(void *unused)
{
	ot_kprobe_disable(&hook.kp);
	unregister_kretprobe(&hook);
	return 0;
}

void ot_uretprobe_trap_release(void)
{
	mutex_lock(&lock);
	if (!--holder_count)
		ot_call_in_worker(unregister_hook, NULL);
	mutex_unlock(&lock);
}

/*
 * A task can be preempted between the hook and its copy of @breakpoints, which goes with the
 * module. It does not sleep in between, so it has finished once every task has yielded a CPU.
 */
void ot_uretprobe_trap_exit(void)
{
	if (was_registered)
		synchronize_rcu_tasks();
}
