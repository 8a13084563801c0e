// SPDX-License-Identifier: GPL-2.0
/*
 * Something to probe. Runs "COMMAND NUMBER" from its arguments, or else from each line of its
 * input, and answers each with "done" and the number of calls that it counted itself.
 */
#define _SDT_HAS_SEMAPHORES 1
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
#define SEMAPHORE(name) \
	volatile unsigned short subject_##name##_semaphore __attribute__((section(".probes")))
#define PAGE 4096
#define THREADS 4
#define NAP_US 2000
#define BATCHES_PER_SECOND 100
#define NS_PER_SECOND 1000000000

struct order {
	long id;
	int amount;
	short change;
};

SEMAPHORE(item);
SEMAPHORE(begin);
SEMAPHORE(end);
SEMAPHORE(forms);

static const char *const colours[] = { "red", "green", "light blue" };
static jmp_buf escape;
static int gate[2];
static long calls;
int setting = -77;

/* Out of line, since a uprobe cannot stand on a locked instruction. */
PROBED static long count(void)
{
	return __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
}

PROBED static int handle(long number, const struct order *order, const char *colour)
{
	count();
	return order->id == number && *colour == 'r' ? -1 : (int)(number % 5);
}

static void work(long times)
{
	for (long i = 0; i < times; i++)
		handle(i, &(struct order){ i, 10 * (int)i, (short)(i % 4 - 2) }, colours[i % 3]);
}

