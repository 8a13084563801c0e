/* SPDX-License-Identifier: GPL-2.0 */
/* Listening to the module's notices. It takes root, but does not keep the module from unloading. */
#ifndef ORACTL_CLIENT_NOTICES_H
#define ORACTL_CLIENT_NOTICES_H

#include <stdint.h>

#include "oratrace/notices.h"

struct notices;

struct notice_key {
	const char *name, *value;
};

/* No string is NULL. They may hold any byte but NUL, and last until the next notices_next(). */
struct notice {
	uint64_t time; /* ns since 1970 */
	enum ot_notice_kind kind;
	const char *probe; /* its name; empty if the notice is about no probe */
	uint32_t probe_flags; /* OT_PROBE_* */
	const char *message; /* all that follows, as one line for people */
	uint32_t pid; /* who was slow, or added or removed the probe; 0 if not known */
	const char *comm;
	uint64_t latency_ns; /* OT_NOTICE_SLOW */
	uint64_t count; /* OT_NOTICE_FULL: events lost; OT_NOTICE_DROPPED: notices lost */
	unsigned int nr_keys; /* OT_NOTICE_SLOW: the row that it was counted in */
	struct notice_key keys[OT_NOTICE_MAX_KEYS];
};

/* Gives NULL, with the remedy, if the module or the privilege is missing. */
struct notices *notices_open(void);
void notices_close(struct notices **notices);

/* For poll(): it is readable when notices_next() has something. */
int notices_fd(const struct notices *notices);

/*
 * Never waits: gives 1 and a notice, 0 if there is none now, or -1. Nothing follows
 * OT_NOTICE_UNLOADED: close, and open again once the module is back.
 */
int notices_next(struct notices *notices, struct notice *notice);

/* "added", "removed", "throttled", "resumed", "full", "slow", "dropped" or "unloaded". */
const char *notice_kind_name(enum ot_notice_kind kind);

#endif
