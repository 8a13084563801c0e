/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of user/symbols/ share: a child process to look at. */
#ifndef TESTS_SYMBOLS_FIXTURE_H
#define TESTS_SYMBOLS_FIXTURE_H

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "symbols/unwind.h"
#include "target_fixture.h"

#define MAX_FRAMES 128

struct child {
	pid_t pid;
	FILE *output;
	int input;
};

static inline struct child start_child(const char *command)
{
	int input[2], output[2];
	pid_t pid;

	assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	close(input[0]);
	close(output[1]);
	return (struct child){ pid, fdopen(output[0], "r"), input[1] };
}

static inline void end_child(struct child *child)
{
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	fclose(child->output);
	close(child->input);
}

static inline void free_symbols(struct symbols **symbols)
{
	symbols_free(*symbols);
}

#define __symbols __attribute__((cleanup(free_symbols)))

/* As in "a;b;c;", outermost first. Allocated. */
static inline char *fold(struct space *space, const uint64_t *addresses, size_t count)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	while (count--) {
		struct code_name name = space_name(space, addresses[count]);

		fprintf(out, "%s%s;", name.text, name.is_jit ? "_[j]" : "");
	}
	fclose(out);
	return text;
}

#endif
