/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the JSON lists of numbers that rows are packed into. */
#ifndef ORACTL_STORE_LIST_H
#define ORACTL_STORE_LIST_H

#include <stddef.h>
#include <stdint.h>

/* All zero is an empty list. */
struct list {
	char *text;
	size_t length, capacity;
};

void list_add(struct list *list, uint64_t number);
void list_add_triple(struct list *list, uint64_t first, uint64_t second, uint64_t third);

/* Closes the list. The text lasts until it is freed. */
const char *list_end(struct list *list);

void list_free(struct list *list);
#define __list __attribute__((cleanup(list_free)))

#endif
