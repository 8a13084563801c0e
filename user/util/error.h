/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Library code never prints a failure or exits. It records the cause with fail() and returns -1
 * or NULL, and the command prints it once.
 */
#ifndef ORACTL_UTIL_ERROR_H
#define ORACTL_UTIL_ERROR_H

#include <stdbool.h>

#define __printf_like(string, first) __attribute__((format(printf, string, first)))

/* The arguments may include error_text(), to put context before a cause. */
void error_record(const char *format, ...) __printf_like(1, 2);
const char *error_text(void);

/* Adds the last error as a line to an allocated text, or to NULL, unless it is there already. */
void error_gather(char **failures);

/* Each thread has its own last error, and frees it so before it ends. */
void error_forget(void);

#define fail(...) (error_record(__VA_ARGS__), -1)

/* Prints "oractl: MESSAGE" on standard error, with traced text made safe for a terminal. */
void notice(const char *format, ...) __printf_like(1, 2);
void notices_mute(bool mute);

#endif
