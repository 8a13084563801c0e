/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that cannot fail: without memory the tool can only say so and stop. */
#ifndef ORACTL_UTIL_ALLOC_H
#define ORACTL_UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#include "util/error.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* For what a library allocates. */
void *checked_allocation(void *memory);

void *xcalloc(size_t count, size_t size);
void *xrealloc(void *memory, size_t count, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
char *xasprintf(const char *format, ...) __printf_like(1, 2);
char *xvasprintf(const char *format, va_list args) __printf_like(1, 0);

/* Growing arrays are a pointer and a count, both zero at first. */
void *array_grow(void *items, size_t count, size_t size);

/* Appends a zeroed element and gives its address. Earlier elements may move. */
#define array_push(items, count) \
	((items) = array_grow((items), (count), sizeof(*(items))), &(items)[(count)++])

#define array_for_each(item, items, count) \
	for (__typeof__((items)[0]) *item = (items); item && item < (items) + (count); item++)

void cleanup_memory(void *pointer_to_pointer);
void cleanup_descriptor(const int *fd);

#define __free __attribute__((cleanup(cleanup_memory)))
#define __close __attribute__((cleanup(cleanup_descriptor)))

#endif
