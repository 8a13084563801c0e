/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TESTS_LIVE_SPACE_H
#define TESTS_LIVE_SPACE_H

#include "symbols/space.h"
#include "util/units.h"

/* An empty space of the process that has @pid now. */
static inline struct space *create_live_space(struct symbols *symbols, pid_t pid)
{
	return space_new(symbols,
			 (struct space_owner){ .pid = pid, .alive_ns = clock_ns(CLOCK_BOOTTIME) });
}

static inline void add_live_mapping(void *space, const struct code_mapping *mapping)
{
	space_add(space, mapping);
}

/* Adds what the process maps now, as the module would report it. */
static inline int add_live_mappings(struct space *space, pid_t pid)
{
	return code_for_each_mapping(pid, add_live_mapping, space);
}

#endif
