/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks in Oracle's terms, by the prefixes in frames.ini and in the site's file. */
#ifndef ORACTL_FLAME_LAYERS_H
#define ORACTL_FLAME_LAYERS_H

#include "flame/model.h"

#define SITE_FRAMES "/etc/oratrace/frames.ini"
#define FRAME_NO_PLAN "[no row source]"

struct layers;

/* $ORATRACE_FRAMES takes the place of SITE_FRAMES. */
struct layers *layers_load(void);
void layers_free(struct layers *layers);

/* A copy in which the user frames of Oracle's stacks have their layers. */
struct flame layers_annotate(const struct layers *layers, const struct flame *flame);

/* A copy with only the keys, the statements and their row sources. */
struct flame layers_reduce_to_plan(const struct layers *layers, const struct flame *flame);

#endif
