/* SPDX-License-Identifier: GPL-2.0 */
/* Follows which Oracle binaries run, with few passes over all processes. It holds no file open. */
#ifndef ORACTL_RECORD_ORACLES_H
#define ORACTL_RECORD_ORACLES_H

#include "target/binary.h"

#define MOST_STRANGERS 16

/* Zero it first. The profiles must be loaded. */
struct oracles {
	struct file_id *binaries;
	size_t count;
	pid_t *witnesses; /* a process of each instance */
	size_t nr_witnesses;
	struct file_id strangers[MOST_STRANGERS]; /* programs that only have an Oracle name */
	size_t nr_strangers;
	uint64_t searched_at;
};

/* Gives whether the binaries are others now. @suspect is a process with an Oracle name, or 0. */
bool oracles_update(struct oracles *oracles, pid_t suspect);
void oracles_free(struct oracles *oracles);

#endif
