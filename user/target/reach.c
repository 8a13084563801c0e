// SPDX-License-Identifier: GPL-2.0
#include "target/reach.h"

#include <stdlib.h>

#include "oratrace/names.h"
#include "target/code.h"
#include "target/image.h"
#include "target/library.h"
#include "target/proc.h"
#include "util/alloc.h"

#define MAX_LIBRARY_DEPTH 16

struct process {
	struct reach *reach;
	pid_t pid;
};

static bool is_new(struct reach *reach, struct file_id id)
{
	uint64_t hash = ot_hash_mix(ot_hash_mix(0, id.device), id.inode);
	size_t cursor = 0, unused;

	if (reach->has_ended || index_next(&reach->seen, hash, &cursor, &unused))
		return false;
	index_add(&reach->seen, hash, 0);
	return true;
}

static void visit(struct reach *reach, const struct binary *binary)
{
	reach->has_ended = !reach->visit(reach->context, binary);
}

/* NOLINTNEXTLINE(misc-no-recursion): its depth is bounded */
static void visit_with_libraries(struct reach *reach, const struct binary *binary, int depth)
{
	size_t cursor = 0;
	char *path;

	if (!is_new(reach, binary->mapped_id))
		return;
	visit(reach, binary);
	while (depth < MAX_LIBRARY_DEPTH && (path = library_next_needed(binary, &cursor))) {
		struct binary *library = binary_open_in_root(path, binary->image->owner);

		if (library)
			visit_with_libraries(reach, library, depth + 1);
		binary_close(library);
		free(path);
	}
}

static void visit_mapping(void *context, const struct code_mapping *mapping)
{
	const struct process *process = context;
	struct binary *binary;

	if (!mapping->id.inode || !is_new(process->reach, mapping->id))
		return;
	binary = code_open(process->pid, mapping);
	if (binary)
		visit(process->reach, binary);
	binary_close(binary);
}

static void visit_process(struct reach *reach, pid_t pid)
{
	code_for_each_mapping(pid, visit_mapping, &(struct process){ reach, pid });
}

void reach_running(struct reach *reach, pid_t pid)
{
	DIR *proc = pid ? NULL : opendir("/proc");

	if (!proc) {
		visit_process(reach, pid);
		return;
	}
	while ((pid = proc_next(proc)))
		visit_process(reach, pid);
	closedir(proc);
}

void reach_target(struct reach *reach, const struct target *target)
{
	visit_with_libraries(reach, target->binary, 0);
	array_for_each(pid, target->pids, target->pid_count)
		visit_process(reach, *pid);
}

void reach_command(struct reach *reach, const char *name)
{
	char *path __free = library_find_command(0, name);
	struct binary *program = path ? binary_open(path, 0) : NULL;

	if (program)
		visit_with_libraries(reach, program, 0);
	binary_close(program);
}
