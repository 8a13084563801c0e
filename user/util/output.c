// SPDX-License-Identifier: GPL-2.0
#include "util/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/error.h"

static volatile sig_atomic_t reader_left;
static int write_error;

static void on_broken_pipe(int number)
{
	(void)number;
	reader_left = 1;
}

bool output_flush(void)
{
	if (fflush(stdout) && !write_error)
		write_error = errno;
	return !ferror(stdout);
}

static void check_at_exit(void)
{
	if (output_flush() || reader_left)
		return;
	notice("cannot write the output: %s", strerror(write_error ? write_error : EIO));
	_exit(EXIT_FAILURE);
}

void output_watch(void)
{
	/* A handler, since programs that oractl starts would inherit SIG_IGN. */
	signal(SIGPIPE, on_broken_pipe);
	atexit(check_at_exit);
}