/* Calls handle() @rate times a second, for ever. */
static void work_at_rate(long rate)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (;;) {
		work(rate / BATCHES_PER_SECOND);
		next.tv_nsec += NS_PER_SECOND / BATCHES_PER_SECOND;
		next.tv_sec += next.tv_nsec / NS_PER_SECOND;
		next.tv_nsec %= NS_PER_SECOND;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

static void *work_in_thread(void *times)
{
	work(*(long *)times);
	return NULL;
}

static void threads(long times)
{
	pthread_t thread[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread[i], NULL, work_in_thread, &times);
	for (int i = 0; i < THREADS; i++)
		pthread_join(thread[i], NULL);
}

/* Each level naps once, so a call of depth N lasts at least N naps. */
PROBED static void descend(long depth)
{
	count();
	if (depth > 1)
		descend(depth - 1);
	usleep(NAP_US);
}

PROBED static void maybe_leap(long leaps)
{
	count();
	if (leaps)
		longjmp(escape, 1);
}

/* Each call that leaps is followed, after a nap, by one that returns at once. */
static void leap(long times)
{
	for (volatile long i = 0; i < times; i++) {
		if (!setjmp(escape))
			maybe_leap(1);
		usleep(10 * NAP_US);
		maybe_leap(0);
	}
}

PROBED static long tail_inner(long number)
{
	count();
	return number + 1;
}

PROBED static long tail_outer(long number)
{
	count();
	return tail_inner(number * 2);
}

static void tail(long times)
{
	for (long i = 0; i < times; i++)
		tail_outer(20);
}

/* At shaped+7, after the lea, rax holds the argument + 1000. */
long shaped(long number);
__asm__(".pushsection .text\n"
	".globl shaped\n .type shaped, @function\n"
	"shaped: lea 1000(%rdi), %rax; add $1, %rax; ret\n"
	".size shaped, . - shaped\n"
	".popsection");

static void shape(long times)
{
	for (long i = 0; i < times; i++, count())
		shaped(i % 2);
}

static void usdt(long times)
{
	for (long i = 0; i < times; i++) {
		if (!subject_item_semaphore)
			continue;
		count();
		if (i % 3)
			STAP_PROBE2(subject, item, colours[i % 3], (int)-i);
		else
			STAP_PROBE2(subject, item, "constant", 0);
	}
}

static void forms(long index)
{
	static const short table[] = { 5, -6, 7 };

	/* clang-format off */
	__asm__ volatile(STAP_PROBE_ASM(subject, forms,
					-4@setting(%%rip) -2@(%%rsi,%%rdi,2) 1@%%ah -4@$-9 8@%%xmm0)
			 :
			 : "S"(table), "D"(index), "a"(0x1234), "m"(setting));
	/* clang-format on */
	count();
}

/* A span of each colour. Inside each lies a short one, "inner". */
static void spans(long times)
{
	for (long i = 0; i < times; i++, count()) {
		STAP_PROBE1(subject, begin, colours[i % 3]);
		STAP_PROBE1(subject, begin, "inner");
		STAP_PROBE(subject, end);
		usleep(NAP_US);
		STAP_PROBE(subject, end);
	}
}

/* clang-format off */
#define TEN(make, n)                                                                          \
	make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7) \
		make(n##8) make(n##9)
#define HUNDRED(make, n)                                                                       \
	TEN(make, n##0) TEN(make, n##1) TEN(make, n##2) TEN(make, n##3) TEN(make, n##4)        \
	TEN(make, n##5) TEN(make, n##6) TEN(make, n##7) TEN(make, n##8) TEN(make, n##9)
#define THOUSAND(make)                                                                         \
	HUNDRED(make, 0) HUNDRED(make, 1) HUNDRED(make, 2) HUNDRED(make, 3) HUNDRED(make, 4)   \
	HUNDRED(make, 5) HUNDRED(make, 6) HUNDRED(make, 7) HUNDRED(make, 8) HUNDRED(make, 9)
#define DEFINE(n) \
	".globl many_" #n "\n.type many_" #n ", @function\nmany_" #n \
	": push %rbp; pop %rbp; ret\n.size many_" #n ", 3\n"
#define DECLARE(n) void many_##n(void);
#define LIST(n) many_##n,

__asm__(".pushsection .text\n" THOUSAND(DEFINE) ".popsection");
THOUSAND(DECLARE)
/* clang-format on */

/* Calls many_N N % modulus + 1 times. */
static void many(long modulus)
{
	static void (*const functions[])(void) = { THOUSAND(LIST) };

	for (long n = 0; n < 1000; n++)
		for (long i = 0; i <= n % modulus; i++, count())
			functions[n]();
}

static void syscalls(long times)
{
	int null = open("/dev/null", O_WRONLY);

	for (long i = 0; i < times; i++, count()) {
		syscall(SYS_getppid);
		if (write(null, "needle in a haystack", i % 2 ? 11 : 3) < 0)
			exit(1);
	}
	close(null);
}

static void *wait_at_gate(void *unused)
{
	char byte;

	count();
	return read(gate[0], &byte, 1) ? NULL : unused;
}

/* That many threads are inside read() at once. */
static void crowd(long size)
{
	pthread_t *thread = calloc(size, sizeof(*thread));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	if (!thread || pipe(gate))
		exit(1);
	for (long i = 0; i < size; i++)
		if (pthread_create(&thread[i], &small, wait_at_gate, NULL))
			exit(1);
	while (__atomic_load_n(&calls, __ATOMIC_RELAXED) < size)
		usleep(NAP_US);
	close(gate[1]);
	for (long i = 0; i < size; i++)
		pthread_join(thread[i], NULL);
	free(thread);
}

static void idle_children(long number)
{
	for (long i = 0; i < number; i++, count())
		if (!fork())
			_exit(pause());
}

/* As programs do that move their code to huge pages. */
static void copy_code(long unused)
{
	char *page = (char *)handle - (size_t)handle % PAGE;
	void *copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)unused;
	memcpy(copy, page, PAGE);
	if (mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == MAP_FAILED)
		exit(1);
}

static const struct {
	const char *name;
	void (*run)(long number);
} commands[] = {
	{ "work", work },	{ "paced", work_at_rate },
	{ "threads", threads }, { "descend", descend },
	{ "leap", leap },	{ "tail", tail },
	{ "shape", shape },	{ "usdt", usdt },
	{ "forms", forms },	{ "spans", spans },
	{ "many", many },	{ "syscalls", syscalls },
	{ "crowd", crowd },	{ "children", idle_children },
	{ "copy", copy_code },
};

static int run(const char *name, const char *number)
{
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (strcmp(name, commands[i].name) != 0)
			continue;
		calls = 0;
		commands[i].run(strtol(number, NULL, 10));
		fprintf(stderr, "done %ld\n", calls);
		return 0;
	}
	return 2;
}

int main(int argc, char **argv)
{
	char name[16], number[16];

	if (argc == 3)
		return run(argv[1], argv[2]);
	while (scanf("%15s %15s", name, number) == 2)
		if (run(name, number))
			return 2;
	return 0;
}
