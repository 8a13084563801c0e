/* SPDX-License-Identifier: GPL-2.0 */
/* Files of [section], NAME = VALUE and # comment lines, which a site may edit. */
#ifndef ORACTL_UTIL_SETTINGS_H
#define ORACTL_UTIL_SETTINGS_H

#include <stdio.h>

#define MAX_SETTINGS_LINES 20000

typedef int setting_taker(void *context, const char *section, const char *key, const char *value);

/* Removes a pair of single or double quotes that encloses all of @value. */
void settings_unquote(char *value);

/* Stops at the first failure, and puts the path and the line before its cause. */
int settings_read(FILE *file, const char *path, setting_taker *take, void *context);

#endif
