/* SPDX-License-Identifier: GPL-2.0 */
/* Recognizes the files of any recorder, so that no command overwrites one. */
#ifndef ORACTL_STORE_IDENTIFY_H
#define ORACTL_STORE_IDENTIFY_H

#include <stdbool.h>

/*
 * Whether @path is a recording under any name, its -wal, -shm or -journal, an hourly CSV file, or a
 * damaged file with a recording's name.
 */
bool store_is_recorder_file(const char *path);

#endif
