// SPDX-License-Identifier: GPL-2.0
#include "util/thread.h"

#include <signal.h>
#include <string.h>

#include "util/error.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	sigset_t blocked, previous;
	int error;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS); /* raised by a read of a truncated file mapping */
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &previous);
	error = pthread_create(thread, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return error ? fail("cannot start a thread: %s", strerror(error)) : 0;
}
