/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. */
#ifndef ORACTL_PROBE_REQUEST_H
#define ORACTL_PROBE_REQUEST_H

#include <sys/types.h>

#include "compile/query.h"

struct linear_scale {
	int64_t from, step;
	unsigned int buckets; /* 0 for a logarithmic histogram */
};

/* For the presets of probe/io.h, when they fill a table. */
struct io_request {
	bool own_keys; /* .by alone, without device and op */
	bool queue_times;
	uint64_t outlier_ns; /* if not 0, an I/O that takes longer is an event too */
	unsigned int kind; /* of those events */
};

/* Zero is the default of every member. It owns nothing. */
struct request {
	const char *what, *until, *name;
	const char *binary, *instance;
	pid_t pid;
	char **command; /* trace only what oractl starts; this is the default binary */
	const char *where, *hist, *sum;
	const char *by[QUERY_MAX_KEYS];
	size_t by_count;
	struct linear_scale linear;
	struct io_request io;
	uint64_t count;
	uint64_t notify_ns; /* if not 0, a longer latency raises a notice */
	bool latency, force;
	bool persistent; /* it outlives the descriptor */
	bool emits; /* events in place of a table; without .by they carry the arguments */
	bool names_task; /* events carry comm too, and those of I/O the pid and tid that asked */
};

/* Whether an expression of the request has the name; see query_uses(). */
bool request_uses(const struct request *request, const struct scope *scope, const char *name);

/* Fills the members of the spec that do not depend on the sites. */
int request_describe(const struct request *request, struct ot_probe_spec *spec);

#endif
