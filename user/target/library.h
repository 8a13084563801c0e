/* SPDX-License-Identifier: GPL-2.0 */
/* Where a bare name leads, as an allocated path in @pid's root (0: ours). */
#ifndef ORACTL_TARGET_LIBRARY_H
#define ORACTL_TARGET_LIBRARY_H

#include <stdbool.h>
#include <sys/types.h>

#include "target/binary.h"

/* Whether a name such as libc, libc.so or libc.so.6 stands for the file at this path. */
bool library_name_matches(const char *name, const char *path);

struct path_list {
	char **items;
	size_t count;
};

void path_list_free(struct path_list *paths);
#define __path_list __attribute__((cleanup(path_list_free)))

/*
 * Adds to the empty list @paths every library that @name fits: each version, and each variant for
 * a processor level. They come from the dynamic linker's cache, else from its default directories.
 */
void library_find_all(pid_t pid, const char *name, struct path_list *paths);

/* As execvp() searches our PATH; a @name with a slash is its own path. NULL if there is none. */
char *library_find_command(pid_t pid, const char *name);

/* The next of the libraries that a file needs and that can be found. @cursor starts at 0. */
char *library_next_needed(const struct binary *binary, size_t *cursor);

#endif
