// SPDX-License-Identifier: GPL-2.0
#include "target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "target/image.h"
#include "target/library.h"
#include "target/proc.h"
#include "target/process.h"
#include "target/root.h"
#include "util/alloc.h"

#define MAX_ARGV0 256

static struct target *add_target(struct targets *targets, struct binary *binary)
{
	struct target *target = array_push(targets->items, targets->count);

	target->binary = binary;
	return target;
}

static void add_pid(struct target *target, pid_t pid)
{
	if (!target->pid_count || target->pids[target->pid_count - 1] != pid)
		*array_push(target->pids, target->pid_count) = pid;
}

static struct target *target_with_id(struct targets *targets, struct file_id id)
{
	array_for_each(target, targets->items, targets->count)
		if (file_id_equal(target->binary->id, id))
			return target;
	return NULL;
}

/* Records the last error, unless it repeats the one before. */
static void skip(struct targets *targets)
{
	size_t count = targets->skipped_count;

	if (!count || strcmp(targets->skipped[count - 1], error_text()) != 0)
		*array_push(targets->skipped, targets->skipped_count) = xstrdup(error_text());
}

static char *executable_link(pid_t pid)
{
	return proc_make_path(pid, "exe");
}

static char *mapping_link(pid_t pid, const struct mapping *mapping)
{
	return proc_make_mapping_path(pid, mapping->start, mapping->end);
}

/* Adds a process to the target of the file behind a link in /proc, which it opens if new. */
static struct target *add_user(struct targets *targets, pid_t pid, const char *link)
{
	struct target *target;
	struct file_id id;

	if (!proc_file_id(AT_FDCWD, link, &id)) {
		if (errno != ENOENT && errno != ESRCH) {
			proc_fail(pid);
			skip(targets);
		}
		return NULL;
	}
	target = target_with_id(targets, id);
	if (!target) {
		struct binary *binary = binary_open(link, pid);

		/* The process may have run another program in the meantime. */
		if (!binary || !file_id_equal(binary->id, id)) {
			if (!binary)
				skip(targets);
			binary_close(binary);
			return NULL;
		}
		target = add_target(targets, binary);
	}
	add_pid(target, pid);
	return target;
}

static DIR *open_proc(void)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		error_record("cannot read /proc: %s", strerror(errno));
	return proc;
}

static char *read_argv0(pid_t tid)
{
	char *path __free = xasprintf("/proc/%d/cmdline", tid);
	int fd __close = open(path, O_RDONLY | O_CLOEXEC);
	char argv0[MAX_ARGV0];
	ssize_t size = fd < 0 ? 0 : read(fd, argv0, sizeof(argv0));

	return size > 0 ? xstrndup(argv0, size) : NULL;
}

char *process_argv0(pid_t pid)
{
	char *argv0 = read_argv0(pid);
	pid_t tid = argv0 ? pid : proc_find_live_thread(pid);

	return tid == pid ? argv0 : read_argv0(tid);
}

int targets_find_running(bool (*accept)(const char *argv0), struct targets *targets)
{
	DIR *proc = open_proc();
	pid_t pid;

	if (!proc)
		return -1;
	while ((pid = proc_next(proc))) {
		char *argv0 __free = process_argv0(pid);
		char *link __free = NULL;
		struct target *target;

		if (!argv0 || !accept(argv0))
			continue;
		link = executable_link(pid);
		target = add_user(targets, pid, link);
		if (target) {
			size_t earlier = target->pid_count - 1;

			*array_push(target->argv0s, earlier) = xstrdup(argv0);
		}
	}
	closedir(proc);
	return 0;
}

/* One pass over /proc for the users of a file and of its predecessors. */
struct census {
	struct targets *targets;
	const struct binary *current; /* that of a target; NULL if the path is gone */
	const char *path; /* NULL to leave out the predecessors */
};

/* In a container the same path is another file, unless the folder is shared. */
static bool is_predecessor(const struct census *census, pid_t pid, const char *deleted_path)
{
	struct file_id ours, theirs;
	char *copy __free = NULL;
	const char *folder;
	int fd __close = -1;

	if (!census->path || strcmp(deleted_path, census->path) != 0)
		return false;
	copy = xstrdup(deleted_path);
	folder = dirname(copy);
	fd = root_locate(pid, folder);
	return fd >= 0 && proc_file_id(fd, "", &theirs) && proc_file_id(AT_FDCWD, folder, &ours) &&
	       file_id_equal(ours, theirs);
}

