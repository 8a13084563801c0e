/* SPDX-License-Identifier: GPL-2.0 */
/* Static probes, from .note.stapsdt. A name may have several sites, each with its own operands. */
#ifndef ORACTL_TARGET_USDT_H
#define ORACTL_TARGET_USDT_H

#include "target/operand.h"
#include "target/site.h"

#define USDT_MAX_OPERANDS 12

/* The strings live as long as the binary. */
struct usdt_note {
	const char *provider, *name, *arguments;
	uint64_t address, semaphore;
};

struct usdt_site {
	struct usdt_note note;
	struct site site;
	size_t operand_count;
	struct operand operands[USDT_MAX_OPERANDS];
};

/* The notes that match two globs, perhaps none; free() the array. "a-b" also matches "a__b". */
size_t usdt_list(const struct binary *binary, const char *provider, const char *name,
		 struct usdt_note **notes);

/* The same, ready to attach; free() the array. Fails, with near matches, if there are none. */
int usdt_find(struct binary *binary, const char *provider, const char *name,
	      struct usdt_site **sites, size_t *count);

#endif
