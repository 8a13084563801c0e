/* SPDX-License-Identifier: GPL-2.0 */
/* A flame graph as one web page that needs no other file. page/ holds its parts. */
#ifndef ORACTL_FLAME_HTML_H
#define ORACTL_FLAME_HTML_H

#include <stdio.h>

#include "flame/model.h"

void html_write(FILE *out, const struct flame *flame);

#endif
