/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a function in a child process, which shares one block of state with the caller. The caller
 * thus survives a function that exits, crashes or hangs, and keeps none of its memory or files.
 */
#ifndef ORACTL_UTIL_SUBPROCESS_H
#define ORACTL_UTIL_SUBPROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct subprocess_task {
	const char *name; /* the argument by which main() selects it after an exec */
	int (*run)(void *state); /* returns 0 or a negated exit status, as a command does */
	size_t state_size;
	unsigned int timeout_seconds;
};

/* All zero is no process. */
struct subprocess {
	const struct subprocess_task *task;
	pid_t pid;
	void *state; /* shared with the child */
	int stderr_fd;
	int wait_status;
};

/*
 * Runs @task on @state, waits for it, and copies the state back. The child is a fork, so @state may
 * hold pointers, and no other thread of the caller may take locks. See subprocess_finish().
 */
int subprocess_run(const struct subprocess_task *task, void *state, char **stderr_text);

/*
 * Starts @task without waiting, in a new image of this executable, so it is safe in a process with
 * threads. The state begins with @input, and is zero after that. It must hold no pointers.
 */
int subprocess_spawn(struct subprocess *subprocess, const struct subprocess_task *task,
		     const void *input, size_t input_size);

/* For main() in that new image. Returns only if the process was not started in that way. */
int subprocess_serve(const struct subprocess_task *task);

/* Reaps the child if it has exited, without blocking. */
bool subprocess_has_exited(struct subprocess *subprocess);

/*
 * After the child has exited: returns the task's result, or -1 after a signal or the timeout.
 * *stderr_text, which the caller frees, is what the child printed, and the cause of a failure.
 */
int subprocess_finish(struct subprocess *subprocess, char **stderr_text);

/* Takes the state out of @subprocess, to be freed by subprocess_free_state(). */
void *subprocess_take_state(struct subprocess *subprocess);
void subprocess_free_state(const struct subprocess_task *task, void *state);

/* Kills a child that is still running, but does not wait: it may be blocked in the kernel. */
void subprocess_free(struct subprocess *subprocess);

#endif
