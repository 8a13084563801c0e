// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's state costs a read of its file stat, and most threads sleep. So each scan first asks
 * what has run since the last: a process's CPU clock tells for all its threads, and where that has
 * moved, each thread's schedstat.
 *
 * That misses a thread which has only just woken. What it would have counted for shows later, in
 * its schedstat, and while that adds up to a share that matters, every thread's state is read.
 */
#include "threads/scan.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/proc.h"
#include "target/thread.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/units.h"

#define REFRESH_SCANS 32 /* everything is read anew at least this often */
#define MOST_DESCRIPTORS 16384
#define OTHER_DESCRIPTORS 1024
#define MISSED_THREADS 0.02 /* the average that may be missed, and beyond it */
#define MISSED_SHARE 0.02 /* of the runnable threads */
#define MISSED_MEMORY 4 /* in scans */
#define LINKS_OF_EMPTY_FOLDER 2

struct schedstat {
	uint64_t run_ns, queued_ns, turns;
};

/* Both of these start with their id, and are kept in its order. */
struct scanned_thread {
	struct ot_census_entry entry;
	struct schedstat counters;
	int schedstat_fd;
	bool is_known, was_quiet;
};

struct scanned_process {
	uint32_t pid, uid;
	clockid_t clock;
	uint64_t cpu_ns;
	struct scanned_thread *threads;
	size_t count;
};

struct scan {
	DIR *proc;
	int loadavg_fd;
	struct scanned_process *processes;
	size_t count;
	uint32_t last_ids[2]; /* the newest id at the last scan, and at the one before */
	uint64_t number, time_ns, tick_ns;
	long spare_descriptors;
	bool has_schedstat, is_thorough;
	double missed_threads;
	/* Of this scan. */
	struct census_taker *taker;
	uint64_t missed_ns, runnable;
};

static int compare_ids(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static bool has_id(uint32_t id, const void *items, size_t count, size_t size)
{
	return count && bsearch(&id, items, count, size, compare_ids);
}

static bool read_schedstat(int fd, struct schedstat *counters)
{
	char text[80], *rest;
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);

	if (length <= 0)
		return false;
	text[length] = '\0';
	counters->run_ns = strtoull(text, &rest, 10);
	counters->queued_ns = strtoull(rest, &rest, 10);
	counters->turns = strtoull(rest, NULL, 10);
	return true;
}

/* A thread that has woken is hidden until its first turn ends, or a tick falls into it. */
static void count_missed(struct scan *scan, const struct scanned_thread *thread,
			 const struct schedstat *now)
{
	const struct schedstat *before = &thread->counters;
	uint64_t turns = now->turns - before->turns;

	if (!thread->is_known || now->turns <= before->turns || now->run_ns < before->run_ns ||
	    now->queued_ns < before->queued_ns || (turns > 1 && !thread->was_quiet))
		return;
	scan->missed_ns += (now->queued_ns - before->queued_ns) / turns +
			   MIN((now->run_ns - before->run_ns) / turns, scan->tick_ns);
}

static void close_schedstat(struct scan *scan, struct scanned_thread *thread)
{
	if (thread->schedstat_fd < 0)
		return;
	close(thread->schedstat_fd);
	thread->schedstat_fd = -1;
	scan->spare_descriptors++;
}

/* The file stays open where other threads of the process will have it read again and again. */
static bool read_progress(struct scan *scan, struct scanned_thread *thread, bool has_siblings)
{
	struct schedstat now;

	if (!scan->has_schedstat) {
		thread->entry.progress = scan->number;
		return true;
	}
	if (thread->schedstat_fd < 0) {
		thread->schedstat_fd = thread_open(&thread->entry, "schedstat");
		scan->spare_descriptors -= thread->schedstat_fd >= 0;
	}
	if (!read_schedstat(thread->schedstat_fd, &now))
		return false;
	if (!has_siblings || !thread->is_known || scan->spare_descriptors < 0)
		close_schedstat(scan, thread);
	count_missed(scan, thread, &now);
	thread->counters = now;
	thread->entry.progress = now.run_ns + now.turns;
	return true;
}

/* Gives false if it is gone. */
static bool scan_thread(struct scan *scan, const struct scanned_process *process,
			struct scanned_thread *thread, bool may_have_run)
{
	struct ot_census_entry *entry = &thread->entry;
	struct census_taker *taker = scan->taker;
	uint64_t progress = entry->progress;
	bool may_have_changed;

	if (may_have_run && !read_progress(scan, thread, process->count > 1))
		return false;
	thread->was_quiet = thread->is_known && entry->progress == progress;
	may_have_changed = !thread->was_quiet || scan->is_thorough || entry->state == OT_RUNNABLE ||
			   entry->state == OT_UNINTERRUPTIBLE ||
			   (entry->tid + scan->number) % REFRESH_SCANS == 0;
	if (may_have_changed && !thread_read_stat(entry))
		return false;
	thread->is_known = true;
	entry->uid = process->uid;
	scan->runnable += entry->state == OT_RUNNABLE;
	taker->seen++;
	if (ot_census_passes(taker->filter, entry->state, entry->comm))
		taker->take(taker->context, entry, 1);
	return true;
}

static void scan_threads(struct scan *scan, struct scanned_process *process, size_t first,
			 bool may_have_run)
{
	size_t kept = first;

	for (size_t i = first; i < process->count; i++) {
		if (!scan_thread(scan, process, &process->threads[i], may_have_run))
			close_schedstat(scan, &process->threads[i]);
		else if (kept++ != i)
			process->threads[kept - 1] = process->threads[i];
	}
	process->count = kept;
}

