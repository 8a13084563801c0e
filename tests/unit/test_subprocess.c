// SPDX-License-Identifier: GPL-2.0
/* Child processes: their results, their failures, and their independence of the parent's locks. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "util/subprocess.h"

#include "report_harness.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int double_under_lock(void *state)
{
	pthread_mutex_lock(&lock);
	*(int *)state *= 2;
	pthread_mutex_unlock(&lock);
	return 0;
}

static int raise_signal(void *state)
{
	return raise(*(int *)state);
}

static int sleep_forever(void *state __attribute__((unused)))
{
	return pause();
}

static int return_failure(void *state __attribute__((unused)))
{
	notice("first");
	error_record("second");
	return -1;
}

static const struct subprocess_task doubling_task = { "--double", double_under_lock, sizeof(int),
						      60 };

static void assert_failure(int (*run)(void *), int state, unsigned int timeout_seconds,
			   const char *expected)
{
	const struct subprocess_task task = { NULL, run, sizeof(state), timeout_seconds };
	char *stderr_text __free = NULL;

	assert_int_equal(subprocess_run(&task, &state, &stderr_text), -1);
	assert_string_equal(stderr_text, expected);
}

TEST(each_failure_is_reported_with_its_cause)
{
	signal(SIGCHLD, SIG_IGN);
	assert_failure(return_failure, 0, 60, "first\nsecond");
	assert_failure(raise_signal, SIGKILL, 60,
		       "the child process was terminated by signal 9 (Killed)");
	assert_failure(sleep_forever, 0, 1, "the child process timed out after 1 s");
}

TEST(a_spawned_child_does_not_inherit_a_held_lock)
{
	char *stderr_text __free = NULL;
	struct subprocess subprocess;
	const int input = 21;

	pthread_mutex_lock(&lock);
	assert_int_equal(subprocess_spawn(&subprocess, &doubling_task, &input, sizeof(input)), 0);
	while (!subprocess_has_exited(&subprocess))
		usleep(1000);
	pthread_mutex_unlock(&lock);
	assert_int_equal(subprocess_finish(&subprocess, &stderr_text), 0);
	assert_int_equal(*(int *)subprocess.state, 42);
	subprocess_free(&subprocess);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_failure_is_reported_with_its_cause),
		cmocka_unit_test(a_spawned_child_does_not_inherit_a_held_lock),
	};

	if (argc > 1 && !strcmp(argv[1], doubling_task.name))
		return subprocess_serve(&doubling_task);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
