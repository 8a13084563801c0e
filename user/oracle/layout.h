/* SPDX-License-Identifier: GPL-2.0 */
/* Where a binary keeps a session's fields: only ever a layout that live waits have confirmed. */
#ifndef ORACTL_ORACLE_LAYOUT_H
#define ORACTL_ORACLE_LAYOUT_H

#include "oracle/sample.h"

#define NO_OFFSET (-1)
#define USER_NAME_SIZE 128

struct layout {
	const struct profile *profile; /* NULL if none holds */
	char *why_not; /* then */
	bool was_sampled; /* then: whether there were waits to judge by */
	struct slot slot;
	int32_t offsets[SESSION_COLUMNS];
	bool never_failed; /* in every wait that was seen, and every instance was heard */
};

/* Tries the profiles on each target that was not tried yet; see sample_waits(). */
int layouts_find(const struct targets *targets, uint64_t group, bool insist);

/* Every binary is tried anew from now on. */
void layouts_forget(void);

/* NULL if it was not tried. It lasts until the next layouts_find(). */
const struct layout *layout_of(const struct binary *binary);

/* Has @take add samples for the sampling's slots, and gives the layout that holds in them. */
bool layout_confirm(struct sampling *sampling, void (*take)(struct sampling *, void *context),
		    void *context, struct layout *layout);

/* Whether the profile's offsets hold in the samples of one slot; fills the layout if so. */
bool layout_holds(const struct profile *profile, const struct sampling *sampling, unsigned int slot,
		  struct layout *layout);

#endif