static void visit_executable(const struct census *census, pid_t pid)
{
	char *link __free = xasprintf("/proc/%d/exe", pid);
	char *path __free = NULL;
	struct file_id id;

	/* This runs for every process, so the other threads are searched only after a failure. */
	if (!proc_file_id(AT_FDCWD, link, &id)) {
		if (!proc_is_multithreaded(pid))
			return;
		free(link);
		link = executable_link(pid);
		if (!proc_file_id(AT_FDCWD, link, &id))
			return;
	}
	if (file_id_equal(id, census->current->id)) {
		add_pid(target_with_id(census->targets, id), pid);
		return;
	}
	path = root_read_link(AT_FDCWD, link);
	if (path && proc_strip_deleted(path) && is_predecessor(census, pid, path))
		add_user(census->targets, pid, link);
}

static void visit_mappings(const struct census *census, pid_t pid)
{
	struct mapping mapping;
	struct maps maps __maps;

	if (maps_open(&maps, pid))
		return;
	while (maps_next(&maps, &mapping)) {
		if (!mapping.executable)
			continue;
		if (census->current && file_id_equal(mapping.id, census->current->mapped_id)) {
			add_pid(target_with_id(census->targets, census->current->id), pid);
		} else if (mapping.deleted && is_predecessor(census, pid, mapping.path)) {
			char *link __free = mapping_link(pid, &mapping);

			add_user(census->targets, pid, link);
		}
	}
}

static int take_census(const struct census *census)
{
	/* A process's maps cost far more to read than its exe link. */
	bool is_program = census->current && image_is_program(census->current->image);
	DIR *proc = open_proc();
	pid_t pid;

	if (!proc)
		return -1;
	while ((pid = proc_next(proc))) {
		if (is_program)
			visit_executable(census, pid);
		else
			visit_mappings(census, pid);
	}
	closedir(proc);
	return 0;
}

size_t targets_count_users(const struct binary *binary)
{
	struct target target = { .binary = (struct binary *)binary };
	struct targets targets = { .items = &target, .count = 1 };

	take_census(&(struct census){ .targets = &targets, .current = binary });
	free(target.pids);
	return target.pid_count;
}

/* Adds to @paths the files in the root of @pid that @name stands for. Fails if there are none. */
static int resolve_name(pid_t pid, const char *name, struct path_list *paths)
{
	char *path = library_find_command(pid, name);

	if (path && *path != '/') {
		char *directory __free = getcwd(NULL, 0), *relative_path __free = path;

		path = xasprintf("%s/%s", directory ?: ".", relative_path);
	}
	if (path)
		*array_push(paths->items, paths->count) = path;
	else if (*name)
		library_find_all(pid, name, paths);
	if (paths->count)
		return 0;
	return fail(
		"'%s' is neither a command on PATH nor a known library; give its path, such as ./%s",
		name, name);
}

/* The path as /proc would show it, even if the file itself is gone. */
static char *shown_path(pid_t pid, const char *path)
{
	const char *file = strrchr(path, '/');
	char *folder __free = file ? xstrndup(path, file - path + 1) : NULL;
	int fd __close = root_locate(pid, path);
	char *shown __free = NULL;

	if (fd < 0 && folder)
		fd = root_locate(pid, folder);
	else
		file = "";
	shown = fd < 0 ? NULL : root_path_of(fd);
	return shown ? xasprintf("%s%s", shown, file) : xstrdup(path);
}

/* Adds the file at @path and its replaced predecessors, each with its processes. */
static int add_file_with_users(const char *path, struct targets *targets)
{
	struct binary *current = binary_open(path, 0);
	size_t previous_count = targets->count;
	char *shown __free = NULL;
	char *cause __free = NULL;

	if (current && target_with_id(targets, current->id)) {
		binary_close(current);
		return 0;
	}
	if (current)
		add_target(targets, current);
	else if (!access(path, F_OK))
		return -1;
	else
		cause = xstrdup(error_text());
	shown = shown_path(0, path);
	if (take_census(&(struct census){ targets, current, shown }))
		return -1;
	return targets->count > previous_count ? 0 : fail("%s", cause);
}

