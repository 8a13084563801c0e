/* SPDX-License-Identifier: GPL-2.0 */
/* What oractl history can show. Each writes to an output that is open. */
#ifndef ORACTL_COMMANDS_HISTORY_VIEWS_H
#define ORACTL_COMMANDS_HISTORY_VIEWS_H

#include "commands/profile_output.h"
#include "history/inquiry.h"

struct history {
	struct inquiry inquiry;
	struct profile_output output;
	int64_t interval_ms; /* or 0 */
	bool fine, idle;
};

int history_threads(struct history *history);
int history_thread_stacks(struct history *history);
int history_cpu_stacks(struct history *history);
int history_histograms(struct history *history);
int history_latency_map(struct history *history);
int history_notice_list(struct history *history);
int history_gap_list(struct history *history);
int history_incident(struct history *history);

#endif
