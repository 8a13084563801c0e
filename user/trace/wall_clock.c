// SPDX-License-Identifier: GPL-2.0
#include "trace/wall_clock.h"

#include <string.h>
#include <time.h>

#include "util/units.h"

#define MAX_SLEW_NS NS_PER_MS /* a larger correction between two samples is a step */

void wall_clock_add_sample(struct wall_clock *clock, uint64_t before_ns, uint64_t module_ns,
			   uint64_t after_ns)
{
	struct clock_segment *newest = clock->segments;
	uint64_t predicted_ns = module_ns + newest->offset_ns, start = clock->synced_at;
	struct clock_segment segment = { .start = start };

	clock->synced_at = module_ns;
	/* The offset changes only as far as the sample proves, so preemption adds no jitter. */
	if (predicted_ns >= before_ns && predicted_ns <= after_ns)
		return;
	segment.offset_ns = (predicted_ns < before_ns ? before_ns : after_ns) - module_ns;
	if (start && predicted_ns > after_ns && predicted_ns - after_ns < MAX_SLEW_NS)
		segment.min_realtime_ns = wall_clock_convert(clock, start);
	memmove(newest + 1, newest, (WALL_CLOCK_SEGMENTS - 1) * sizeof(*newest));
	*newest = segment;
}

int wall_clock_sync(struct wall_clock *clock, struct client *client)
{
	uint64_t before_ns = clock_ns(CLOCK_REALTIME);

	if (client_refresh(client))
		return -1;
	wall_clock_add_sample(clock, before_ns, client->module.now, clock_ns(CLOCK_REALTIME));
	return 0;
}
