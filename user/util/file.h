/* SPDX-License-Identifier: GPL-2.0 */
/* Small text files: looking into the system's, and writing those that a site may have edited. */
#ifndef ORACTL_UTIL_FILE_H
#define ORACTL_UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* The rest of the first line that has @text, or NULL. The file may be gzipped. Allocated. */
char *file_text_after(const char *path, const char *text);
bool file_has(const char *path, const char *text);

/* Reads up to @size bytes from the start of a regular file. Returns their count, 0 on error. */
size_t file_read_prefix(const char *path, void *buffer, size_t size);

/* Whether both paths exist and name the same inode. */
bool file_is_same(const char *path, const char *other_path);

/*
 * For anyone to read. Readers see the old file or the new one, also after a crash. Nothing that is
 * in the folder is opened, so another user may own that.
 */
int file_write(const char *path, const char *text);

/*
 * The same for settings. Missing folders are made. An old file with another text is kept as PATH.1,
 * PATH.2..., which *kept then names; free() that.
 */
int file_replace(const char *path, const char *text, char **kept);

/* One that cannot be made shows when the file is. The path is not empty. */
void make_parent_folders(const char *path);

/* Raises the limit of open files as far as is allowed, and gives it. */
long allow_many_files(void);

#endif
