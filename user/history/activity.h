/* SPDX-License-Identifier: GPL-2.0 */
/* Recorded thread samples. */
#ifndef ORACTL_HISTORY_ACTIVITY_H
#define ORACTL_HISTORY_ACTIVITY_H

#include "history/coverage.h"
#include "threads/groups.h"

typedef void snapshot_taker(void *context, const struct thread_snapshot *snapshot);

/* Gives the selected samples, unless @take is NULL, and adds their time to the coverage. */
void activity_read(struct inquiry *inquiry, struct period period, snapshot_taker *take,
		   void *context, struct coverage *coverage);

/* A snapshot_taker for struct thread_groups. It stops at a limit, which the check then names. */
void activity_group(void *groups, const struct thread_snapshot *snapshot);
int activity_check_groups(const struct thread_groups *groups);

/* On what else than gaps the samples lack, if these columns are shown. */
void activity_remark(struct inquiry *inquiry, struct coverage *coverage, uint32_t columns);

/* A key frame as in a live profile: "on CPU", "pid=7". */
uint32_t activity_key_frame(struct flame *flame, const struct thread_groups *groups,
			    const struct thread_group *row, size_t position);

/* Each group as a stack of its cells, in which a kernel stack has its own frames. */
void activity_to_flame(const struct thread_groups *groups, struct flame *flame);

#endif
