/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: which files are deleted, and in what order. Ages are measured on the retention
 * clock, which advances with the uptime and so ignores steps of the wall clock. Each recording
 * stores its value, from which the next run continues it.
 */
#ifndef ORACTL_STORE_RETENTION_H
#define ORACTL_STORE_RETENTION_H

#include "store/catalog.h"
#include "store/recording.h"

/* Set the first three members, and zero the rest. */
struct retention {
	const struct folder *directory;
	const struct store_options *limits;
	const char *host;
	int64_t boot_time_ms; /* on the wall clock; the caller updates it after a step */
	bool is_clock_set;
	int64_t clock_at_boot_ms;
	struct catalog catalog;
};

/* Returns the retention clock at the wall time @time_ms. The first call reads the directory. */
int64_t retention_get_clock(struct retention *retention, int64_t time_ms);

/*
 * Deletes the recorder's oldest files to meet the limits of age and size, and to free
 * @shortage_bytes. @live is the recording that is being written, or NULL.
 */
void retention_apply(struct retention *retention, const struct recording *live, int64_t now_ms,
		     uint64_t shortage_bytes);

#endif
