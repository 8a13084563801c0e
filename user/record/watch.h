/* SPDX-License-Identifier: GPL-2.0 */
/* One probe, read again and again for what each interval added. */
#ifndef ORACTL_RECORD_WATCH_H
#define ORACTL_RECORD_WATCH_H

#include "client/client.h"
#include "record/backoff.h"
#include "report/model.h"

/* Set the first two members, and zero the rest. */
struct watch {
	struct client *client;
	uint32_t probe;
	bool is_stopped; /* the caller sets it after stopping the probe */
	uint64_t read_at_ns; /* the end of the last reading's interval, on the monotonic clock */
	struct report totals; /* as of the last reading */
	long missing_labels;
	struct backoff labelling;
};

/*
 * Appends to the report what came since the last reading, or since the probe's start. Gives that,
 * or NULL with errno set: ENOENT if the probe is gone.
 */
struct report_probe *watch_read(struct watch *watch, struct report *interval);

/* The name that a recording knows it by. */
void probe_rename(struct report_probe *probe, const char *name, const char *suffix);

#endif
