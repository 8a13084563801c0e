// SPDX-License-Identifier: GPL-2.0
#include "threads.h"

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "compat/compat.h"
#include "hit.h"
#include "hooks.h"

#define MAX_GENERATIONS 128
#define ARGV0_SIZE 128
#define MAX_SUPPLEMENTARY_GIDS 1024

static bool descends_from(struct task_struct *task, struct pid *ancestor)
{
	bool found = false;

	rcu_read_lock();
	/* A task that was reaped runs on for a moment, and its parent may be freed by then. */
	for (unsigned int i = 0; !found && task->pid && pid_alive(task) && i < MAX_GENERATIONS;
	     i++) {
		task = rcu_dereference(task->real_parent);
		found = task_tgid(task) == ancestor;
	}
	rcu_read_unlock();
	return found;
}

static __always_inline bool plainly_unwanted(const struct ot_probe *probe, struct task_struct *task)
{
	struct pid *process = task_tgid(task);

	if (probe->creator && process == probe->creator)
		return true;
	return probe->pid && !(probe->spec.flags & OT_PROBE_DESCENDANTS) && process != probe->pid;
}

bool ot_threads_leave_out(const struct ot_probe *probe, struct task_struct *task)
{
	return plainly_unwanted(probe, task);
}

/* False if argv[0] cannot be read just now. */
static bool read_argv0(const struct task_struct *task, char *argv0)
{
	const struct mm_struct *mm = task->mm;
	u64 start, size;

	if (!mm || task->flags & PF_KTHREAD)
		return true;
	start = READ_ONCE(mm->arg_start);
	size = min_t(u64, READ_ONCE(mm->arg_end) - start, ARGV0_SIZE - 1);
	return !task->in_execve && ot_user_copy(argv0, start, size);
}

static bool has_gid(const struct cred *cred, u32 gid)
{
	const struct group_info *groups = cred->group_info;

	for (int i = 0; i < min(groups->ngroups, MAX_SUPPLEMENTARY_GIDS); i++)
		if (__kgid_val(groups->gid[i]) == gid)
			return true;
	return __kgid_val(cred->egid) == gid;
}

static bool is_name_allowed(const struct ot_probe_spec *spec, const struct cred *cred,
			    u32 name_hash)
{
	for (unsigned int i = 0; i < OT_MAX_GROUP_ACCESS; i++) {
		u32 kind = spec->group_access[i].kind, value = spec->group_access[i].value;

		if (kind == OT_ACCESS_ALLOW_ALL ||
		    (kind == OT_ACCESS_ALLOW_UID && value == __kuid_val(cred->euid)) ||
		    (kind == OT_ACCESS_ALLOW_GID && has_gid(cred, value)))
			return true;
		if (kind == OT_ACCESS_DENY_ALL ||
		    (kind == OT_ACCESS_DENY_NAME && value == name_hash))
			return false;
	}
	return false;
}

/*
 * Under RCU, with @mm in use by the current task. Only PR_SET_MM_EXE_FILE can release the file
 * meanwhile. Its memory then remains a struct file, and inodes are freed after a grace period.
 */
static u64 get_binary_field(const struct mm_struct *mm)
{
	const struct file *file = mm ? rcu_dereference(mm->exe_file) : NULL;
	const struct inode *inode = file ? READ_ONCE(file->f_inode) : NULL;

	return inode ? ot_group_binary(inode->i_ino, i_size_read(inode)) : 0;
}

/* Returns the group's id. @name has ARGV0_SIZE bytes, and gets a suffix if access is denied. */
static u64 identify_group(const struct ot_probe_spec *spec, const struct task_struct *task,
			  char *name, u32 *length)
{
	const struct cred *cred;
	u64 group;
	u32 uid;

	rcu_read_lock();
	cred = __task_cred(task);
	uid = __kuid_val(cred->euid);
	if (!is_name_allowed(spec, cred, ot_group_name_hash(name, *length)))
		*length +=
			scnprintf(name + *length, ARGV0_SIZE - *length, OT_GROUP_UID_SUFFIX, uid);
	/* The name was read from this mm, which is the task's own or one that a worker borrows. */
	group = get_binary_field(current->mm);
	rcu_read_unlock();
	return group | ot_group_user(uid) | ot_group_of_name(name, *length);
}

