/* SPDX-License-Identifier: GPL-2.0 */
/* The last minute of thread samples, kept whole so that any grouping has its past at once. */
#ifndef ORACTL_TOP_RECENT_H
#define ORACTL_TOP_RECENT_H

#include "threads/groups.h"
#include "threads/selection.h"

#define RECENT_NS (60 * NS_PER_SECOND)
#define RECENT_MAX_SAMPLES 300000 /* 21 MiB; with more, it reaches less far back */

/* All zero is empty. */
struct recent {
	struct text_pool texts;
	size_t texts_in_use; /* the pool's bytes when it was last tidied */
	struct thread_snapshot *snapshots; /* oldest first */
	size_t count;
};

/* Copies a snapshot whose texts are in .texts. */
void recent_add(struct recent *recent, const struct thread_snapshot *snapshot);

/* Drops the texts that no sample has, if there are many. That changes the ids of the others. */
void recent_tidy(struct recent *recent);

/* Fills the groups anew with the selected samples of the last span_ns, and ranks them. */
void recent_group(struct recent *recent, uint64_t span_ns, const struct thread_selection *selection,
		  struct thread_groups *groups);

void recent_free(struct recent *recent);

#endif
