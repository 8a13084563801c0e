/* SPDX-License-Identifier: GPL-2.0 */
/* Private to symbols/: named address ranges, of a file or a JIT compiler. */
#ifndef ORACTL_SYMBOLS_RANGES_H
#define ORACTL_SYMBOLS_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start;
	uint32_t size; /* 0 if unknown: up to the next range, within reason */
	bool owns_name;
	const char *name;
};

/* All zero is empty. Add, sort, and then find. */
struct ranges {
	struct range *items;
	size_t count;
	bool is_sorted;
};

/* The first keeps the caller's name, and the second a copy of it. */
void ranges_add(struct ranges *ranges, uint64_t address, uint64_t size, const char *name);
void ranges_add_copy(struct ranges *ranges, uint64_t address, uint64_t size, const char *name);

/* Of aliases it keeps the one that people know: read, not __libc_read. */
void ranges_sort(struct ranges *ranges);

struct range *ranges_find(const struct ranges *ranges, uint64_t address);

void ranges_free(struct ranges *ranges);

#endif
