/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The module's notices, over generic netlink. The family has no multicast group, since older
 * kernels let anyone join one. A socket sends OT_NETLINK_SUBSCRIBE, and gets each notice as an
 * OT_NETLINK_NOTICE until it is closed.
 *
 * Subscribing takes CAP_SYS_ADMIN in the initial user namespace, of both the sender and whoever
 * opened the socket (EPERM). It also fails for another version (EPROTO), and when there are
 * OT_MAX_LISTENERS already (EUSERS).
 */
#ifndef ORATRACE_NOTICES_H
#define ORATRACE_NOTICES_H

#include "oratrace/abi.h"

#define OT_NETLINK_FAMILY "oratrace"
#define OT_NETLINK_VERSION 1

#define OT_MAX_LISTENERS 16
#define OT_NOTICE_RATE 100 /* of OT_NOTICE_SLOW from each probe: so many at once, and a second */
#define OT_NOTICE_MAX_VALUE 200 /* a longer text in a key is cut, and ends in "..." */
#define OT_NOTICE_MAX_KEYS (2 * OT_MAX_COLUMNS) /* a column with a label of its own makes two */

enum ot_netlink_command {
	OT_NETLINK_SUBSCRIBE = 1,
	OT_NETLINK_NOTICE,
};

/* Each has KIND and TIME, and the attributes named here. */
enum ot_notice_kind {
	OT_NOTICE_ADDED, /* PROBE, PID, COMM; TEXT describes the probe */
	OT_NOTICE_REMOVED, /* PROBE, PID, COMM */
	OT_NOTICE_THROTTLED, /* PROBE; TEXT is the governor's reason */
	OT_NOTICE_RESUMED, /* PROBE is no longer throttled; PID, COMM if a process asked for it */
	OT_NOTICE_FULL, /* PROBE; COUNT events found no room since its last. Once a minute */
	OT_NOTICE_SLOW, /* from OT_OP_NOTICE: PROBE, LATENCY, PID, COMM and the keys */
	OT_NOTICE_DROPPED, /* COUNT notices: above the rate of PROBE, else for a full socket */
	OT_NOTICE_UNLOADED, /* the last; even a full socket gets it */
	OT_NOTICE_KINDS
};

enum ot_notice_attribute {
	OT_ATTR_PAD = 1,
	OT_ATTR_KIND, /* u32 */
	OT_ATTR_TIME, /* u64: ns since 1970 */
	OT_ATTR_PROBE, /* string */
	OT_ATTR_TEXT, /* string */
	OT_ATTR_PID, /* u32, in the pid namespace of the probe's creator */
	OT_ATTR_COMM, /* string */
	OT_ATTR_COUNT, /* u64 */
	OT_ATTR_LATENCY, /* u64: ns */
	OT_ATTR_KEY_NAME, /* string; these two repeat in pairs */
	OT_ATTR_KEY_VALUE, /* string */
	OT_ATTR_PROBE_FLAGS, /* u32, with each PROBE: ot_probe_spec.flags */
};

#endif
