// SPDX-License-Identifier: GPL-2.0
/*
 * The main thread exits at once. The other thread prints "ready", and then for each line of input
 * calls handle_line() and prints "done". The end of the input ends the process.
 */
#include <pthread.h>
#include <stdio.h>

static pthread_t main_thread;

__attribute__((noipa)) static void handle_line(void)
{
	puts("done");
	fflush(stdout);
}

static void *serve_lines(void *unused)
{
	pthread_join(main_thread, NULL);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		handle_line();
	return unused;
}

int main(void)
{
	pthread_t worker;

	main_thread = pthread_self();
	if (pthread_create(&worker, NULL, serve_lines, NULL))
		return 1;
	pthread_exit(NULL);
}
