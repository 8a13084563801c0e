/* SPDX-License-Identifier: GPL-2.0 */
/* Sites that emit an event when an I/O begins and when it ends, tied to the task that asked. */
#ifndef ORACTL_TRACE_IO_SITE_H
#define ORACTL_TRACE_IO_SITE_H

#include "trace/trace.h"

/* The values of both events. Those from IO_RESULT on are the end's alone. */
enum io_value {
	IO_INSTANCE,
	IO_PID,
	IO_TID,
	IO_COMM,
	IO_ASKED, /* when the task asked for it, which for a request is before its issue */
	IO_PLACE, /* the device of block I/O, else the descriptor */
	IO_OP,
	IO_OFFSET,
	IO_BYTES,
	IO_QUEUED,
	IO_RESULT,
	IO_LATENCY,
	IO_VALUES
};

struct io_site {
	enum ot_source_kind source; /* of block I/O, or OT_SOURCE_AIO */
	const char *begin, *end; /* the kinds' names; without the first, only ends are emitted */
	uint64_t least_ns;
	bool anonymous; /* IO_COMM is 0 */
	bool includes_tag_wait; /* a request's IO_ASKED is from the submission of its bio */
};

/* Adds the site and its kinds, the beginning first. */
int trace_add_io_site(struct trace *trace, const struct io_site *io);

#endif
