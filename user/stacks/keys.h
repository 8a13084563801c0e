/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks as the keys of ordinary reports and events: "inner <- outer". */
#ifndef ORACTL_STACKS_KEYS_H
#define ORACTL_STACKS_KEYS_H

#include "stacks/trail.h"

/* Allocated. */
char *stack_as_key(struct probe_spaces *spaces, const struct report_text *text);

/* Puts names in the place of the probe's stacks, and merges the rows that then look the same. */
void stack_keys_name_with(struct probe_spaces *spaces, struct report_probe *probe);

/* The same, with spaces that it keeps: a stack has the same names in every reading. */
void stack_keys_name(struct client *client, struct report_probe *probe);

#endif
