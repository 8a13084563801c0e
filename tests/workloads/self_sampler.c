// SPDX-License-Identifier: GPL-2.0
// build: -fomit-frame-pointer
/*
 * Samples itself while it runs through the C library, the vDSO, a frame of varying size and a
 * signal handler. Then it waits for the end of its input.
 */
#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "self_sampler.h"

#define SEPARATE __attribute__((noinline, noclone))

static struct self_sample samples[SELF_SAMPLES];
static volatile sig_atomic_t taken;
static volatile long sink;
static const char *stack_top;

static void take_sample(int signal, siginfo_t *info, void *context)
{
	static const int numbers[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
				       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const char *pointer = (const char *)registers[REG_RSP];
	struct self_sample *sample = &samples[taken];
	size_t size = stack_top - pointer;

	(void)signal;
	(void)info;
	if (taken == SELF_SAMPLES)
		return;
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		sample->registers[i] = registers[numbers[i]];
	sample->stack_size = size < SELF_STACK_BYTES ? size : SELF_STACK_BYTES;
	memcpy(sample->stack, pointer, sample->stack_size);
	sample->nr_frames = backtrace(sample->frames, SELF_FRAMES);
	taken++;
}

static SEPARATE int compare(const void *left, const void *right)
{
	struct timespec now;
	char text[32];

	clock_gettime(CLOCK_MONOTONIC, &now);
	sink += snprintf(text, sizeof(text), "%ld", now.tv_nsec);
	return *(const int *)left - *(const int *)right;
}

static SEPARATE void descend(int depth)
{
	size_t count = 16 + depth;
	int *numbers = alloca(count * sizeof(*numbers));

	for (size_t i = 0; i < count; i++)
		numbers[i] = (int)(i * 7 % count);
	qsort(numbers, count, sizeof(*numbers), compare);
	if (depth)
		descend(depth - 1);
	sink += numbers[0];
}

static void handle(int signal)
{
	descend(signal);
	sink++;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO };
	struct itimerval timer = { .it_interval.tv_usec = 997, .it_value.tv_usec = 997 };

	stack_top = (const char *)(argv + argc);
	/* The first call loads a library, which a signal handler must not. */
	backtrace(samples->frames, 1);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL);
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
	while (taken < SELF_SAMPLES) {
		descend(8);
		raise(SIGUSR1);
	}
	signal(SIGALRM, SIG_IGN);
	fwrite(samples, sizeof(samples), 1, stdout);
	fflush(stdout);
	return getchar() != EOF;
}
