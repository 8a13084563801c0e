// SPDX-License-Identifier: GPL-2.0
#include "store/list.h"

#include <stdlib.h>

#include "util/alloc.h"

#define FIRST_CAPACITY 256
#define MAX_DIGITS 20

static void put(struct list *list, char c)
{
	if (list->length == list->capacity) {
		list->capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
		list->text = xrealloc(list->text, list->capacity, 1);
	}
	list->text[list->length++] = c;
}

static void put_number(struct list *list, char lead, uint64_t number)
{
	char digits[MAX_DIGITS];
	size_t count = 0;

	do {
		digits[count++] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	put(list, lead);
	while (count)
		put(list, digits[--count]);
}

void list_add(struct list *list, uint64_t number)
{
	put_number(list, list->length ? ',' : '[', number);
}

void list_add_triple(struct list *list, uint64_t first, uint64_t second, uint64_t third)
{
	put(list, list->length ? ',' : '[');
	put_number(list, '[', first);
	put_number(list, ',', second);
	put_number(list, ',', third);
	put(list, ']');
}

const char *list_end(struct list *list)
{
	if (!list->length)
		return "[]";
	put(list, ']');
	put(list, '\0');
	return list->text;
}

void list_free(struct list *list)
{
	free(list->text);
}
