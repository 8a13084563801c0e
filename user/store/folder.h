/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the folder, who may use it, and its limits. */
#ifndef ORACTL_STORE_FOLDER_H
#define ORACTL_STORE_FOLDER_H

#include <sys/types.h>

#include "store/store.h"

#define FILES_PER_SIZE_LIMIT 16
#define CSV_SUFFIX ".csv"

struct folder {
	char *path; /* absolute, without links */
	int lock; /* -1 at first */
};

/* Makes, checks and locks the folder. Call it again in case someone removed it. */
int folder_claim(struct folder *folder, const char *path);
void folder_release(struct folder *folder);

/* Opens a file, and makes a missing one, for the folder's owner and group alone. */
int folder_open_file(const struct folder *folder, const char *path, int flags);

/* 0 if it is not known. */
uint64_t folder_capacity(const struct folder *folder);

/* How far the filesystem's free space is below that. */
uint64_t folder_shortage(const struct folder *folder, uint64_t wanted_free);

#endif
