/* SPDX-License-Identifier: GPL-2.0 */
/* The frame of a web page that needs no other file: markup, style, data as JSON, and scripts. */
#ifndef ORACTL_FLAME_PAGE_H
#define ORACTL_FLAME_PAGE_H

#include <stdio.h>

/* The data comes between these two. The list of scripts ends in NULL. */
void page_begin(FILE *out, const char *markup, const char *style);
void page_end(FILE *out, const char *const *scripts);

/* Data that is JSON already. */
void page_put_json(FILE *out, const char *json);

/* Traced text as a JSON string, with controls and direction overrides made visible. */
void page_put_text(FILE *out, const char *text);

#endif
