/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks: a line for each, with its frames outermost first, as in "main;work;read 12". */
#ifndef ORACTL_FLAME_FOLDED_H
#define ORACTL_FLAME_FOLDED_H

#include <stdio.h>

#include "flame/model.h"

#define MAX_FOLDED_LINE (1 << 20)

/* Adds the file's stacks to the flame, each weight times @scale. @name is for messages. */
int folded_read(FILE *file, const char *name, uint64_t scale, struct flame *flame);

void folded_write(FILE *out, const struct flame *flame);

/* The frame as this format has it. Allocated. */
char *folded_frame(const struct frame *frame);

#endif
