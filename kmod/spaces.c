// SPDX-License-Identifier: GPL-2.0
/*
 * A handler cannot take the lock over a process's mappings. So it takes a reference to the mm, as
 * a reader of /proc/PID/maps does, and a worker reads them a moment later, even if the process has
 * exited by then. Only names and numbers are kept, so no file system stays busy.
 *
 * The id of a space has the mm's ctx_id, which no other mm ever gets, and a version. The version
 * changes with exec_vm, and with a generation that a kprobe advances when code is mapped from a
 * file: a library that replaces another of the same size leaves exec_vm as it was.
 */
#include "spaces.h"

#include <linux/delay.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat/memory.h"
#include "probe.h"
#include "sources/kprobe.h"
#include "task.h"

#define LOCK_TRIES 100
#define PAGES_SEARCHED 8
/* 2^24 / the golden ratio: the versions of nearby generations are far apart. */
#define VERSION_STEP_PER_GENERATION 0x9e3779
/* A reset frees the generations, and readers cache spaces by id. */
#define GENERATION_STEP_PER_EPOCH 4099

struct process {
	struct ot_node node;
	u64 ctx_id;
	u64 last_space; /* it is in ot_spaces.seen */
	u32 generation;
	atomic_t pending_count; /* sightings that are not yet noted */
	/* A range that includes all code mapped from files since pending_count was last 0. */
	u64 remapped_start, remapped_end;
};

struct ot_sighting {
	struct ot_node node;
	u64 space;
	struct ot_sighting *next;
	struct mm_struct *mm; /* held until it is noted */
	struct process *process;
	u64 alive_ns;
	u32 generation;
	u32 pid, init_pid;
};

struct notebook {
	struct ot_probe *probe;
	struct ot_space_page page;
	u32 nr_pages, nr_mappings;
	char path[OT_MAX_TEXT - sizeof(struct ot_mapped_file)];
	char file[OT_MAX_TEXT] __aligned(8);
};

/* A namespace lasts while a task has a pid in it, and its reaper and a parent are freed by RCU. */
static void identify_process(struct ot_sighting *sighting, struct task_struct *task,
			     struct pid_namespace *namespace)
{
	struct pid_namespace *container;

	rcu_read_lock();
	/* The child of vfork() only borrows the mm. */
	if (READ_ONCE(task->vfork_done) && pid_alive(task))
		task = rcu_dereference(task->real_parent);
	container = task_active_pid_ns(task);
	sighting->pid = ot_get_pid(task, namespace);
	sighting->init_pid =
		container ? ot_get_pid(READ_ONCE(container->child_reaper), namespace) : 1;
	rcu_read_unlock();
	sighting->alive_ns = ktime_get_boot_fast_ns();
}

static u64 make_space_id(const struct mm_struct *mm, u32 generation)
{
	u64 version = READ_ONCE(mm->exec_vm) + generation * VERSION_STEP_PER_GENERATION;

	return mm->context.ctx_id << OT_SPACE_VERSION_BITS | version % BIT(OT_SPACE_VERSION_BITS);
}

static __always_inline struct process *find_process(const struct ot_spaces *spaces,
						    const struct mm_struct *mm)
{
	return (struct process *)ot_trie_find(&spaces->processes, &mm->context.ctx_id, 1);
}

static struct process *add_process(struct ot_probe *probe, struct ot_heap *heap,
				   const struct mm_struct *mm)
{
	struct process *process = ot_heap_get(heap, sizeof(*process), OT_HEAP_OWN_LINE);

	if (!process)
		return NULL;
	process->ctx_id = mm->context.ctx_id;
	process->generation = probe->epoch * GENERATION_STEP_PER_EPOCH;
	if (!READ_ONCE(probe->spaces.has_processes))
		WRITE_ONCE(probe->spaces.has_processes, true);
	return (struct process *)ot_trie_insert(&probe->spaces.processes, &process->node, 1);
}

