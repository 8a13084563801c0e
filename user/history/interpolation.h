/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_HISTORY_INTERPOLATION_H
#define ORACTL_HISTORY_INTERPOLATION_H

#include "history/inquiry.h"

/* Adds a warning to @inquiry if a late reading of @probe was spread over part of its period. */
void interpolation_add_warning(struct inquiry *inquiry, const char *probe);

#endif
