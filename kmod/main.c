// SPDX-License-Identifier: GPL-2.0
#include <generated/utsrelease.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/utsname.h>

#include "access.h"
#include "clock.h"
#include "deferred.h"
#include "device.h"
#include "memory.h"
#include "probe.h"
#include "proc.h"
#include "sources/timer.h"
#include "sources/uprobe_guard.h"
#include "sources/uretprobe_trap.h"
#include "stack.h"

#define MAX_MEMORY_LIMIT_MIB (1 << 20)

static int set_in_range(const char *text, const struct kernel_param *parameter)
{
	unsigned int most = parameter->arg == &ot_cpu_budget ? 100 : MAX_MEMORY_LIMIT_MIB, value;

	if (kstrtouint(text, 10, &value) || !value || value > most) {
		pr_err("oratrace: %s is a whole number from 1 to %u\n", parameter->name, most);
		return -EINVAL;
	}
	WRITE_ONCE(*(unsigned int *)parameter->arg, value);
	return 0;
}

static const struct kernel_param_ops in_range = { .set = set_in_range, .get = param_get_uint };

module_param_cb(cpu_budget, &in_range, &ot_cpu_budget, 0644);
MODULE_PARM_DESC(cpu_budget,
		 "percent of the host that probes may take (5); 100 never throttles them");
module_param_cb(memory_limit, &in_range, &ot_memory_limit_mib, 0644);
MODULE_PARM_DESC(memory_limit, "MiB that all probes may keep (512)");

unsigned int ot_reader_gid;
module_param_named(reader_gid, ot_reader_gid, uint, 0444);
MODULE_PARM_DESC(reader_gid, "the id of a group that may read counts and histograms (0: none)");

/*
 * No descriptor is open, or the module could not be unloaded, so nothing adds a probe. Deleting one
 * waits for its handlers, and only they ask for deferred work; so after the last, that work can be
 * cancelled for good. The thread hooks were unregistered with the last probe, but may still run.
 */
static void shut_down(void)
{
	ot_for_each_probe(probe)
		ot_probe_delete(probe);
	ot_uprobe_guards_exit();
	ot_uretprobe_trap_exit();
	ot_notices_exit();
	ot_timers_exit();
	ot_governor_exit();
	tracepoint_synchronize_unregister();
	ot_memory_exit();
	destroy_workqueue(ot_workqueue);
}

static int __init oratrace_init(void)
{
	int error;

	/*
	 * With symbol versions the loader accepts another kernel's build, such as a link in
	 * weak-updates. The checksums cover neither tracepoint arguments nor inline functions.
	 */
	if (!sysfs_streq(init_utsname()->release, UTS_RELEASE)) {
		pr_err("oratrace: built for kernel %s, not for %s; run: dkms autoinstall\n",
		       UTS_RELEASE, init_utsname()->release);
		return -ENOEXEC;
	}
	ot_workqueue = alloc_workqueue("oratrace", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!ot_workqueue)
		return -ENOMEM;
	error = ot_notices_init();
	if (error) {
		destroy_workqueue(ot_workqueue);
		return error;
	}
	ot_clock_init();
	ot_find_kretprobe_trampoline();
	ot_memory_init();
	ot_governor_init();
	error = ot_timers_init() ?: ot_proc_init();
	if (!error) {
		error = ot_device_init();
		if (error)
			ot_proc_exit();
	}
	if (error)
		shut_down();
	return error;
}

static void __exit oratrace_exit(void)
{
	ot_device_exit();
	/* Waits for its readers, which hold probes, and closes the recorders' descriptors. */
	ot_proc_exit();
	shut_down();
}

module_init(oratrace_init);
module_exit(oratrace_exit);

MODULE_DESCRIPTION("Latency histograms and block read counts for Oracle Database and others");
MODULE_LICENSE("GPL");
MODULE_VERSION(ORATRACE_VERSION);
