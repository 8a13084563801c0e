/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the module's notices into the recorder's queue. */
#ifndef ORACTL_RECORD_LISTENER_H
#define ORACTL_RECORD_LISTENER_H

#include "record/queue.h"

/* Set the first two members, and zero the rest. */
struct listener {
	struct queue *queue;
	bool includes_private; /* else the notices of private probes are dropped */
	struct notices *notices; /* NULL while it is closed */
	uint64_t drained_at_ns; /* when the socket was last empty, on the monotonic clock */
};

/* Does nothing if it is open. It closes itself when the module is unloaded. */
void listener_open(struct listener *listener);

/* For poll(). -1 while it is closed. */
int listener_get_fd(const struct listener *listener);

/* Queues the notices that have arrived, without blocking. */
void listener_drain(struct listener *listener);

/* Drains it first. */
void listener_close(struct listener *listener);

#endif
