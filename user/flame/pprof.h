/* SPDX-License-Identifier: GPL-2.0 */
/* pprof's format: the protocol buffer perftools.profiles.Profile, compressed with gzip. */
#ifndef ORACTL_FLAME_PPROF_H
#define ORACTL_FLAME_PPROF_H

#include <stdio.h>

#include "flame/model.h"

void pprof_write(FILE *out, const struct flame *flame);

#endif
