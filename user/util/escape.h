/* SPDX-License-Identifier: GPL-2.0 */
/* Traced text may hold any byte. One routine per format keeps it text; escape_*() allocate. */
#ifndef ORACTL_UTIL_ESCAPE_H
#define ORACTL_UTIL_ESCAPE_H

#include <stddef.h>

/* Controls, direction overrides and bytes that are not UTF-8 become \xNN. */
char *escape_terminal(const char *text, size_t length);

/* A JSON string with its quotes. A byte that is not UTF-8 reads as the four characters \xNN. */
char *escape_json(const char *text, size_t length);

/* One RFC 4180 field, safe for a terminal, that no spreadsheet takes for a formula. */
char *escape_csv(const char *text, size_t length);

/* The same into ESCAPED_SIZE() bytes of the caller's. Each gives the end, and writes no NUL. */
#define ESCAPED_SIZE(length) (6 * ((size_t)(length) + 1))

typedef char *escaper(char *out, const char *text, size_t length);
escaper put_terminal, put_json, put_csv;

/* As for a terminal, in quotes that the text cannot close. */
escaper put_quoted;

#endif
