/* SPDX-License-Identifier: GPL-2.0 */
/* Private to doctor/: the Oracle binaries of a host, and trying a function's profile on one. */
#ifndef ORACTL_DOCTOR_HOMES_H
#define ORACTL_DOCTOR_HOMES_H

#include "oracle/profile.h"
#include "target/target.h"

/* Those that run, then those of $ORACLE_HOME and /etc/oratab. The profiles must be loaded. */
int homes_find(struct targets *homes);

struct trial {
	const struct profile_function *function;
	char *failure; /* why it could not be probed, or NULL; to free() */
	uint32_t probe;
	uint64_t calls, mismatches;
};

/* Counts, for two seconds at most, the calls that fail the profile's check. */
int trials_run(struct target *home, struct trial *trials, size_t count);

#endif