static void add_new_threads(struct scan *scan, struct scanned_process *process, const char *path)
{
	size_t known = process->count;
	DIR *folder = opendir(path);
	uint32_t tid;

	if (!folder)
		return;
	while ((tid = proc_next(folder)))
		if (!has_id(tid, process->threads, known, sizeof(*process->threads)))
			*array_push(process->threads, process->count) = (struct scanned_thread){
				.entry = { tid, process->pid, .syscall = SYSCALL_NOT_READ },
				.schedstat_fd = -1,
			};
	closedir(folder);
	scan_threads(scan, process, known, true);
	if (process->count > known)
		qsort(process->threads, process->count, sizeof(*process->threads), compare_ids);
}

/* Gives false if it is gone. The clock comes first, so what happens later moves it again. */
static bool scan_process(struct scan *scan, struct scanned_process *process)
{
	struct timespec clock;
	struct stat folder;
	uint64_t cpu_ns;
	char path[32];

	if (clock_gettime(process->clock, &clock))
		return false;
	cpu_ns = clock.tv_sec * NS_PER_SECOND + clock.tv_nsec;
	if (process->count && cpu_ns == process->cpu_ns) {
		scan_threads(scan, process, 0, false);
		return process->count;
	}
	process->cpu_ns = cpu_ns;
	snprintf(path, sizeof(path), "/proc/%u/task", process->pid);
	if (stat(path, &folder))
		return false;
	process->uid = folder.st_uid;
	scan_threads(scan, process, 0, true);
	if (!process->count || process->count + LINKS_OF_EMPTY_FOLDER != folder.st_nlink)
		add_new_threads(scan, process, path);
	return process->count;
}

static void free_process(struct scan *scan, struct scanned_process *process)
{
	array_for_each(thread, process->threads, process->count)
		close_schedstat(scan, thread);
	free(process->threads);
}

/* Only a process has a CPU clock under its id; a thread or a free id has none. */
static void add_if_new(struct scan *scan, size_t known, uint32_t pid)
{
	clockid_t clock;

	if (!has_id(pid, scan->processes, known, sizeof(*scan->processes)) &&
	    (pid_t)pid != getpid() && !clock_getcpuclockid((pid_t)pid, &clock))
		*array_push(scan->processes, scan->count) =
			(struct scanned_process){ .pid = pid, .clock = clock };
}

static uint32_t newest_id(const struct scan *scan)
{
	char text[128] = "";
	const char *last;

	if (pread(scan->loadavg_fd, text, sizeof(text) - 1, 0) < 0)
		return 0;
	last = strrchr(text, ' ');
	return last ? strtoul(last, NULL, 10) : 0;
}

/*
 * Trying the few ids that were handed out lately is cheaper than listing /proc. Each is tried in
 * two scans, since a process gets its id a moment before it can be found.
 */
static void add_new_processes(struct scan *scan)
{
	uint32_t newest = newest_id(scan), from = scan->last_ids[1], pid;
	size_t known = scan->count;

	if (from && from <= scan->last_ids[0] && scan->last_ids[0] <= newest &&
	    newest - from < known && scan->number % REFRESH_SCANS) {
		for (pid = from + 1; pid <= newest; pid++)
			add_if_new(scan, known, pid);
	} else {
		rewinddir(scan->proc);
		while ((pid = proc_next(scan->proc)))
			add_if_new(scan, known, pid);
	}
	scan->last_ids[1] = scan->last_ids[0];
	scan->last_ids[0] = newest;
	if (scan->count > known)
		qsort(scan->processes, scan->count, sizeof(*scan->processes), compare_ids);
}

static void choose_thoroughness(struct scan *scan)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	double missed = (double)scan->missed_ns / (double)(now - scan->time_ns + 1);

	scan->missed_threads += (missed - scan->missed_threads) / MISSED_MEMORY;
	scan->is_thorough =
		!scan->has_schedstat ||
		scan->missed_threads > MISSED_THREADS + MISSED_SHARE * (double)scan->runnable;
	scan->time_ns = now;
	scan->missed_ns = scan->runnable = 0;
}

void scan_take(struct scan *scan, struct census_taker *taker)
{
	size_t kept = 0;

	scan->taker = taker;
	scan->number++;
	add_new_processes(scan);
	array_for_each(process, scan->processes, scan->count) {
		if (scan_process(scan, process))
			scan->processes[kept++] = *process;
		else
			free_process(scan, process);
	}
	scan->count = kept;
	choose_thoroughness(scan);
}

struct scan *scan_open(void)
{
	int own __close = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	DIR *proc = access("/proc/self/task", F_OK) ? NULL : opendir("/proc");
	long files = allow_many_files();
	struct schedstat counters;
	struct timespec tick;
	struct scan *scan;

	if (!proc) {
		error_record("cannot read /proc; mount it: mount -t proc proc /proc");
		return NULL;
	}
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	scan = xcalloc(1, sizeof(*scan));
	scan->proc = proc;
	scan->loadavg_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	scan->tick_ns = tick.tv_nsec;
	scan->spare_descriptors = MIN(files - OTHER_DESCRIPTORS, MOST_DESCRIPTORS);
	scan->has_schedstat = read_schedstat(own, &counters) && counters.turns;
	return scan;
}

void scan_close(struct scan **scan)
{
	if (!*scan)
		return;
	array_for_each(process, (*scan)->processes, (*scan)->count)
		free_process(*scan, process);
	free((*scan)->processes);
	cleanup_descriptor(&(*scan)->loadavg_fd);
	closedir((*scan)->proc);
	free(*scan);
	*scan = NULL;
}
