/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace that is attached. Its events come in batches:
 *
 *	stream_poll(stream, is_last);
 *	while ((event = ring_next(stream->ring, &cpu)))
 *		...
 */
#ifndef ORACTL_TRACE_STREAM_H
#define ORACTL_TRACE_STREAM_H

#include "client/ring.h"
#include "stacks/spaces.h"
#include "trace/texts.h"
#include "trace/trace.h"
#include "trace/wall_clock.h"
#include "util/json.h"
#include "util/units.h"

#define STREAM_POLL_NS (10 * NS_PER_MS)

/* Zero it first, and give it to stream_close() whether or not it opened. */
struct stream {
	struct client *client;
	struct ring *ring;
	struct ot_probe_info probe; /* as of the last poll; never "stopped" by us */
	struct probe_spaces spaces;
	uint64_t started; /* on the clock of the events */
	struct wall_clock clock;
	char *news; /* what the last poll said on standard error, or NULL */
	uint32_t state_told;
	uint64_t overflow_told, overflow_told_at;
	uint64_t lost_before_reset[OT_LOSSES];
	uint64_t *labelled; /* the instances whose events were asked for their names once more */
	size_t labelled_count;
};

int stream_open(struct stream *stream, struct plan *plan);
void stream_close(struct stream *stream);
#define __stream __attribute__((cleanup(stream_close)))

/*
 * Begins a batch, and then reads the probe's status, with a notice if it was throttled or its rings
 * overflowed. Before the last batch it stops the probe.
 */
int stream_poll(struct stream *stream, bool is_last);

/* The members state, paused_ns and lost. */
void status_write_json(struct json *json, const struct ot_probe_status *status);

/* The module's texts and labels. */
struct text_source stream_texts(struct stream *stream);

/* Each CPU's share of the memory that is free, leaving most of it to other probes. */
uint32_t ring_size_for(const struct ot_module_info *module);

#endif
