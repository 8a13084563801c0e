/* SPDX-License-Identifier: GPL-2.0 */
/* The presets for I/O: syncio, aio, uring, diskio, volumeio, and blockio for the last two. */
#ifndef ORACTL_PROBE_IO_H
#define ORACTL_PROBE_IO_H

#include "probe/plan.h"

/* With request.io.queue_times, diskio has this table too, under the keys of the first. */
#define IO_QUEUE_TABLE 1

/* The values of an event that request.io.outlier_ns asks for. Its kind is request.io.kind. */
enum outlier_value {
	OUTLIER_DEVICE, /* a text id */
	OUTLIER_OP,
	OUTLIER_BYTES,
	OUTLIER_OFFSET,
	OUTLIER_LATENCY,
	OUTLIER_QUEUED, /* -1 where there is no queue, or its time is not recorded */
	OUTLIER_RESULT,
	OUTLIER_PID,
	OUTLIER_COMM, /* a text id */
	OUTLIER_VALUES
};

bool io_is_preset(const char *what);

/* For plan_what(). */
int plan_io(struct plan *plan, const struct request *request);

#endif