/* Without memory nothing is remembered, and the next stack tries again. */
static noinline u64 sight(struct ot_probe *probe, struct ot_heap *heap, struct task_struct *task)
{
	struct ot_spaces *spaces = &probe->spaces;
	struct process *process =
		find_process(spaces, task->mm) ?: add_process(probe, heap, task->mm);
	u32 generation = process ? READ_ONCE(process->generation) : 0;
	u64 space = make_space_id(task->mm, generation);
	struct ot_sighting *sighting;

	if (!process)
		return space;
	if (ot_trie_find(&spaces->seen, &space, 1)) {
		WRITE_ONCE(process->last_space, space);
		return space;
	}
	sighting = ot_heap_get(heap, sizeof(*sighting), OT_HEAP_OWN_LINE);
	if (!sighting)
		return space;
	sighting->space = space;
	if (ot_trie_insert(&spaces->seen, &sighting->node, 1) != &sighting->node)
		return space;
	sighting->process = process;
	sighting->generation = generation;
	if (atomic_inc_return(&process->pending_count) == 1) {
		WRITE_ONCE(process->remapped_start, U64_MAX);
		WRITE_ONCE(process->remapped_end, 0);
	}
	identify_process(sighting, task, probe->pid_namespace);
	/* A task gives up its own reference only after it has cleared this pointer. */
	sighting->mm = task->mm;
	mmget(sighting->mm);
	ot_push(&spaces->waiting, sighting);
	ot_defer(&spaces->work);
	return space;
}

u64 ot_space_of(struct ot_probe *probe, struct ot_heap *heap, struct task_struct *task)
{
	const struct process *process = find_process(&probe->spaces, task->mm);

	if (likely(process)) {
		u64 space = make_space_id(task->mm, READ_ONCE(process->generation));

		if (likely(space == READ_ONCE(process->last_space)))
			return space;
	}
	return sight(probe, heap, task);
}

struct ot_mapping ot_mapping_of(struct vm_area_struct *vma)
{
	struct ot_mapping mapping = { vma->vm_start, vma->vm_end,
				      (u64)vma->vm_pgoff << PAGE_SHIFT };

	if (vma->vm_file)
		mapping.code = ot_code_id(file_user_inode(vma->vm_file)->i_ino,
					  i_size_read(file_inode(vma->vm_file)));
	return mapping;
}

bool ot_space_locate(const struct ot_probe *probe, u64 space, u64 address,
		     struct ot_mapping *mapping)
{
	for (u32 number = 0; number < PAGES_SEARCHED; number++) {
		const struct ot_text *text =
			ot_text_find(&probe->store.texts, ot_space_page_id(space, number));
		const struct ot_space_page *page;

		if (!text)
			break;
		page = (const struct ot_space_page *)text->bytes;
		for (u32 i = 0; offsetof(struct ot_space_page, mapping[i + 1]) <= text->length;
		     i++) {
			if (ot_mapping_holds(&page->mapping[i], address)) {
				*mapping = page->mapping[i];
				return true;
			}
		}
	}
	return false;
}

/* Sets all but the path. */
static void identify_file(struct file *mapped, struct ot_mapped_file *file)
{
	const struct inode *inode = file_user_inode(mapped);
	struct timespec64 mtime = ot_inode_mtime(file_inode(mapped));

	file->inode = inode->i_ino;
	file->major = MAJOR(inode->i_sb->s_dev);
	file->minor = MINOR(inode->i_sb->s_dev);
	file->size = i_size_read(file_inode(mapped));
	file->mtime_ns = timespec64_to_ns(&mtime);
}

/* True if @space has the same code at the same address, as when a library is loaded again. */
static bool is_mapping_noted(const struct ot_probe *probe, u64 space, struct vm_area_struct *vma)
{
	struct ot_mapping noted, mapping = ot_mapping_of(vma);
	struct ot_mapped_file file;
	const struct ot_text *text;

	if (!ot_space_locate(probe, space, mapping.start, &noted) || noted.start != mapping.start ||
	    noted.end != mapping.end || noted.offset != mapping.offset)
		return false;
	text = ot_text_find(&probe->store.texts, noted.file);
	identify_file(vma->vm_file, &file);
	return text && text->length >= sizeof(file) && !memcmp(text->bytes, &file, sizeof(file));
}

