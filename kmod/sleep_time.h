/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_SLEEP_TIME_H
#define OT_SLEEP_TIME_H

#include "oratrace/pending.h"

int ot_get_sleep_time(struct ot_sleep_time *request);

#endif
