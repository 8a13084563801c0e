/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probe of oractl blocks. Each block that Oracle verifies after a read is counted in table 0,
 * under its instance and file, and is also sent as an event.
 */
#ifndef ORACTL_CACHE_PROBE_H
#define ORACTL_CACHE_PROBE_H

#include "cache/reads.h"
#include "probe/plan.h"

enum {
	READ_KEY_INSTANCE,
	READ_KEY_FILE,
	READ_KEYS
};

/* @tells_buffered: whether every binary has the functions that tell direct reads from the rest. */
int plan_block_reads(const struct request *request, struct plan *plan, bool *tells_buffered);

struct block_read block_read_of(const struct ot_event *event);

#endif
