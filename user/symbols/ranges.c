// SPDX-License-Identifier: GPL-2.0
#include "symbols/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define UNKNOWN_SIZE (64 * 1024)

void ranges_add(struct ranges *ranges, uint64_t address, uint64_t size, const char *name)
{
	*array_push(ranges->items, ranges->count) = (struct range){
		.start = address,
		.size = size < UINT32_MAX ? size : UINT32_MAX,
		.name = name,
	};
}

void ranges_add_copy(struct ranges *ranges, uint64_t address, uint64_t size, const char *name)
{
	ranges_add(ranges, address, size, xstrdup(name));
	ranges->items[ranges->count - 1].owns_name = true;
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool is_better_alias(const struct range *a, const struct range *b)
{
	size_t marks_a = strspn(a->name, "_"), marks_b = strspn(b->name, "_");
	size_t length_a = strcspn(a->name, "@"), length_b = strcspn(b->name, "@");

	if (!a->size != !b->size)
		return a->size;
	if (marks_a != marks_b)
		return marks_a < marks_b;
	return length_a != length_b ? length_a < length_b : strcmp(a->name, b->name) < 0;
}

static void free_range(const struct range *range)
{
	if (range->owns_name)
		free((char *)range->name);
}

void ranges_sort(struct ranges *ranges)
{
	struct range *items = ranges->items;
	size_t kept = 0;

	ranges->is_sorted = true;
	if (!ranges->count)
		return;
	qsort(items, ranges->count, sizeof(*items), by_start);
	for (size_t i = 1; i < ranges->count; i++) {
		if (items[i].start != items[kept].start) {
			items[++kept] = items[i];
		} else if (is_better_alias(&items[i], &items[kept])) {
			free_range(&items[kept]);
			items[kept] = items[i];
		} else {
			free_range(&items[i]);
		}
	}
	ranges->count = kept + 1;
}

struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->count;
	struct range *range;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	range = &ranges->items[low - 1];
	return address - range->start < (range->size ?: UNKNOWN_SIZE) ? range : NULL;
}

void ranges_free(struct ranges *ranges)
{
	array_for_each(range, ranges->items, ranges->count)
		free_range(range);
	free(ranges->items);
	*ranges = (struct ranges){ 0 };
}