/* False if the group is not known yet; *why is then what to count if that costs a hit. */
static bool find_group(struct ot_probe *probe, struct ot_cpu *cpu, const struct task_struct *task,
		       u64 *group, enum ot_loss *why)
{
	const struct ot_probe_spec *spec = &probe->spec;
	char argv0[ARGV0_SIZE] = "";
	const struct ot_text *text;
	const char *name;
	u32 length;
	u64 id;

	*group = 0;
	*why = OT_LOSS_UNREADABLE;
	if (spec->nr_group_rules && !read_argv0(task, argv0))
		return false;
	name = ot_group_name(spec->group_rule, spec->nr_group_rules, argv0, &length);
	if (!name)
		return true;
	memmove(argv0, name, length);
	id = identify_group(spec, task, argv0, &length);
	text = ot_text_put(&probe->store.texts, &cpu->machine.heap, id, argv0, length, 0);
	/* A hash collision is counted as a full table, as for any other text. */
	*why = text ? OT_LOSS_TABLE_FULL : cpu->machine.heap.failure;
	if (text && text->length == length && !memcmp(text->bytes, argv0, length))
		*group = id;
	return *group;
}

static struct ot_thread *lose_hit(struct ot_cpu *cpu, enum ot_loss why)
{
	cpu->machine.hits++;
	ot_lose(cpu, why);
	return NULL;
}

/* A thread whose group is not known yet is looked at again on its next hit. */
static struct ot_thread *complete_record(struct ot_probe *probe, struct ot_cpu *cpu,
					 struct task_struct *task, struct ot_thread *thread)
{
	const struct ot_probe_spec *spec = &probe->spec;
	bool by_group = spec->group || spec->flags & OT_PROBE_GROUPED_ONLY;
	u64 *group = &thread->var[OT_THREAD_GROUP];
	enum ot_loss why;

	if (spec->flags & OT_PROBE_DESCENDANTS && !descends_from(task, probe->pid)) {
		thread->unwanted = true;
		return NULL;
	}
	if (!find_group(probe, cpu, task, group, &why)) {
		if (!by_group)
			return thread;
		return task->in_execve ? NULL : lose_hit(cpu, why);
	}
	thread->unwanted = by_group && (!*group || !ot_group_matches(spec->group, *group));
	if (thread->unwanted)
		return NULL;
	if (thread != &cpu->scratch)
		thread->ready = task;
	return thread;
}

/* For a new program in the thread. The frames stay linked, for reuse. */
static void begin_anew(struct ot_thread *thread)
{
	thread->ready = NULL;
	thread->unwanted = false;
	thread->calls.top = NULL;
	thread->calls.depth = 0;
	memset(thread->var, 0, sizeof(thread->var));
}

void ot_thread_forget(struct ot_slot *slot)
{
	struct ot_thread *thread = container_of(slot, struct ot_thread, slot);

	begin_anew(thread);
	thread->syscall = NULL;
	ot_slot_release(slot);
}

void ot_thread_expire_cache(struct ot_slot *slot)
{
	WRITE_ONCE(container_of(slot, struct ot_thread, slot)->var[OT_THREAD_CACHE], 0);
}

struct ot_thread *ot_thread_find(struct ot_probe *probe, struct ot_cpu *cpu)
{
	struct ot_slots *threads = probe->slots[OT_SLOTS_THREADS];
	struct ot_thread *thread;