int targets_find_named(const char *name, struct targets *targets)
{
	struct path_list paths __path_list = { 0 };
	int result = -1;

	if (resolve_name(0, name, &paths))
		return -1;
	array_for_each(path, paths.items, paths.count) {
		if (!add_file_with_users(*path, targets))
			result = 0;
		else if (paths.count > 1)
			skip(targets);
	}
	return result;
}

static int add_only(struct targets *targets, struct binary *binary, pid_t pid)
{
	if (!binary)
		return -1;
	add_pid(add_target(targets, binary), pid);
	return 0;
}

static bool same_path(const char *wanted, const char *path)
{
	return !strcmp(wanted, path);
}

/* Which of a process's mapped files to add. Either function may be NULL, to accept every file. */
struct file_filter {
	bool (*matches)(const char *name, const char *path);
	const char *name;
	bool (*has)(struct binary *binary, void *context);
	void *context;
};

/* Adds each file of code that @pid maps and @filter accepts, once. Returns how many there are. */
static size_t add_mapped_files(pid_t pid, const struct file_filter *filter, struct targets *targets)
{
	struct mapping mapping;
	struct maps maps __maps;
	size_t file_count = 0;

	if (maps_open(&maps, pid))
		return 0;
	while (maps_next(&maps, &mapping)) {
		char *link __free = NULL;
		struct binary *binary;

		if (!mapping.executable ||
		    (filter->matches ? !filter->matches(filter->name, mapping.path) :
				       mapping.shared))
			continue;
		link = mapping_link(pid, &mapping);
		binary = binary_open(link, pid);
		if (!binary) {
			skip(targets);
		} else if (filter->has && !filter->has(binary, filter->context)) {
			binary_close(binary);
		} else {
			struct target *target = target_with_id(targets, binary->id);

			if (target)
				binary_close(binary);
			add_pid(target ?: add_target(targets, binary), pid);
			file_count++;
		}
	}
	return file_count;
}

int targets_find_in_process(pid_t pid, const char *name, struct targets *targets)
{
	struct file_filter by_name = { .matches = library_name_matches, .name = name };
	struct path_list paths __path_list = { 0 };

	pid = process_of_thread(pid);
	if (pid < 0)
		return -1;
	if (*name && !strchr(name, '/') && add_mapped_files(pid, &by_name, targets))
		return 0;
	if (resolve_name(pid, name, &paths))
		return -1;
	array_for_each(path, paths.items, paths.count) {
		char *shown __free = shown_path(pid, *path);
		struct file_filter by_path = { .matches = same_path, .name = shown };

		if (!add_mapped_files(pid, &by_path, targets) &&
		    add_only(targets, binary_open_in_root(*path, pid), pid))
			return -1;
	}
	return 0;
}

int targets_search_process(pid_t pid, bool (*has)(struct binary *binary, void *context),
			   void *context, struct targets *targets)
{
	struct file_filter by_content = { .has = has, .context = context };
	struct binary *program;
	char *link __free = NULL;

	pid = process_of_thread(pid);
	if (pid < 0)
		return -1;
	link = executable_link(pid);
	if (access(link, F_OK) && errno == ENOENT)
		return fail("process %d runs no program: it is a kernel thread, or has ended", pid);
	program = binary_open(link, pid);
	if (!program || has(program, context) || !add_mapped_files(pid, &by_content, targets))
		return add_only(targets, program, pid);
	binary_close(program);
	return 0;
}

void targets_keep(struct targets *targets, bool (*keep)(const struct target *, const void *context),
		  const void *context)
{
	size_t kept = 0;

	array_for_each(target, targets->items, targets->count) {
		if (keep && keep(target, context)) {
			targets->items[kept++] = *target;
			continue;
		}
		binary_close(target->binary);
		array_for_each(argv0, target->argv0s, target->pid_count)
			free(*argv0);
		free(target->argv0s);
		free(target->pids);
	}
	targets->count = kept;
}

void targets_free(struct targets *targets)
{
	targets_keep(targets, NULL, NULL);
	array_for_each(reason, targets->skipped, targets->skipped_count)
		free(*reason);
	free(targets->items);
	free(targets->skipped);
	*targets = (struct targets){ 0 };
}
