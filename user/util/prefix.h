/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_UTIL_PREFIX_H
#define ORACTL_UTIL_PREFIX_H

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

#endif
