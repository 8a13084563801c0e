/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The requests of /dev/oratrace that show a hang: what has started and has not ended yet. */
#ifndef ORATRACE_PENDING_H
#define ORATRACE_PENDING_H

#include "oratrace/abi.h"

#define OT_MAX_PENDING_GROUPS 256

struct ot_pending_group {
	__u64 device; /* a text id, or 0 if the probe does not look it up */
	__u64 op; /* enum ot_io_op */
	__u64 count;
	__u64 oldest_ns;
};

/*
 * The block requests, bios and iocbs of a probe that have been open for at least .min_age_ns, by
 * device and operation. When there are more groups than fit, the last has device 0 and the rest.
 */
struct ot_pending_io {
	__u32 probe;
	__u32 group_count; /* out */
	__u64 min_age_ns;
	struct ot_pending_group groups[OT_MAX_PENDING_GROUPS]; /* out */
};

/* The time since a thread last ran; 0 if it is runnable. ESRCH if there is no such thread. */
struct ot_sleep_time {
	__u32 tid; /* in the caller's pid namespace */
	__u32 reserved;
	__u64 ns; /* out */
};

#define OT_IOC_PENDING_IO _IOWR(OT_IOC_TYPE, 0x50, struct ot_pending_io)
#define OT_IOC_SLEEP_TIME _IOWR(OT_IOC_TYPE, 0x51, struct ot_sleep_time)

#endif
