// SPDX-License-Identifier: GPL-2.0
// build: -fno-pie -no-pie -fno-omit-frame-pointer -fno-optimize-sibling-calls
/*
 * The benchmarks' workload. For each number on standard input it makes that many events, and
 * prints how long they took.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	BLOCK_SIZE = 4096,
	FRAMES = 20,
};

/* In assembly, so that with any compiler it starts with a push, which the kernel emulates. */
long bench_function(long positive, long key1, long key2);
__asm__(".pushsection .text\n"
	".globl bench_function\n"
	".type bench_function, @function\n"
	"bench_function:\n"
	"	push %rbp\n"
	"	mov %rdi, %rax\n"
	"	pop %rbp\n"
	"	ret\n"
	".size bench_function, . - bench_function\n"
	".popsection");

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void call_loop(long count)
{
	for (long i = 0; i < count; i++)
		bench_function(i + 1, i & 7, i >> 3 & 7);
}

static void read_loop(int fd, long count)
{
	static char block[BLOCK_SIZE] __attribute__((aligned(BLOCK_SIZE)));

	for (long i = 0; i < count; i++)
		if (pread(fd, block, BLOCK_SIZE, (i & 1023) * BLOCK_SIZE) != BLOCK_SIZE)
			err(1, "pread");
}

static __attribute__((noipa)) void spin(int depth, long count)
{
	if (depth < FRAMES)
		spin(depth + 1, count);
	else
		while (count--)
			__asm__ volatile("");
}

/* Each pass of the ball is one switch to the other process. Gives up when that has gone. */
static __attribute__((noipa)) void rally(int depth, long passes, int in, int out)
{
	char ball = 0;

	if (depth < FRAMES) {
		rally(depth + 1, passes, in, out);
		return;
	}
	for (; passes; passes--)
		if (write(out, &ball, 1) != 1 || read(in, &ball, 1) != 1)
			exit(0);
}

/* Its ends of two pipes to a partner that answers each byte. */
static void start_partner(int *in, int *out)
{
	int there[2], back[2];
	char ball;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (!fork()) {
		close(there[1]);
		if (read(there[0], &ball, 1) == 1)
			rally(2, -1, there[0], back[1]);
		exit(0);
	}
	*in = back[0];
	*out = there[1];
}

int main(int argc, char **argv)
{
	char line[32];
	int fd = -1, out = -1;

	if (argc == 3 && (!strcmp(argv[1], "pread") || !strcmp(argv[1], "direct"))) {
		fd = open(argv[2], O_RDONLY | (strcmp(argv[1], "direct") ? 0 : O_DIRECT));
		if (fd < 0)
			err(1, "%s", argv[2]);
	} else if (argc == 2 && !strcmp(argv[1], "switch")) {
		start_partner(&fd, &out);
	} else if (argc != 2 || (strcmp(argv[1], "call") != 0 && strcmp(argv[1], "spin") != 0)) {
		errx(2, "usage: bench_loop call | spin | switch | pread FILE | direct DEVICE");
	}

	while (fgets(line, sizeof(line), stdin)) {
		long count = strtol(line, NULL, 10), start = now_ns();

		if (out >= 0)
			rally(2, count / 2, fd, out);
		else if (!strcmp(argv[1], "spin"))
			spin(2, count);
		else if (fd < 0)
			call_loop(count);
		else
			read_loop(fd, count);
		printf("{\"count\": %ld, \"elapsed_ns\": %ld}\n", count, now_ns() - start);
		fflush(stdout);
	}
	return 0;
}
