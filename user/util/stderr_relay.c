// SPDX-License-Identifier: GPL-2.0
#include "util/stderr_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/error.h"
#include "util/thread.h"

#define DRAIN_TIMEOUT_MS 1000

static struct {
	pid_t pid;
	int pipe_fd, original_fd, drained_fd;
} relay;

/* It takes no lock and allocates nothing, so the process can still fork without exec. */
static void *copy_messages(void *context)
{
	char buffer[PIPE_BUF];
	ssize_t length, written;

	while ((length = read(relay.pipe_fd, buffer, sizeof(buffer))) > 0) {
		for (char *rest = buffer; length > 0; rest += written, length -= written) {
			written = write(relay.original_fd, rest, length);
			if (written <= 0)
				break;
		}
	}
	eventfd_write(relay.drained_fd, 1);
	return context;
}

static void drain_at_exit(void)
{
	struct pollfd drained = { .fd = relay.drained_fd, .events = POLLIN };

	if (getpid() != relay.pid)
		return;
	close(STDERR_FILENO);
	poll(&drained, 1, DRAIN_TIMEOUT_MS);
}

int stderr_relay_start(void)
{
	pthread_t thread;
	int fds[2];

	relay.original_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (relay.original_fd < 0 && errno == EBADF)
		return 0;
	relay.drained_fd = eventfd(0, EFD_CLOEXEC);
	if (relay.original_fd < 0 || relay.drained_fd < 0 || pipe2(fds, O_CLOEXEC) ||
	    fcntl(fds[1], F_SETFL, O_NONBLOCK))
		return fail("cannot create a pipe for standard error: %s", strerror(errno));
	relay.pid = getpid();
	relay.pipe_fd = fds[0];
	if (thread_start(&thread, copy_messages, NULL))
		return -1;
	pthread_detach(thread);
	dup2(fds[1], STDERR_FILENO);
	close(fds[1]);
	atexit(drain_at_exit);
	return 0;
}
