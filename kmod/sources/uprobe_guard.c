// SPDX-License-Identifier: GPL-2.0
#include "sources/uprobe_guard.h"

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "deferred.h"

#define MAX_DEBUGGED 32 /* with more, every process keeps its breakpoint */
#define POLL_JIFFIES HZ

/* The address spaces of ptraced threads. The pointers are only compared. */
struct debugged_set {
	bool has_overflowed;
	unsigned int count;
	const struct mm_struct *mm[MAX_DEBUGGED];
};

struct guard {
	struct ot_uprobe uprobe;
	struct path path;
	struct list_head link;
	bool is_registered; /* until then it asks for no breakpoint */
	struct debugged_set debugged;
	const struct mm_struct *kept_mm; /* the last in which it kept the breakpoint */
};

static void poll_guards(struct work_struct *work);

static DEFINE_MUTEX(guards_lock);
static LIST_HEAD(guards);
static DECLARE_DELAYED_WORK(poll_work, poll_guards);

/* The filter may read a set that is being replaced; every entry is then an old or a new one. */
static bool contains_mm(const struct debugged_set *set, const struct mm_struct *mm)
{
	unsigned int count = min_t(unsigned int, READ_ONCE(set->count), MAX_DEBUGGED);

	for (unsigned int i = 0; i < count; i++)
		if (READ_ONCE(set->mm[i]) == mm)
			return true;
	return READ_ONCE(set->has_overflowed);
}

static void find_debugged(struct debugged_set *set)
{
	struct task_struct *process, *task;

	memset(set, 0, sizeof(*set));
	rcu_read_lock();
	for_each_process_thread(process, task) {
		const struct mm_struct *mm = READ_ONCE(task->ptrace) ? READ_ONCE(task->mm) : NULL;

		if (!mm || contains_mm(set, mm))
			continue;
		if (set->count == MAX_DEBUGGED)
			set->has_overflowed = true;
		else
			set->mm[set->count++] = mm;
	}
	rcu_read_unlock();
}

/* A process asks about its own mm when it maps the file, or after on_hit() has dismissed it. */
static bool keep_breakpoint(struct uprobe_consumer *consumer, OT_UPROBE_MM(mm))
{
	struct guard *guard = container_of(consumer, struct guard, uprobe.consumer);

	if (!READ_ONCE(guard->is_registered) || mm == current->mm ||
	    !contains_mm(&guard->debugged, mm))
		return false;
	WRITE_ONCE(guard->kept_mm, mm);
	return true;
}

static int on_hit(struct uprobe_consumer *consumer, OT_UPROBE_REGS(regs))
{
	return current->ptrace ? 0 : UPROBE_HANDLER_REMOVE;
}

/* Each guard is for a site that a privileged user removed, and lasts as long as a debugger. */
static struct guard *create_guard(const struct ot_uprobe *uprobe, const struct path *path)
{
	struct guard *guard = kzalloc(sizeof(*guard), GFP_KERNEL | __GFP_NOFAIL);

	guard->uprobe = (struct ot_uprobe){
		.consumer = { .handler = on_hit, .filter = keep_breakpoint },
		.inode = uprobe->inode,
		.offset = uprobe->offset,
		.semaphore = uprobe->semaphore,
	};
	if (ot_uprobe_register(&guard->uprobe)) {
		kfree(guard);
		return NULL;
	}
	guard->path = *path;
	path_get(&guard->path);
	WRITE_ONCE(guard->is_registered, true);
	list_add(&guard->link, &guards);
	return guard;
}

/*
 * The guard is unregistered. Its handler has ended after the wait, and nothing else refers to it.
 */
static void free_guard(struct guard *guard)
{
	ot_uprobes_settle();
	path_put(&guard->path);
	kfree(guard);
}

/* A throttled probe removes the same site again and again, and needs only one guard for it. */
static struct guard *find_guard(const struct ot_uprobe *uprobe)
{
	struct guard *guard;

	list_for_each_entry(guard, &guards, link)
		if (guard->uprobe.inode == uprobe->inode && guard->uprobe.offset == uprobe->offset)
			return guard;
	return NULL;
}

/*
 * Needs guards_lock. While the kernel unregisters @uprobe, it asks the remaining consumers about
 * each process that has breakpoints in the file. A guard that kept none is not needed: either no
 * debugged process has one, or another consumer still keeps it.
 */
static void unregister_behind_guard(struct ot_uprobe *uprobe, const struct path *path,
				    const struct debugged_set *debugged)
{
	struct guard *guard = find_guard(uprobe) ?: create_guard(uprobe, path);

	if (guard)
		guard->debugged = *debugged;
	ot_uprobe_unregister(uprobe);
	if (!guard)
		return;
	if (READ_ONCE(guard->kept_mm)) {
		queue_delayed_work(ot_workqueue, &poll_work, POLL_JIFFIES);
		return;
	}
	list_del(&guard->link);
	ot_uprobe_unregister(&guard->uprobe);
	free_guard(guard);
}

void ot_uprobe_unregister_guarded(struct ot_uprobe *uprobe, const struct path *path)
{
	struct debugged_set debugged;

	find_debugged(&debugged);
	if (!debugged.count) {
		ot_uprobe_unregister(uprobe);
		return;
	}
	mutex_lock(&guards_lock);
	unregister_behind_guard(uprobe, path, &debugged);
	mutex_unlock(&guards_lock);
}

/* A guard whose process is free is removed like any consumer, behind a new guard for the others. */
static void poll_guards(struct work_struct *work)
{
	struct debugged_set debugged;
	struct guard *guard, *next;
	LIST_HEAD(expired);

	mutex_lock(&guards_lock);
	find_debugged(&debugged);
	list_for_each_entry_safe(guard, next, &guards, link)
		if (!contains_mm(&debugged, READ_ONCE(guard->kept_mm)))
			list_move(&guard->link, &expired);
	if (!list_empty(&guards))
		queue_delayed_work(ot_workqueue, &poll_work, POLL_JIFFIES);
	mutex_unlock(&guards_lock);
	list_for_each_entry_safe(guard, next, &expired, link) {
		ot_uprobe_unregister_guarded(&guard->uprobe, &guard->path);
		free_guard(guard);
	}
}

/*
 * No probe is left, so only the poll adds or removes guards. It queues itself whenever it leaves a
 * guard, so a cancel that finds the list empty afterwards is final.
 */
void ot_uprobe_guards_exit(void)
{
	cancel_delayed_work_sync(&poll_work);
	while (!list_empty(&guards)) {
		pr_notice_once(
			"oratrace: unloading waits until debuggers have detached from probed processes\n");
		schedule_timeout_idle(POLL_JIFFIES);
		queue_delayed_work(ot_workqueue, &poll_work, 0);
		flush_delayed_work(&poll_work);
		cancel_delayed_work_sync(&poll_work);
	}
}
