/* SPDX-License-Identifier: GPL-2.0 */
/* Divides Oracle's wait times into what the kernel saw of the waiting thread. */
#ifndef ORACTL_TRACE_EXPLAIN_H
#define ORACTL_TRACE_EXPLAIN_H

#include <stdio.h>

#include "report/format.h"
#include "trace/texts.h"
#include "trace/trace.h"
#include "util/index.h"

/* With more, it starts afresh, as after a gap. Most will have exited by then. */
#define EXPLAIN_MAX_THREADS 65536

/* The kinds of its events. Those of I/O carry enum io_value. */
enum explain_kind {
	EXPLAIN_WAIT_END,
	EXPLAIN_WAIT_BEGIN,
	EXPLAIN_REQUEST_BEGIN,
	EXPLAIN_REQUEST_END,
	EXPLAIN_VOLUME_BEGIN,
	EXPLAIN_VOLUME_END,
	EXPLAIN_CALL_BEGIN,
	EXPLAIN_CALL_END,
};

/* What the others carry; the last two only at a wait's end. */
enum explain_value {
	EXPLAIN_INSTANCE,
	EXPLAIN_RUN_DELAY,
	EXPLAIN_EVENT,
	EXPLAIN_WAIT_TIME,
};

/* In ns. No moment is in two of them. */
struct shares {
	uint64_t block; /* a request of the thread was under way */
	uint64_t call; /* else: in an I/O system call, and not waiting for a CPU */
	uint64_t run_queue; /* else: waiting for a CPU */
};

struct explained_event {
	uint64_t instance, event;
	uint64_t waits, wait_ns; /* the shares add up to at most that */
	struct shares shares;
	uint64_t left_out; /* further waits, of which a part was not seen */
	uint64_t with_calls; /* waits with an I/O call */
	uint64_t invisible; /* waits with neither that nor block I/O */
	/* Of the waits in which a request ended, and of the last such request of each: */
	uint64_t with_io, io_latency_ns;
	uint64_t io_before_ns; /* how much of that latency lay before the wait */
};

/* Summed over its threads. */
struct explained_instance {
	uint64_t instance;
	uint64_t io_ns, in_waits_ns;
};

/* All zero is the start. */
struct explanation {
	struct explained_event *events;
	size_t event_count;
	struct explained_instance *instances;
	size_t instance_count;
	uint64_t skipped_ns; /* in gaps */

	uint64_t trusted_from;
	struct followed_thread *threads;
	struct followed_disk *disks;
	size_t thread_count, disk_count;
	struct index event_index, thread_index, disk_index;
};

int explain_plan(struct trace *trace, const struct request *request);

/* Events come in time order. */
void explain_event(struct explanation *explanation, const struct ot_event *event);

/* Events between these times may be missing. Call it before the first event after @from. */
void explain_gap(struct explanation *explanation, uint64_t from, uint64_t to);

/* After the last event. */
void explain_finish(struct explanation *explanation);

void explanation_free(struct explanation *explanation);
#define __explanation __attribute__((cleanup(explanation_free)))

/* The I/O wait events, ranked by time. The profiles must be loaded. */
void explain_write(FILE *out, enum format format, const struct explanation *explanation,
		   struct text_source texts, const struct ot_probe_info *probe);

#endif
