// SPDX-License-Identifier: GPL-2.0
/* An Oracle process or thread: logs on, then does the jobs that the launcher posts. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "oracle.h"

__thread struct thread self;

void *ssthrdmain(void *process);

static void spawn(struct process *child)
{
	pthread_t thread;
	pid_t pid;

	if (sga->settings.threaded) {
		if (pthread_create(&thread, NULL, ssthrdmain, child) || pthread_detach(thread))
			errx(1, "cannot start a thread");
		return;
	}
	signal(SIGCHLD, SIG_IGN);
	pid = fork();
	if (pid < 0)
		err(1, "cannot fork");
	if (!pid)
		log_on(child - sga->processes);
}

/* The frames at the root of every server's stack. */

ORACLE void opiodr(void (*call)(void))
{
	call();
}

ORACLE void ttcpip(void)
{
	opiodr(kpoal8);
}

ORACLE void opitsk(void)
{
	for (;;) {
		struct process *process = self.process;

		while (process->state == IDLE)
			sleep_while(&process->state, IDLE, -1);
		if (process->job.kind == JOB_EXIT)
			return;
		if (process->job.kind == JOB_SPAWN)
			spawn(&sga->processes[process->job.child]);
		else
			ttcpip();
		if (process == self.process) /* not so in a forked child */
			set_and_wake(&process->state, IDLE);
	}
}

ORACLE void opiino(void)
{
	opitsk();
}

ORACLE void opidrv(void)
{
	opiodr(opiino);
}

ORACLE void sou2o(void)
{
	opidrv();
}

ORACLE void opimai_real(void)
{
	sou2o();
}

ORACLE void *ssthrdmain(void *process)
{
	log_on((struct process *)process - sga->processes);
	opimai_real();
	if (self.aio)
		io_destroy(self.aio);
	set_and_wake(&self.process->state, GONE);
	return NULL;
}

int main(void)
{
	const char *path = getenv("STANDIN_SGA"), *slot = getenv("STANDIN_SLOT");
	struct process *process;
	int fd;

	if (!path || !slot)
		errx(2, "this stands in for Oracle %s in tests; start it with `standin`", VERSION);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(1, "cannot open %s", path);
	map_sga(fd);
	if (sga->settings.threaded && !strcmp(VERSION, "11.2"))
		errx(1, "11.2 has no threaded execution");
	process = &sga->processes[strtol(slot, NULL, 10)];
	if (process == &sga->processes[PMON])
		create_fixed_sga();
	open_files();
	ssthrdmain(process);
	return 0;
}
