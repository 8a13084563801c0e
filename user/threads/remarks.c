// SPDX-License-Identifier: GPL-2.0
/* Says in words what a sampler could not see. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "threads/sampler.h"
#include "util/alloc.h"

static void add_line(char **text, char *line)
{
	char *before __free = *text;

	*text = xasprintf("%s%s%s", before ?: "", before ? "\n" : "", line);
	free(line);
}

char *sampler_remarks(const struct sampler *sampler)
{
	const struct sampler_status *status = sampler_status(sampler);
	char *hidden __free = column_mask_names(status->hidden);
	char *text = NULL;

	array_for_each(process, status->processes, status->process_count)
		if (process->state != PROCESS_RUNNING)
			add_line(&text, xasprintf("process %d has exited", process->identity.pid));
	if (!strcmp(status->source, "proc") && access("/proc/1/stat", R_OK))
		add_line(&text, xstrdup("/proc hides other users' processes (hidepid); "
					"run with sudo to sample them too"));
	if (status->hidden)
		add_line(&text, xasprintf("this user may not see, for some threads: %s; %s", hidden,
					  geteuid() ? "run with sudo to see them" :
						      "it takes CAP_SYS_PTRACE and CAP_SYS_ADMIN"));
	if (status->oracle_problem)
		add_line(&text, xasprintf("Oracle's sessions cannot be read in full: %s",
					  status->oracle_problem));
	if (status->late_reads)
		add_line(
			&text,
			xasprintf(
				"%s read%s of a process's memory would have had to wait, for a lock or a page; those samples lack the session, and have the last cmdline seen",
				show_count(status->late_reads).text, plural(status->late_reads)));
	return text;
}
