// SPDX-License-Identifier: GPL-2.0
#include "util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/prefix.h"

#define PROGRAM_NAME "oractl"
#define MESSAGE_PREFIX PROGRAM_NAME ": "
#define ARGP_HINT_PREFIX "Try `"
#define EXIT_EXEC_FAILED 127
#define STATUS_RUNNING (-1)

static void *map_state(int fd, size_t size)
{
	void *state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return state == MAP_FAILED ? NULL : state;
}

static _Noreturn void run_task_and_exit(const struct subprocess_task *task, void *state)
{
	int result = task->run(state);

	if (result)
		notice("%s", error_text());
	_exit(-result);
}

/* Async-signal-safe. The alarm and the parent-death signal survive an exec. */
static void prepare_child(const struct subprocess *subprocess, pid_t parent)
{
	sigset_t none;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(subprocess->task->timeout_seconds);
	dup2(subprocess->stderr_fd, STDERR_FILENO);
}

/* Async-signal-safe. In its own session the child receives no signal from the terminal. */
static _Noreturn void exec_task(const struct subprocess_task *task, int state_fd)
{
	char *const argv[] = { PROGRAM_NAME, (char *)task->name, NULL };

	setsid();
	dup2(state_fd, STDIN_FILENO);
	fcntl(STDIN_FILENO, F_SETFD, 0);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execv("/proc/self/exe", argv);
	_exit(EXIT_EXEC_FAILED);
}

/* If SIGCHLD is ignored, which an exec inherits, the kernel discards the exit status. */
static void enable_exit_status(void)
{
	struct sigaction action;

	if (!sigaction(SIGCHLD, NULL, &action) && action.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
}

static int start_child(struct subprocess *subprocess, const struct subprocess_task *task,
		       const void *input, size_t input_size, bool should_exec)
{
	int state_fd __close = memfd_create("state", MFD_CLOEXEC);
	pid_t parent = getpid(), child = -1;

	*subprocess = (struct subprocess){ .task = task,
					   .stderr_fd = memfd_create("stderr", MFD_CLOEXEC),
					   .wait_status = STATUS_RUNNING };
	if (state_fd >= 0 && subprocess->stderr_fd >= 0 &&
	    !ftruncate(state_fd, (off_t)task->state_size))
		subprocess->state = map_state(state_fd, task->state_size);
	if (subprocess->state) {
		memcpy(subprocess->state, input, input_size);
		enable_exit_status();
		child = fork();
	}
	if (child < 0) {
		error_record("cannot start a child process: %s", strerror(errno));
		subprocess_free(subprocess);
		return -1;
	}
	subprocess->pid = child;
	if (child)
		return 0;
	prepare_child(subprocess, parent);
	if (should_exec)
		exec_task(task, state_fd);
	run_task_and_exit(task, subprocess->state);
}

int subprocess_spawn(struct subprocess *subprocess, const struct subprocess_task *task,
		     const void *input, size_t input_size)
{
	return start_child(subprocess, task, input, input_size, true);
}

int subprocess_serve(const struct subprocess_task *task)
{
	struct stat status;
	void *state = NULL;

	if (!fstat(STDIN_FILENO, &status) && (size_t)status.st_size == task->state_size)
		state = map_state(STDIN_FILENO, task->state_size);
	if (!state)
		return fail("%s is for internal use: standard input is not its state", task->name);
	prctl(PR_SET_NAME, PROGRAM_NAME);
	run_task_and_exit(task, state);
}

static bool reap_child(struct subprocess *subprocess, int options)
{
	if (subprocess->wait_status == STATUS_RUNNING &&
	    TEMP_FAILURE_RETRY(waitpid(subprocess->pid, &subprocess->wait_status, options)) < 0)
		subprocess->wait_status = W_EXITCODE(EXIT_FAILURE, 0);
	return subprocess->wait_status != STATUS_RUNNING;
}

bool subprocess_has_exited(struct subprocess *subprocess)
{
	return reap_child(subprocess, WNOHANG);
}

/* Strips what notice() and argp add, since the caller passes the text to notice() again. */
static void copy_messages(int fd, FILE *out)
{
	FILE *messages = lseek(fd, 0, SEEK_SET) ? NULL : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
	char *line __free = NULL;
	size_t capacity = 0;

	if (!messages)
		return;
	while (getline(&line, &capacity, messages) > 0 && !starts_with(line, ARGP_HINT_PREFIX)) {
		const char *prefix = *line == ' ' ? "  " : MESSAGE_PREFIX;

		fputs(line + (starts_with(line, prefix) ? strlen(prefix) : 0), out);
	}
	fclose(messages);
}

int subprocess_finish(struct subprocess *subprocess, char **stderr_text)
{
	int status = subprocess->wait_status;
	size_t length;
	FILE *out = checked_allocation(open_memstream(stderr_text, &length));

	copy_messages(subprocess->stderr_fd, out);
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		fprintf(out, "the child process timed out after %u s\n",
			subprocess->task->timeout_seconds);
	else if (WIFSIGNALED(status))
		fprintf(out, "the child process was terminated by signal %d (%s)\n",
			WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) && !ftell(out))
		fprintf(out, "the child process exited with status %d\n", WEXITSTATUS(status));
	fclose(out);
	if (length && (*stderr_text)[length - 1] == '\n')
		(*stderr_text)[length - 1] = '\0';
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -1;
}

int subprocess_run(const struct subprocess_task *task, void *state, char **stderr_text)
{
	struct subprocess subprocess;
	int result;

	/* A child that calls exit() would write its copy of the buffer. */
	fflush(stdout);
	if (start_child(&subprocess, task, state, task->state_size, false)) {
		*stderr_text = xstrdup(error_text());
		return -1;
	}
	reap_child(&subprocess, 0);
	result = subprocess_finish(&subprocess, stderr_text);
	memcpy(state, subprocess.state, task->state_size);
	subprocess_free(&subprocess);
	return result;
}

void *subprocess_take_state(struct subprocess *subprocess)
{
	void *state = subprocess->state;

	subprocess->state = NULL;
	return state;
}

void subprocess_free_state(const struct subprocess_task *task, void *state)
{
	if (state)
		munmap(state, task->state_size);
}

void subprocess_free(struct subprocess *subprocess)
{
	if (!subprocess->task)
		return;
	if (subprocess->pid && !subprocess_has_exited(subprocess))
		kill(subprocess->pid, SIGKILL);
	subprocess_free_state(subprocess->task, subprocess->state);
	cleanup_descriptor(&subprocess->stderr_fd);
	*subprocess = (struct subprocess){ 0 };
}
