/* SPDX-License-Identifier: GPL-2.0 */
/* Recorded on-CPU stacks. */
#ifndef ORACTL_HISTORY_PROFILE_H
#define ORACTL_HISTORY_PROFILE_H

#include "history/coverage.h"

/* A stack names its process, and these are what thread samples tell of one. */
#define PROCESS_COLUMNS                                                               \
	(COLUMN_BIT(THREAD_PID) | COLUMN_BIT(THREAD_USER) | COLUMN_BIT(THREAD_COMM) | \
	 COLUMN_BIT(THREAD_CMDLINE) | COLUMN_BIT(THREAD_INSTANCE))

/* Fills the empty flame, with a key frame for each of @by, which has some of those columns. */
void history_profile(struct inquiry *inquiry, struct period period, const struct column_list *by,
		     struct flame *flame, struct coverage *coverage);

#endif
