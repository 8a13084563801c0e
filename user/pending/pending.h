/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds what hangs, also if it began before the probe: sessions in one wait, threads in one system
 * call, and I/O in flight.
 */
#ifndef ORACTL_PENDING_PENDING_H
#define ORACTL_PENDING_PENDING_H

#include "client/client.h"
#include "probe/request.h"
#include "report/model.h"

#define PENDING_MIN_AGE_NS NS_PER_SECOND /* anything younger is ordinary work in progress */
#define PENDING_POLL_NS NS_PER_SECOND

/* threads.c */

enum blocked_kind {
	BLOCKED_IN_WAIT, /* Oracle sessions in a wait that is not idle, by instance and event */
	BLOCKED_IN_FILE_CALL, /* threads in uninterruptible sleep, by file and system call */
};

struct blocked_threads;

/* Follows the threads of @request's pid and instance. NULL after a failure. */
struct blocked_threads *blocked_threads_open(enum blocked_kind kind, const struct request *request,
					     struct client *client);

/* Call it often: once per PENDING_POLL_NS it notes which waits go on across wakeups. */
void blocked_threads_poll(struct blocked_threads *threads);

int blocked_threads_collect(struct blocked_threads *threads, struct pending_table *table);

void blocked_threads_close(struct blocked_threads **threads);
#define __blocked_threads __attribute__((cleanup(blocked_threads_close)))

/* devices.c */

/* The devices that have I/O in flight and complete none. All zero is the initial state. */
struct stalled_devices {
	struct stalled_device *devices;
	size_t device_count;
	uint64_t polled_ns;
};

/* Call it often: once per PENDING_POLL_NS it reads /proc/diskstats. */
void stalled_devices_poll(struct stalled_devices *stalled);
void stalled_devices_free(struct stalled_devices *stalled);

/* Fills @probe's pending table with the I/O that the module has seen begin. */
int pending_io_collect(struct client *client, struct report_probe *probe);

/*
 * Checks @table, of disks or else of volumes, against the kernel's own counts. With @stalled it
 * also adds the I/O that began before the probe.
 */
void pending_io_reconcile(struct pending_table *table, bool is_disk_layer,
			  struct stalled_devices *stalled);

#endif
