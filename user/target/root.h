/* SPDX-License-Identifier: GPL-2.0 */
/* Private to target/: opening files whose paths a traced user may control. */
#ifndef ORACTL_TARGET_ROOT_H
#define ORACTL_TARGET_ROOT_H

#include <sys/types.h>

/*
 * An O_PATH descriptor for a path as the process sees it: neither a symbolic link nor ".." leads
 * out of its root. @pid 0 is this process. On failure errno is set, and no error text.
 */
int root_locate(pid_t pid, const char *path);

/* Opens a regular file for reading. Opening anything else could block, or act on a device. */
int root_open(pid_t pid, const char *path);

/* What a link such as /proc/PID/exe points to, or NULL. Allocated. */
char *root_read_link(int directory, const char *path);

/* The path that the kernel shows for a descriptor, or NULL. Allocated. */
char *root_path_of(int fd);

#endif
