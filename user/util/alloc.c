// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE (16 << 20)

void *checked_allocation(void *memory)
{
	if (!memory) {
		fputs("oractl: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

/* Huge pages spare a large table most of its faults. Whole pages keep its mapping in one piece. */
static void *advised(void *memory, size_t size)
{
	size_t offset = (uintptr_t)checked_allocation(memory) % getpagesize();

	if (size >= LARGE)
		madvise((char *)memory - offset, offset + size, MADV_HUGEPAGE);
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return advised(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xrealloc(void *memory, size_t count, size_t size)
{
	return advised(reallocarray(memory, count ? count : 1, size), count * size);
}

char *xstrdup(const char *text)
{
	return checked_allocation(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked_allocation(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return checked_allocation(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *items, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		items = xrealloc(items, count ? 2 * count : 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void cleanup_memory(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

void cleanup_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
