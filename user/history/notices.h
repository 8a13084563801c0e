/* SPDX-License-Identifier: GPL-2.0 */
/* Recorded notices. */
#ifndef ORACTL_HISTORY_NOTICES_H
#define ORACTL_HISTORY_NOTICES_H

#include "history/inquiry.h"

/* The texts are the archive's. */
struct notice_list {
	struct store_notice *items;
	size_t count;
};

/* Those of the inquiry's period in order of time, and if asked, only of its probe and pids. */
struct notice_list history_notices(struct inquiry *inquiry, bool selected_only);

/* Leaves out the least of the slow events first, and then the latest of the rest. */
void notice_list_trim(struct notice_list *list, size_t most);

void notice_list_free(struct notice_list *list);
#define __notice_list __attribute__((cleanup(notice_list_free)))

#endif
