/* SPDX-License-Identifier: GPL-2.0 */
/* Each disk's latency in the last interval, and the past intervals for its heat map. */
#ifndef ORACTL_TOP_DISKS_H
#define ORACTL_TOP_DISKS_H

#include "report/model.h"

#define HEAT_STEPS 200
#define HEAT_BANDS 12
#define HEAT_LEAST_NS 64000 /* band 0 is below it, and each further band is twice the last */

/* One operation on one disk. */
struct disk {
	uint64_t key[2];
	char *device, *op;
	double per_second;
	int64_t mean, p99; /* if there was any I/O */
	double load; /* its I/Os' time, fading, so that ranks do not jump about */
	uint32_t heat[HEAT_STEPS][HEAT_BANDS]; /* by the step's number, modulo HEAT_STEPS */
};

/* All zero is empty. */
struct disks {
	struct disk **items; /* all together, and then the others by falling load */
	size_t count;
	uint64_t steps;
	struct report totals;
};

/* Takes the totals of a probe on diskio, and leaves the report empty. */
void disks_update(struct disks *disks, struct report *totals);

/* The next update then only sets the level from which to count. */
void disks_forget(struct disks *disks);

void disks_free(struct disks *disks);

#endif
