// SPDX-License-Identifier: GPL-2.0
#include "record/listener.h"

#include <unistd.h>

#include "client/notices.h"
#include "record/own.h"

#define MAX_NOTICES_PER_DRAIN 1000
#define MAX_SEND_DELAY_NS NS_PER_SECOND /* from an event until the module sends its notice */

void listener_open(struct listener *listener)
{
	if (listener->notices)
		return;
	listener->notices = notices_open();
	listener->drained_at_ns = clock_ns(CLOCK_MONOTONIC);
}

int listener_get_fd(const struct listener *listener)
{
	return listener->notices ? notices_fd(listener->notices) : -1;
}

/*
 * A slow event holds its probe's keys, and an addition holds its filter. Anyone with root can give
 * a probe one of the recorder's names, so those two kinds are not trusted by name.
 */
static bool is_private(const struct notice *notice)
{
	if (!*notice->probe || notice->probe_flags & OT_PROBE_SHARED)
		return false;
	return !own_is_probe_name(notice->probe) || notice->kind == OT_NOTICE_SLOW ||
	       (notice->kind == OT_NOTICE_ADDED && notice->pid != (uint32_t)getpid());
}

/* The bounds keep a step of the wall clock from moving the notice out of its file. */
static uint64_t get_monotonic_time(const struct listener *listener, const struct notice *notice)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), wall_now = clock_ns(CLOCK_REALTIME);
	uint64_t age_ns = wall_now - MIN(notice->time, wall_now);

	return now - MIN(age_ns, now - listener->drained_at_ns + MAX_SEND_DELAY_NS);
}

void listener_drain(struct listener *listener)
{
	struct notice notice;

	for (int count = 0; listener->notices && count < MAX_NOTICES_PER_DRAIN; count++) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		int found = notices_next(listener->notices, &notice);

		if (found < 0)
			notices_close(&listener->notices);
		if (found <= 0) {
			listener->drained_at_ns = now;
			return;
		}
		if (listener->includes_private || !is_private(&notice))
			queue_notice(listener->queue,
				     &(struct store_notice){ .kind = notice_kind_name(notice.kind),
							     .message = notice.message,
							     .probe = notice.probe,
							     .pid = notice.pid,
							     .latency_ns = notice.latency_ns },
				     get_monotonic_time(listener, &notice));
		if (notice.kind == OT_NOTICE_UNLOADED)
			notices_close(&listener->notices);
	}
}

void listener_close(struct listener *listener)
{
	listener_drain(listener);
	notices_close(&listener->notices);
}
