/* SPDX-License-Identifier: GPL-2.0 */
/* Private to target/: files in memory that their owners may shorten or rewrite at any time. */
#ifndef ORACTL_TARGET_MAPPED_H
#define ORACTL_TARGET_MAPPED_H

#include <stddef.h>

/* What is cut off later reads as zeros, and so does a page behind the end. NULL sets errno. */
void *mapped_open(int fd, size_t size);
void mapped_close(void *bytes);

#endif
