// SPDX-License-Identifier: GPL-2.0
#include "threads/peek.h"

#include <errno.h>
#include <fcntl.h>

#include "target/proc.h"
#include "target/thread.h"
#include "util/alloc.h"

static void peek_link(struct peek *peek)
{
	char *link __free = xasprintf("/proc/%u/task/%u/exe", peek->thread.pid, peek->thread.tid);

	errno = 0;
	if (proc_file_id(AT_FDCWD, link, &peek->link.binary))
		peek->link.fsbase = thread_fsbase((pid_t)peek->thread.tid, peek->link.landmark);
	peek->is_denied = errno == EPERM || errno == EACCES;
}

/*
 * A session in no wait is on the CPU, or its thread sleeps where Oracle names no wait. The census
 * cannot say which, since the thread may have woken after it: trusting it would lose short calls.
 */
static bool is_on_cpu(const struct peek *peek, uint64_t address)
{
	struct ot_census_entry now = peek->thread;
	struct session later;

	if (now.state == OT_RUNNABLE || (thread_read_stat(&now) && now.state == OT_RUNNABLE))
		return true;
	return session_read((pid_t)now.tid, address, &peek->layout, &later) && later.event;
}

static void peek_session(struct peek *peek)
{
	pid_t tid = (pid_t)peek->thread.tid;
	uint64_t address = session_address(tid, peek->link.fsbase, &peek->layout.slot);

	peek->has_session = session_read(tid, address, &peek->layout, &peek->session);
	peek->is_on_cpu = peek->has_session && !peek->session.event && is_on_cpu(peek, address);
}

void peek_run(struct peek *peek)
{
	if (peek->kind == PEEK_SESSION)
		peek_session(peek);
	else
		peek->cmdline = thread_cmdline(&peek->thread);
	if (peek->kind == PEEK_LINK)
		peek_link(peek);
	peek->is_done = true;
}
