// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmarks' floor: handlers that do nothing, except that the first site counts its hits.
 * It needs Linux 6.12 or later, and counts right on one CPU only.
 */
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/perf_event.h>
#include <linux/stacktrace.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>

#define MAX_SITES 4

#ifdef UPROBE_HANDLER_IGNORE
#define COOKIE , __u64 *cookie
#else
#define COOKIE
#endif

static char *binary;
module_param(binary, charp, 0);
MODULE_PARM_DESC(binary, "the file that offsets refers to");

static unsigned long offsets[MAX_SITES];
static int offset_count;
module_param_array(offsets, ulong, &offset_count, 0);
MODULE_PARM_DESC(offsets, "file offsets of uprobes");

static bool returns;
module_param(returns, bool, 0);
MODULE_PARM_DESC(returns, "probe the returns too");

static char *tracepoints[MAX_SITES];
static int tracepoint_count;
module_param_array(tracepoints, charp, &tracepoint_count, 0);
MODULE_PARM_DESC(tracepoints, "names of tracepoints");

static long syscall = -1;
module_param(syscall, long, 0);
MODULE_PARM_DESC(syscall, "the one system call to count, if the first tracepoint is sys_enter");

static bool unwinds;
module_param(unwinds, bool, 0);
MODULE_PARM_DESC(unwinds, "the first tracepoint unwinds the kernel stack");

static unsigned int hz;
module_param(hz, uint, 0);
MODULE_PARM_DESC(hz, "the rate of a sampling timer on CPU 0");

static unsigned long hits;
module_param(hits, ulong, 0444);

static struct path path;
static struct uprobe_consumer consumers[MAX_SITES];
static struct uprobe *uprobes[MAX_SITES];
static struct tracepoint *found[MAX_SITES];

static struct perf_event *timer;

static int count_entry(struct uprobe_consumer *consumer, struct pt_regs *regs COOKIE)
{
	hits++;
	return 0;
}

static int ignore_entry(struct uprobe_consumer *consumer, struct pt_regs *regs COOKIE)
{
	return 0;
}

static int ignore_return(struct uprobe_consumer *consumer, unsigned long function,
			 struct pt_regs *regs COOKIE)
{
	return 0;
}

static void count_event(void *data)
{
	hits++;
}

static void count_syscall(void *data, struct pt_regs *regs, long number)
{
	hits += number == syscall;
}

static void count_and_unwind(void *data)
{
	unsigned long frames[32];

	hits++;
	stack_trace_save(frames, ARRAY_SIZE(frames), 0);
}

static void count_sample(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	hits += !is_idle_task(current);
}

static int attach_timer(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = NSEC_PER_SEC / hz };

	timer = perf_event_create_kernel_counter(&attr, 0, NULL, count_sample, NULL);
	return PTR_ERR_OR_ZERO(timer);
}

static void ignore_event(void *data)
{
}

static void *tracepoint_handler(int site)
{
	if (site)
		return ignore_event;
	if (unwinds)
		return count_and_unwind;
	return syscall < 0 ? (void *)count_event : (void *)count_syscall;
}

static void attach_if_named(struct tracepoint *tracepoint, void *unused)
{
	for (int i = 0; i < tracepoint_count; i++)
		if (!strcmp(tracepoint->name, tracepoints[i]) &&
		    !tracepoint_probe_register(tracepoint, tracepoint_handler(i), NULL))
			found[i] = tracepoint;
}

static int attach_tracepoints(void)
{
	for_each_kernel_tracepoint(attach_if_named, NULL);
	for (int i = 0; i < tracepoint_count; i++)
		if (!found[i])
			return -ENOENT;
	return 0;
}

static int attach_uprobes(void)
{
	int error = kern_path(binary, LOOKUP_FOLLOW, &path);

	if (error)
		return error;
	for (int i = 0; i < offset_count; i++) {
		struct uprobe *uprobe;

		consumers[i].handler = i ? ignore_entry : count_entry;
		consumers[i].ret_handler = returns ? ignore_return : NULL;
		uprobe = uprobe_register(d_real_inode(path.dentry), offsets[i], 0, &consumers[i]);
		if (IS_ERR(uprobe))
			return PTR_ERR(uprobe);
		uprobes[i] = uprobe;
	}
	return 0;
}

static void detach(void)
{
	for (int i = 0; i < MAX_SITES; i++) {
		if (uprobes[i])
			uprobe_unregister_nosync(uprobes[i], &consumers[i]);
		if (found[i])
			tracepoint_probe_unregister(found[i], tracepoint_handler(i), NULL);
	}
	if (!IS_ERR_OR_NULL(timer))
		perf_event_release_kernel(timer);
	uprobe_unregister_sync();
	tracepoint_synchronize_unregister();
	path_put(&path);
}

static int __init attach(void)
{
	int error = binary ? attach_uprobes() : hz ? attach_timer() : attach_tracepoints();

	if (error)
		detach();
	return error;
}

module_init(attach);
module_exit(detach);
MODULE_DESCRIPTION("Empty probe handlers, the floor of oratrace's benchmarks");
MODULE_LICENSE("GPL");
