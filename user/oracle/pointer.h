/* SPDX-License-Identifier: GPL-2.0 */
/* Searches for the word in which Oracle's processes keep the address of their session. */
#ifndef ORACTL_ORACLE_POINTER_H
#define ORACTL_ORACLE_POINTER_H

#include "oracle/layout.h"

/* Gives 1 and the layout if live waits confirm the profile through some word; else 0, or -1. */
int pointer_find(const struct profile *profile, const struct target *target, uint64_t group,
		 struct layout *layout);

/* As a profile has it. Allocated. */
char *pointer_text(struct binary *binary, const struct slot *slot);

#endif
