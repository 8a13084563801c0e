/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stacks that come as copies: unwound, and added up as the module adds up the others. Where
 * frame pointers keep giving the same answer, the module is told to stop copying.
 */
#ifndef ORACTL_STACKS_COPIES_H
#define ORACTL_STACKS_COPIES_H

#include "stacks/trail.h"

/* Zero it first. */
struct copies {
	struct report totals; /* of one probe, with only the user stacks among its texts */
	struct index row_index[OT_MAX_TABLES];
	struct route *routes;
	size_t nr_routes;
	struct index route_index;
};

void copies_free(struct copies *copies);

/* The event is one of OT_OP_STACK_COPY, from the probe of stacks/plan.h. */
void copies_add(struct copies *copies, struct probe_spaces *spaces,
		const struct ot_probe_info *probe, const struct ot_event *event);

/* Adds their rows and stacks to the module's own. */
void copies_append(const struct copies *copies, struct report_probe *probe);

#endif