/* The mm is locked for writing, which excludes other calls for @process, and note(). */
static void advance_generation(struct process *process, const struct vm_area_struct *vma)
{
	WRITE_ONCE(process->generation, process->generation + 1);
	if (vma->vm_start < READ_ONCE(process->remapped_start))
		WRITE_ONCE(process->remapped_start, vma->vm_start);
	if (vma->vm_end > READ_ONCE(process->remapped_end))
		WRITE_ONCE(process->remapped_end, vma->vm_end);
}

/*
 * At perf_event_mmap(), which mmap() and mprotect() call with the finished mapping. It runs while
 * the probe is paused too, since the spaces outlast a pause. Anonymous code is left to exec_vm: a
 * JIT compiler that toggles its protection would otherwise need a new space for each stack.
 */
static int handle_mmap(struct kprobe *hook, struct pt_regs *regs)
{
	struct ot_probe *probe = container_of(hook, struct ot_probe, spaces.mmap_hook);
	struct vm_area_struct *vma = (struct vm_area_struct *)regs->di;
	struct process *process = NULL;
	unsigned long flags;

	if (!(vma->vm_flags & VM_EXEC) || !vma->vm_file)
		return 0;
	/* ot_spaces_clear() waits for this section. */
	local_irq_save(flags);
	if (READ_ONCE(probe->spaces.has_processes))
		process = find_process(&probe->spaces, vma->vm_mm);
	if (process &&
	    !is_mapping_noted(probe, make_space_id(vma->vm_mm, process->generation), vma))
		advance_generation(process, vma);
	local_irq_restore(flags);
	return 0;
}

int ot_spaces_register_hook(struct ot_spaces *spaces)
{
	int error;

	if (spaces->is_hooked)
		return 0;
	spaces->mmap_hook =
		(struct kprobe){ .symbol_name = "perf_event_mmap", .pre_handler = handle_mmap };
	error = register_kprobe(&spaces->mmap_hook);
	spaces->is_hooked = !error;
	return error;
}

static int remove_hook(void *hook)
{
	ot_kprobe_disable(hook);
	unregister_kprobe(hook);
	return 0;
}

/* unregister_kprobe() returns when no CPU is in handle_mmap(). */
void ot_spaces_unregister_hook(struct ot_spaces *spaces)
{
	if (spaces->is_hooked)
		ot_call_in_worker(remove_hook, &spaces->mmap_hook);
	spaces->is_hooked = false;
}

static void put_text(struct ot_probe *probe, u64 id, const void *bytes, u32 length)
{
	ot_text_put(&probe->store.texts, &probe->spaces.heap, id, bytes, length, 0);
}

static u64 note_file(struct notebook *book, struct vm_area_struct *vma)
{
	struct ot_mapped_file *file = (struct ot_mapped_file *)book->file;
	const char *path = "[vdso]";

	*file = (struct ot_mapped_file){ 0 };
	if (vma->vm_file) {
		identify_file(vma->vm_file, file);
		path = d_path(file_user_path(vma->vm_file), book->path, sizeof(book->path));
		if (IS_ERR(path))
			path = "";
	} else if (vma->vm_start != (unsigned long)vma->vm_mm->context.vdso) {
		return 0;
	}
	memcpy(file->path, path, strlen(path));
	return ot_text_keep(&book->probe->store.texts, &book->probe->spaces.heap, book->file,
			    sizeof(*file) + strlen(path), 0);
}

static void turn_page(struct notebook *book, u64 space)
{
	BUILD_BUG_ON(sizeof(book->page) > OT_MAX_TEXT);
	put_text(book->probe, ot_space_page_id(space, book->nr_pages++), &book->page,
		 offsetof(struct ot_space_page, mapping[book->nr_mappings]));
	book->nr_mappings = 0;
}

