// SPDX-License-Identifier: GPL-2.0
#include "target/mapped.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/user.h>

#include "util/alloc.h"

struct area {
	char *start;
	size_t size;
};

static struct area *areas;
static size_t nr_areas;
/* No file is read under it, so the handler, which such a read calls, can take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *map_zeros(void *at, size_t size)
{
	return mmap(at, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

/* The access is tried again: on zeros, or else with the signal's usual end. */
static void on_bus_error(int number, siginfo_t *fault, void *context)
{
	bool is_mended = false;

	(void)context;
	pthread_mutex_lock(&lock);
	array_for_each(area, areas, nr_areas) {
		size_t offset = ((uintptr_t)fault->si_addr - (uintptr_t)area->start) & PAGE_MASK;

		if (offset < area->size)
			is_mended =
				map_zeros(area->start + offset, area->size - offset) != MAP_FAILED;
	}
	pthread_mutex_unlock(&lock);
	if (!is_mended)
		signal(number, SIG_DFL);
}

void *mapped_open(int fd, size_t size)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct area area = { map_zeros(NULL, size + PAGE_SIZE), size + PAGE_SIZE };

	if (area.start == MAP_FAILED)
		return NULL;
	/* Shared, since the kernel puts existing probes' breakpoints into private mappings. */
	if (mmap(area.start, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
		munmap(area.start, area.size);
		return NULL;
	}
	sigaction(SIGBUS, &action, NULL);
	pthread_mutex_lock(&lock);
	*array_push(areas, nr_areas) = area;
	pthread_mutex_unlock(&lock);
	return area.start;
}

void mapped_close(void *bytes)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < nr_areas; i++) {
		if (areas[i].start == bytes) {
			munmap(bytes, areas[i].size);
			areas[i] = areas[--nr_areas];
			break;
		}
	}
	pthread_mutex_unlock(&lock);
}
