/* SPDX-License-Identifier: GPL-2.0 */
/* What listeners are told, and when. All of it may sleep. */
#ifndef OT_NOTICES_H
#define OT_NOTICES_H

#include "oratrace/notices.h"

struct ot_probe;

/* Of one probe's full tables; under its data_lock. */
struct ot_told {
	u64 lost; /* its count at the last notice */
	u64 quiet_until; /* in 64-bit jiffies */
};

/* OT_NOTICE_ADDED or OT_NOTICE_RESUMED, by the current task. */
void ot_notice_deed(const struct ot_probe *probe, enum ot_notice_kind kind);
void ot_notice_throttled(const struct ot_probe *probe, const char *reason);

/* Both first send what the silenced probe still has to say. */
void ot_notice_removed(struct ot_probe *probe); /* takes data_lock */
void ot_notices_before_reset(struct ot_probe *probe); /* needs it held */

/* Of all probes together, since the module was loaded. */
u64 ot_notices_over_rate(void);

int ot_notices_init(void);
void ot_notices_exit(void);

#endif
