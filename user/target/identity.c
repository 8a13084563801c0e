// SPDX-License-Identifier: GPL-2.0
#include "target/identity.h"

#include <errno.h>

#include "target/proc.h"
#include "target/thread.h"

struct process_identity process_get_identity(pid_t pid)
{
	struct ot_census_entry leader = { .tid = pid, .pid = pid };

	return (struct process_identity){ pid,
					  thread_read_stat(&leader) ? leader.started : UINT64_MAX };
}

enum process_state process_get_state(const struct process_identity *identity)
{
	struct ot_census_entry leader = { .tid = identity->pid, .pid = identity->pid };

	/* Other errors, such as EMFILE, say nothing about the process. */
	if (!thread_read_stat(&leader))
		return errno == ENOENT || errno == ESRCH ? PROCESS_REAPED : PROCESS_RUNNING;
	if (leader.started != identity->start_time)
		return PROCESS_REAPED;
	if (thread_has_exited(&leader) && !proc_is_multithreaded(identity->pid))
		return PROCESS_ZOMBIE;
	return PROCESS_RUNNING;
}
