// SPDX-License-Identifier: GPL-2.0
/*
 * Threads to sample. Each mode prints "ready" and then lasts until it is killed.
 *
 *   threads N [MS]    N threads sleep in pause(); with MS, the main thread wakes that often
 *   processes N       the same with processes
 *   bursts N MS US    N threads each sleep about MS, then spin for US
 *   named NAME        spins under that comm
 *   locked FILE       keeps its address space locked for as long as a read of FILE takes
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE (32 << 10)
#define PAGE 4096

static long sleep_ms, spin_us;

static void announce(void)
{
	puts("ready");
	fflush(stdout);
}

static void start_threads(long count, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setguardsize(&attributes, 0);
	while (count--)
		if (pthread_create(&thread, &attributes, run, argument))
			errx(1, "cannot start a thread");
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *burst(void *unused)
{
	for (;;) {
		usleep(sleep_ms * (500 + random() % 1000));
		for (long end = now_us() + spin_us; now_us() < end;)
			continue;
	}
	return unused;
}

/* A fault by way of /proc keeps the lock for reading while it waits for the disk. */
static void *fault_with_lock(void *address)
{
	char byte;

	if (pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (off_t)address) < 0)
		err(1, "cannot read the mapping");
	return NULL;
}

/* Later readers queue behind the writer, which waits for the fault. */
static void lock_address_space(const char *path)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);

	if (page == MAP_FAILED)
		err(1, "cannot map %s", path);
	announce();
	getchar();
	start_threads(1, fault_with_lock, page);
	for (;;) {
		munmap(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE);
		usleep(10000);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	sleep_ms = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	spin_us = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
	if (!strcmp(mode, "threads")) {
		start_threads(count, rest, NULL);
	} else if (!strcmp(mode, "processes")) {
		while (count--)
			if (!fork())
				rest(NULL);
	} else if (!strcmp(mode, "bursts")) {
		start_threads(count, burst, NULL);
	} else if (!strcmp(mode, "named")) {
		prctl(PR_SET_NAME, argv[2]);
		for (announce();;)
			continue;
	} else if (!strcmp(mode, "locked")) {
		lock_address_space(argv[2]);
	} else {
		errx(2, "unknown mode");
	}
	announce();
	while (sleep_ms)
		usleep(sleep_ms * 1000);
	rest(NULL);
}
