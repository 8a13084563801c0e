/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: which files of the directory this host's recorder provably wrote. */
#ifndef ORACTL_STORE_CATALOG_H
#define ORACTL_STORE_CATALOG_H

#include <sys/stat.h>

#include "store/folder.h"

struct catalog_file {
	char *path;
	struct stat status;
	bool is_own; /* the members below are valid only if it is set */
	bool is_recording; /* else an hourly CSV file */
	bool is_from_this_boot;
	uint64_t bytes; /* with its -wal */
	int64_t began_ms, ended_ms; /* on the wall clock */
	int64_t uptime_ms; /* at began_ms, or -1 if the file does not say */
	int64_t retention_end_ms; /* ended_ms on the retention clock, if the file says, else as it
				     is */
};

/* All zero is an empty catalog. */
struct catalog {
	struct catalog_file *files;
	size_t file_count;
};

/*
 * Lists the directory without @live_path, which may be NULL, and opens only the files that changed
 * since the last call. Finishes the recordings of @host that were left open.
 */
void catalog_refresh(struct catalog *catalog, const struct folder *directory, const char *host,
		     const char *live_path);
void catalog_free(struct catalog *catalog);

#endif
