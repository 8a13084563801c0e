/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_HISTORY_INSTANCES_H
#define ORACTL_HISTORY_INSTANCES_H

#include "history/inquiry.h"

/* Fails, and lists the recorded instances, if @inquiry selects instances and none has a thread. */
int instances_check_selection(struct inquiry *inquiry);

#endif
