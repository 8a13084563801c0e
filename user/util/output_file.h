/* SPDX-License-Identifier: GPL-2.0 */
/* The file of --output. An existing file is replaced atomically, and only by a complete report. */
#ifndef ORACTL_UTIL_OUTPUT_FILE_H
#define ORACTL_UTIL_OUTPUT_FILE_H

#include <stdio.h>

/* A process has at most one open at a time. */
struct output_file {
	const char *path;
	FILE *stream;
	char *pending_path; /* the file that is deleted unless it is committed, or NULL */
	char *target_path; /* the file that it replaces at the commit, or NULL */
};

/* Opens @path, which must outlive @file. Pipes and devices are written directly. */
int output_file_open(struct output_file *file, const char *path);

/* Flushes the stream and gives it its final name. Later writes append to it. */
int output_file_commit(struct output_file *file);

/* Discards a file that was never committed. Does nothing if @file is all zero. */
int output_file_close(struct output_file *file);

#endif
