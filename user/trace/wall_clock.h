/* SPDX-License-Identifier: GPL-2.0 */
/* Converts the module's timestamps to CLOCK_REALTIME, following its steps and its slew. */
#ifndef ORACTL_TRACE_WALL_CLOCK_H
#define ORACTL_TRACE_WALL_CLOCK_H

#include "client/client.h"

/* Events are read a few polls after they occur, so that many offsets are still needed. */
#define WALL_CLOCK_SEGMENTS 16

/* Zero-initialize it. */
struct wall_clock {
	uint64_t synced_at; /* module time of the last sample, or 0 */
	struct clock_segment {
		uint64_t start; /* module time */
		uint64_t offset_ns;
		uint64_t min_realtime_ns; /* keeps times in order across a small correction */
	} segments[WALL_CLOCK_SEGMENTS]; /* newest first */
};

/* Adds a sample: the module's clock read @module_ns between two readings of CLOCK_REALTIME. */
void wall_clock_add_sample(struct wall_clock *clock, uint64_t before_ns, uint64_t module_ns,
			   uint64_t after_ns);

/* Takes a sample. Call it before each poll of a ring. */
int wall_clock_sync(struct wall_clock *clock, struct client *client);

/* Returns nanoseconds since 1970. */
static inline uint64_t wall_clock_convert(const struct wall_clock *clock, uint64_t module_ns)
{
	const struct clock_segment *segment = clock->segments;
	uint64_t realtime_ns;

	while (module_ns < segment->start && segment < clock->segments + WALL_CLOCK_SEGMENTS - 1)
		segment++;
	realtime_ns = module_ns + segment->offset_ns;
	return realtime_ns > segment->min_realtime_ns ? realtime_ns : segment->min_realtime_ns;
}

#endif
