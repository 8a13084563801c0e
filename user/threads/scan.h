/* SPDX-License-Identifier: GPL-2.0 */
/* Private to threads/: the census of threads, from /proc in place of the module. */
#ifndef ORACTL_THREADS_SCAN_H
#define ORACTL_THREADS_SCAN_H

#include <stddef.h>

#include "oratrace/census.h"

/* A scan leaves the system call to whoever needs it. */
#define SYSCALL_NOT_READ (OT_NO_SYSCALL - 1)

/* Gets each thread that passes the filter, as soon as it has been looked at. */
struct census_taker {
	const struct ot_census_filter *filter;
	void (*take)(void *context, const struct ot_census_entry *threads, size_t count);
	void *context;
	size_t seen;
};

struct scan;

struct scan *scan_open(void);
void scan_take(struct scan *scan, struct census_taker *taker);
void scan_close(struct scan **scan);

#endif