	if (plainly_unwanted(probe, current))
		return NULL;
	thread = ot_slot_find(threads, (u64)current);
	if (!thread && (current->flags & PF_EXITING || !current->pid)) {
		/* Nothing would release a record made after the exit hook. */
		thread = &cpu->scratch;
		begin_anew(thread);
	} else if (!thread) {
		thread = ot_slot_claim_slowly(threads, &cpu->machine.heap, (u64)current,
					      sizeof(*thread));
		if (!thread)
			return lose_hit(cpu, cpu->machine.heap.failure);
	}
	if (thread->unwanted || (!thread->ready && !complete_record(probe, cpu, current, thread)))
		return NULL;
	cpu->thread = thread;
	cpu->machine.space[OT_THREAD] = thread->var;
	return thread;
}

bool ot_thread_borrow(struct ot_probe *probe, struct ot_cpu *cpu, struct task_struct *task)
{
	begin_anew(&cpu->scratch);
	cpu->thread = &cpu->scratch;
	cpu->machine.space[OT_THREAD] = cpu->scratch.var;
	return complete_record(probe, cpu, task, &cpu->scratch);
}

/* With interrupts off, like a handler. */
static struct ot_thread *current_record(struct ot_probe *probe)
{
	/* Pairs with update_live(). */
	if (!smp_load_acquire(&probe->live) || !probe->slots[OT_SLOTS_THREADS])
		return NULL;
	return ot_slot_find(probe->slots[OT_SLOTS_THREADS], (u64)current);
}

static bool process_uses_mm(struct pid *pid, const struct mm_struct *mm)
{
	struct task_struct *process, *task;
	bool uses = false;

	rcu_read_lock();
	process = pid_task(pid, PIDTYPE_PID);
	/* The first thread may have exited, and then has none. */
	if (process) {
		for_each_thread(process, task) {
			const struct mm_struct *own = READ_ONCE(task->mm);

			uses = own == mm;
			if (own)
				break;
		}
	}
	rcu_read_unlock();
	return uses;
}

bool ot_threads_want_mm(struct ot_probe *probe, struct mm_struct *mm)
{
	const struct ot_thread *thread;
	unsigned long flags;
	bool unwanted;

	if (probe->spec.flags & OT_PROBE_DESCENDANTS) {
		/* Those that exist when it is armed again cannot be told by their mm. */
		if (mm != current->mm)
			return probe->started;
		if (!descends_from(current, probe->pid))
			return false;
	} else if (probe->pid && !process_uses_mm(probe->pid, mm)) {
		return false;
	}
	/* A process shows its group at its first hit, and is then rid of the breakpoint. */
	if (mm != current->mm || current->in_execve)
		return true;
	local_irq_save(flags);
	thread = current_record(probe);
	unwanted = thread && thread->unwanted;
	local_irq_restore(flags);
	return !unwanted;
}

static void end_program(bool exiting)
{
	struct ot_probe *probe;
	unsigned long flags;
	u8 context;

	/* With interrupts off, which ot_probe_delete() relies on. */
	local_irq_save(flags);
	/* A sample by NMI must not find a record half cleared. */
	context = this_cpu_xchg(ot_context, OT_ANYWHERE);
	rcu_read_lock();
	list_for_each_entry_rcu(probe, &ot_probes, link) {
		struct ot_thread *thread = current_record(probe);

		if (!thread)
			continue;
		this_cpu_add(probe->cpu->machine.lost[OT_LOSS_NO_RETURN],
			     ot_calls_unwind(&thread->calls, U64_MAX));
		if (exiting)
			ot_thread_forget(&thread->slot);
		else
			begin_anew(thread);
	}
	rcu_read_unlock();
	this_cpu_write(ot_context, context);
	local_irq_restore(flags);
}

static void on_exit(void *data, OT_PROCESS_EXIT_ARGS(task))
{
	end_program(true);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	end_program(false);
}

static const struct ot_hook hooks[] = {
	OT_HOOK(sched_process_exit, on_exit),
	OT_HOOK(sched_process_exec, on_exec),
};

int ot_threads_watch(void)
{
	return ot_hooks_attach(hooks, ARRAY_SIZE(hooks), NULL);
}

/* A hook still running touches only the list; the module's exit waits for it. */
void ot_threads_unwatch(void)
{
	ot_hooks_detach(hooks, ARRAY_SIZE(hooks), NULL);
}
