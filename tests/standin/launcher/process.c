// SPDX-License-Identifier: GPL-2.0
/* Starts an instance's processes, hands them jobs, and ends them. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#include "launcher.h"

char sga_path[PATH_MAX], alert_log[PATH_MAX];

/* A zombie counts as dead, since a guest's init may never reap it. */
static bool task_runs(pid_t tid)
{
	char text[128] = "", *after_comm;
	ssize_t length;
	int fd;

	sprintf(text, "/proc/%d/stat", tid);
	fd = open(text, O_RDONLY);
	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	after_comm = length > 0 ? memrchr(text, ')', length) : NULL;
	return after_comm && !strchr("ZX", after_comm[2]);
}

bool is_alive(const struct process *process)
{
	return process->state != UNUSED && process->state != GONE && task_runs(process->tid);
}

static void await_change(struct process *process, enum process_state from)
{
	while (process->state == from) {
		sleep_while(&process->state, from, 200000);
		if (process->state == from && process->tid && !task_runs(process->tid))
			errx(1, "%s (%d) died; see %s", process->name, process->tid, alert_log);
	}
}

void await_start(struct process *process)
{
	await_change(process, POSTED);
}

void await_idle(struct process *process)
{
	await_start(process);
	await_change(process, WORKING);
}

void require_idle(const struct process *process)
{
	if (process->state != IDLE)
		errx(1, "%s (%d) is busy; use `finish` first", process->name, process->tid);
}

void post_job(struct process *process, const struct job *job)
{
	require_idle(process);
	process->job = *job;
	process->finish = false;
	set_and_wake(&process->state, POSTED);
}

static void execute(u32 slot, bool local)
{
	const struct settings *settings = &sga->settings;
	struct process *process = &sga->processes[slot];
	char path[PATH_MAX + 16], title[64], number[16];
	char *argv[] = { title, NULL, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	int error;

	if (slot >= FIRST_SERVER) {
		sprintf(title, "oracle%s", settings->sid);
		argv[1] =
			local ? "(DESCRIPTION=(LOCAL=YES)(ADDRESS=(PROTOCOL=beq)))" : "(LOCAL=NO)";
	} else {
		sprintf(title, "%s_%s_%s", settings->prefix, slot == SCMN ? "u004" : process->name,
			settings->sid);
	}
	sprintf(path, "%s/bin/oracle", settings->home);
	sprintf(number, "%u", slot);
	setenv("ORACLE_HOME", settings->home, true);
	setenv("ORACLE_SID", settings->sid, true);
	setenv("STANDIN_SGA", sga_path, true);
	setenv("STANDIN_SLOT", number, true);

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, 1, alert_log, O_WRONLY | O_CREAT | O_APPEND, 0660);
	posix_spawn_file_actions_adddup2(&files, 1, 2);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	error = posix_spawn(&process->tid, path, &files, &attributes, argv, environ);
	if (error)
		errx(1, "cannot run %s: %s", path, strerror(error));
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
}

/* A parent starts the process as its thread or fork; without one the binary is executed. */
void start_process(u32 slot, const char *name, bool local, struct process *parent)
{
	struct process *process = &sga->processes[slot];

	snprintf(process->name, sizeof(process->name), "%s", name);
	process->state = STARTING;
	sga->process_count = slot + 1;
	if (parent) {
		post_job(parent, &(struct job){ .kind = JOB_SPAWN, .child = slot });
		await_idle(parent);
	} else {
		execute(slot, local);
	}
	await_change(process, STARTING);
}

/* Last first, so that threads are told before their container. Killed ones are no error. */
void end_processes(u32 first, u32 end)
{
	bool ending[MAX_PROCESSES];

	for (u32 slot = end; slot-- > first;) {
		struct process *process = &sga->processes[slot];

		ending[slot] = is_alive(process);
		if (ending[slot]) {
			set_and_wake(&process->finish, true);
			await_idle(process);
			post_job(process, &(struct job){ .kind = JOB_EXIT });
		}
	}
	for (u32 slot = first; slot < end; slot++) {
		struct process *process = &sga->processes[slot];

		while (ending[slot] && task_runs(process->tid))
			usleep(500);
		if (process->state != UNUSED)
			process->state = GONE;
	}
}
