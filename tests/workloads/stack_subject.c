// SPDX-License-Identifier: GPL-2.0
// build: -fno-omit-frame-pointer -fno-optimize-sibling-calls -pthread
/*
 * Known stacks. "spin N" and "sleep N" spend N rounds 70/20/10 in three functions, and print the ns
 * that each took. "call N" reaches mark() in known ways, once through N nested calls. "hang N"
 * blocks N threads and itself for good, and "loop N" spins for good under N large frames.
 * "raise N" reaches mark() from the handler of signal N.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

enum {
	TURNS_PER_SHARE = 200000,
	NS_PER_SHARE = 1000000,
	LARGE_FRAME = 1024,
	THREAD_STACK = 1 << 16,
};

static void (*spend)(long shares);

/*
 * A leaf that makes no frame, so that frame pointers alone would miss its caller. The loop is in
 * assembly, since a compiler that unrolls it changes the run time: a turn is 2 instructions.
 */
static KEPT void burn(long shares)
{
	long turn_count = shares * TURNS_PER_SHARE;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turn_count) : : "cc");
}

static KEPT void nap(long shares)
{
	nanosleep(&(struct timespec){ .tv_nsec = shares * NS_PER_SHARE }, NULL);
}

static KEPT void seventy(void)
{
	spend(35);
}

static KEPT void twenty(void)
{
	spend(10);
}

static KEPT void ten(void)
{
	spend(5);
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static KEPT void split(long rounds)
{
	static void (*const parts[])(void) = { seventy, twenty, ten };
	long took[3] = { 0 };

	for (long turn = 0; turn < 3 * rounds; turn++) {
		long start = now_ns();

		parts[turn % 3]();
		took[turn % 3] += now_ns() - start;
	}
	fprintf(stderr, "took %ld %ld %ld\n", took[0], took[1], took[2]);
}

static KEPT void mark(void)
{
	getppid();
}

static KEPT void first(void)
{
	mark();
}

static KEPT void second(void)
{
	for (int i = 0; i < 2; i++)
		first();
}

static KEPT void descend(long depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		mark();
}

static KEPT void *hang(void *unused)
{
	while (pause())
		;
	return unused;
}

static KEPT void start_hanging(long threads)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	while (threads--)
		if (pthread_create(&thread, &attributes, hang, NULL))
			errx(1, "no thread");
	fputs("ready\n", stderr);
	hang(NULL);
}

static KEPT void loop(long depth)
{
	char room[LARGE_FRAME];

	__asm__ volatile("" ::"r"(room) : "memory");
	if (depth > 1) {
		loop(depth - 1);
		return;
	}
	fputs("ready\n", stderr);
	while (spend)
		burn(1);
}

static KEPT void on_signal(int number)
{
	(void)number;
	first();
}

int main(int argc, char **argv)
{
	long number = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (!number)
		errx(2, "usage: stack_subject spin|sleep|call|hang|loop|raise NUMBER");
	spend = strcmp(argv[1], "spin") ? nap : burn;
	if (!strcmp(argv[1], "call")) {
		first();
		second();
		descend(number);
	} else if (!strcmp(argv[1], "hang")) {
		start_hanging(number);
	} else if (!strcmp(argv[1], "loop")) {
		loop(number);
	} else if (!strcmp(argv[1], "raise")) {
		signal((int)number, on_signal);
		raise((int)number);
	} else {
		split(number);
	}
	return 0;
}
