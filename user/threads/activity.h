/* SPDX-License-Identifier: GPL-2.0 */
/* Private to threads/: which sleeping threads are waiting for something other than work. */
#ifndef ORACTL_THREADS_ACTIVITY_H
#define ORACTL_THREADS_ACTIVITY_H

#include <stdbool.h>

#include "oratrace/census.h"

enum program_kind {
	PROGRAM_OTHER,
	PROGRAM_POSTGRES,
	PROGRAM_ORACLE,
};

/* Lets the threads of databases pass in any state. Oracle's names are those of the profiles. */
void activity_extend_filter(struct ot_census_filter *filter);

/* By the comm alone, and a filter that was extended. */
enum program_kind activity_program(const struct ot_census_filter *filter, const char *comm);

/* The wait that a sleeping PostgreSQL process is in, or NULL if it is idle. */
const char *activity_postgres_wait(const struct ot_census_entry *thread, const char *cmdline);

/* A guess by the system call, for a sleeping thread whose session cannot be read. */
bool activity_oracle_is_waiting(const struct ot_census_entry *thread, const char *cmdline);

#endif
