/* SPDX-License-Identifier: GPL-2.0 */
/* Trying again, each time after twice as long. Times are on the monotonic clock. */
#ifndef ORACTL_RECORD_BACKOFF_H
#define ORACTL_RECORD_BACKOFF_H

#include <stdbool.h>
#include <sys/param.h>

#include "util/units.h"

#define BACKOFF_LEAST_NS (10 * NS_PER_SECOND)
#define BACKOFF_MOST_NS (3600 * NS_PER_SECOND)
#define BACKOFF_FORGIVEN_NS (600 * NS_PER_SECOND)

/* All zero is due at once. */
struct backoff {
	uint64_t until;
	uint64_t delay;
};

static inline bool backoff_is_over(const struct backoff *backoff, uint64_t now)
{
	return now >= backoff->until;
}

/* After a setback. One that comes long after the last try counts as the first. */
static inline void backoff_begin(struct backoff *backoff, uint64_t now)
{
	if (!backoff->delay || now > backoff->until + BACKOFF_FORGIVEN_NS)
		backoff->delay = BACKOFF_LEAST_NS;
	else
		backoff->delay = MIN(2 * backoff->delay, BACKOFF_MOST_NS);
	backoff->until = now + backoff->delay;
}

#endif