/* A process that hangs with its lock held must not hold up the others, or the probe's end. */
static bool lock_mappings(struct mm_struct *mm)
{
	for (unsigned int try = 0; try < LOCK_TRIES; try++) {
		if (mmap_read_trylock(mm))
			return true;
		usleep_range(1000, 2000);
	}
	return false;
}

/* True if @vma may have been mapped after the stack of @sighting, in place of other code. */
static bool is_newer_mapping(const struct ot_sighting *sighting, const struct vm_area_struct *vma)
{
	const struct process *process = sighting->process;

	return process->generation != sighting->generation &&
	       vma->vm_start < READ_ONCE(process->remapped_end) &&
	       vma->vm_end > READ_ONCE(process->remapped_start);
}

static void note(struct notebook *book, const struct ot_sighting *sighting)
{
	struct mm_struct *mm = sighting->mm;
	struct vm_area_struct *vma;

	book->page.pid = sighting->pid;
	book->page.init_pid = sighting->init_pid;
	book->page.alive_ns = sighting->alive_ns;
	book->nr_pages = 0;
	if (lock_mappings(mm)) {
		for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
			if (!(vma->vm_flags & VM_EXEC) || is_newer_mapping(sighting, vma))
				continue;
			book->page.mapping[book->nr_mappings] = ot_mapping_of(vma);
			book->page.mapping[book->nr_mappings++].file = note_file(book, vma);
			if (book->nr_mappings == OT_PAGE_MAPPINGS)
				turn_page(book, sighting->space);
		}
		mmap_read_unlock(mm);
	}
	turn_page(book, sighting->space);
	put_text(book->probe, ot_space_entry_id(book->probe->spaces.noted++), &sighting->space,
		 sizeof(sighting->space));
}

/* Sightings lie in the machines' heaps, which are freed only after ot_spaces_settle(). */
void ot_spaces_note(struct ot_probe *probe)
{
	struct ot_sighting *sighting;
	struct notebook *book = NULL;

	mutex_lock(&probe->spaces.lock);
	sighting = xchg(&probe->spaces.waiting, NULL);
	if (sighting)
		book = kvzalloc(sizeof(*book), GFP_KERNEL);
	for (; sighting; sighting = sighting->next) {
		if (book) {
			book->probe = probe;
			note(book, sighting);
		}
		atomic_dec(&sighting->process->pending_count);
		ot_mm_put(sighting->mm);
		cond_resched();
	}
	mutex_unlock(&probe->spaces.lock);
	kvfree(book);
}

static void note_in_worker(struct work_struct *work)
{
	ot_spaces_note(container_of(work, struct ot_probe, spaces.work.work));
}

void ot_spaces_init(struct ot_spaces *spaces)
{
	mutex_init(&spaces->lock);
	ot_deferred_init(&spaces->work, note_in_worker);
}

static int note_rest(void *probe)
{
	ot_spaces_note(probe);
	return 0;
}

/*
 * No handler is left to sight a space or ask for the work, so afterwards no mm is held. The caller
 * may be a dying process, which has given up the root directory that d_path() needs.
 */
void ot_spaces_settle(struct ot_probe *probe)
{
	ot_deferred_cancel(&probe->spaces.work);
	ot_call_in_worker(note_rest, probe);
}

void ot_spaces_clear(struct ot_spaces *spaces)
{
	/* Handlers are silenced, so nothing sets it again, and handle_mmap() then reads nothing. */
	if (spaces->has_processes && spaces->is_hooked) {
		WRITE_ONCE(spaces->has_processes, false);
		ot_handlers_wait();
	}
	memset(&spaces->processes, 0, sizeof(spaces->processes));
	memset(&spaces->seen, 0, sizeof(spaces->seen));
	ot_heap_free(&spaces->heap);
	spaces->noted = 0;
}
