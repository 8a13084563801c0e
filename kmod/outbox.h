/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Handlers cannot send, so they leave a probe's notices here. They may post only as many as the
 * collector has allowed, which is both the rate limit and what keeps the ring from overflowing.
 * ot_outbox_post() is in core/platform.h.
 */
#ifndef OT_OUTBOX_H
#define OT_OUTBOX_H

#include <linux/sched.h>

#include "probe.h"

struct ot_letter {
	u64 time; /* from ot_now() */
	u64 latency;
	u64 key[OT_MAX_COLUMNS];
	u32 pid;
	u8 table;
	char comm[TASK_COMM_LEN];
};

/* Under the probe's lock, while sites are being added. */
int ot_outbox_provide(struct ot_probe *probe);
void ot_outbox_free(struct ot_outbox *outbox);

/* These are for one collector at a time, who holds the probe's data_lock. */
bool ot_outbox_take(struct ot_outbox *outbox, struct ot_letter *letter);
void ot_outbox_allow(struct ot_outbox *outbox, unsigned int more);

/* How many were refused since it was last asked. */
u64 ot_outbox_refused(struct ot_outbox *outbox);

#endif
