// SPDX-License-Identifier: GPL-2.0
#include "symbols/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "target/jvm.h"
#include "util/alloc.h"
#include "util/units.h"

#define MAX_JIT_LINE 4096
#define MAX_JIT_BYTES (256 << 20)

/* The result's .pid is 0 unless the process that had @pid at @alive_ns still has it. */
static struct process_identity find_identity(pid_t pid, uint64_t alive_ns)
{
	uint64_t alive_ticks = alive_ns / (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	struct process_identity identity = { 0 };

	if (pid)
		identity = process_get_identity(pid);
	if (identity.start_time > alive_ticks)
		identity.pid = 0;
	return identity;
}

struct code_process *code_process_new(struct space_owner owner)
{
	struct code_process *process = xcalloc(1, sizeof(*process));

	process->identity = find_identity(owner.pid, owner.alive_ns);
	if (owner.init_pid > 1)
		process->container_init = find_identity(owner.init_pid, owner.alive_ns);
	return process;
}

void code_process_free(struct code_process *process)
{
	ranges_free(&process->jit);
	free(process);
}

static pid_t refresh_pid(struct process_identity *identity)
{
	if (identity->pid && process_get_state(identity) != PROCESS_RUNNING)
		identity->pid = 0;
	return identity->pid;
}

pid_t code_process_get_live_pid(struct code_process *process)
{
	return refresh_pid(&process->identity);
}

pid_t code_process_get_root_pid(struct code_process *process)
{
	return refresh_pid(&process->identity) ?: refresh_pid(&process->container_init);
}

/* Each line is START SIZE NAME, in hexadecimal. */
static void read_perf_map(FILE *file, struct ranges *ranges)
{
	char line[MAX_JIT_LINE];

	for (size_t bytes = 0; bytes < MAX_JIT_BYTES && fgets(line, sizeof(line), file);
	     bytes += strlen(line) + sizeof(struct range)) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);

		*strchrnul(rest, '\n') = '\0';
		if (size && *rest == ' ' && rest[1])
			ranges_add_copy(ranges, start, size, rest + 1);
	}
	ranges_sort(ranges);
}

int code_process_read_jit(struct code_process *process)
{
	struct jvm_findings findings = { 0 };
	pid_t pid = process->identity.pid;
	FILE *file;
	int fd;

	if (!pid || process->has_refused || !jvm_is_hotspot(pid) ||
	    !code_process_get_live_pid(process))
		return 0;
	fd = jvm_open_perf_map(pid, &findings);
	if (findings.lacks_frame_pointers && !process->was_warned)
		notice("Java process %d keeps no frame pointers, so its stacks end at the first "
		       "compiled method; start it with -XX:+PreserveFramePointer",
		       pid);
	process->was_warned |= findings.lacks_frame_pointers;
	if (fd < 0) {
		process->has_refused = !findings.may_be_starting;
		if (process->has_failed)
			return 0;
		process->has_failed = true;
		return fail("the methods of Java process %d have no names: %s", pid, error_text());
	}
	file = checked_allocation(fdopen(fd, "r"));
	ranges_free(&process->jit);
	read_perf_map(file, &process->jit);
	fclose(file);
	return 0;
}
