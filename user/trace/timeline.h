/* SPDX-License-Identifier: GPL-2.0 */
/* What Oracle's processes do, from a logical read down to the disk, as the events of one probe. */
#ifndef ORACTL_TRACE_TIMELINE_H
#define ORACTL_TRACE_TIMELINE_H

#include "trace/trace.h"

#define TIMELINE_KINDS "parse, lio, kcbzib, kcbzgb, wait, syscall, iocb, libaio, block, kcbzvb"

struct timeline {
	unsigned int kinds; /* from timeline_parse_kinds(); 0 for all */
	uint64_t least_ns;
};

/* Adds a list of TIMELINE_KINDS, in any letter case, to the set. */
int timeline_parse_kinds(const char *list, unsigned int *kinds);

/* The request gives the targets and the count. */
int timeline_plan(struct trace *trace, const struct request *request,
		  const struct timeline *timeline);

struct io_call {
	const char *name;
	unsigned int number;
	const char *arguments[6]; /* NULL for those that are not shown */
};

/* The system calls with which Oracle does file I/O, up to one without a name. */
extern const struct io_call io_calls[];

#endif
