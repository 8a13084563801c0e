// SPDX-License-Identifier: GPL-2.0
#include "probe/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/library.h"
#include "util/alloc.h"

#define CHILD_STACK_SIZE (64 << 10)

struct exec_request {
	const char *path;
	char **arguments;
	int error; /* out: errno of a failed execve() */
};

static int exec_in_child(void *argument)
{
	struct exec_request *request = argument;

	execve(request->path, request->arguments, environ);
	request->error = errno;
	return 1;
}

/*
 * The child is traced from its creation, so execve() must be its only system call. posix_spawn()
 * would add one for each signal and for each directory on PATH. Returns the pid, or -1 with errno.
 */
static pid_t spawn_child(const char *path, char **arguments)
{
	struct exec_request request = { path, arguments, 0 };
	char *stack __free = xcalloc(CHILD_STACK_SIZE, 1);
	pid_t child = clone(exec_in_child, stack + CHILD_STACK_SIZE,
			    CLONE_VM | CLONE_VFORK | SIGCHLD, &request);

	if (!request.error)
		return child;
	waitpid(child, NULL, 0);
	errno = request.error;
	return -1;
}

pid_t launch_command(char **command, bool aside)
{
	char *path __free = library_find_command(0, command[0]);
	int saved_output __close = aside ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
	pid_t child;

	if (!path)
		return fail("cannot run %s: no such command on PATH", command[0]);
	/* Orphans of the command stay our descendants, and so stay traced. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		return fail("cannot adopt the command's processes: %s", strerror(errno));
	if (aside && (saved_output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
		return fail("cannot redirect the output of %s: %s", command[0], strerror(errno));
	child = spawn_child(path, command);
	if (child < 0)
		error_record("cannot run %s: %s", command[0], strerror(errno));
	if (saved_output >= 0)
		dup2(saved_output, STDOUT_FILENO);
	return child;
}

void launch_finish(char **command, pid_t child)
{
	int status = 0;

	if (!waitpid(child, &status, WNOHANG))
		notice("%s goes on untraced, as process %d", command[0], child);
	else if (WIFSIGNALED(status))
		notice("%s was ended by a signal: %s", command[0], strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		notice("%s exited with status %d", command[0], WEXITSTATUS(status));
}
