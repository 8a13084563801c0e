// SPDX-License-Identifier: GPL-2.0
#include "threads/activity.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/syscall.h>

#include "oracle/profile.h"
#include "oratrace/names.h"
#include "util/alloc.h"

/* Not in the headers of every C library. */
#define NR_IO_PGETEVENTS 333
#define NR_IO_URING_ENTER 426

static const char *const postgres_names[] = { "postgres", "postmaster" };

static void add_prefix(struct ot_census_filter *filter, const char *text)
{
	struct ot_comm_prefix *prefix = &filter->prefix[filter->nr_prefixes++];
	size_t length = strnlen(text, sizeof(prefix->bytes));

	*prefix = (struct ot_comm_prefix){ 0 };
	memcpy(&prefix->bytes, text, length);
	memset(&prefix->mask, 0xff, length);
}

void activity_extend_filter(struct ot_census_filter *filter)
{
	_Static_assert(ARRAY_SIZE(postgres_names) + OT_MAX_GROUP_RULES <= OT_MAX_COMM_PREFIXES, "");

	array_for_each(name, postgres_names, ARRAY_SIZE(postgres_names))
		add_prefix(filter, *name);
	array_for_each(rule, profiles.rules, profiles.rule_count)
		add_prefix(filter, rule->prefix);
}

enum program_kind activity_program(const struct ot_census_filter *filter, const char *comm)
{
	for (size_t i = 0; i < filter->nr_prefixes; i++)
		if (ot_comm_has_prefix(comm, &filter->prefix[i]))
			return i < ARRAY_SIZE(postgres_names) ? PROGRAM_POSTGRES : PROGRAM_ORACLE;
	return PROGRAM_OTHER;
}

static bool awaits_io(int syscall)
{
	return syscall == SYS_io_getevents || syscall == NR_IO_PGETEVENTS ||
	       syscall == NR_IO_URING_ENTER;
}

static bool awaits_semaphore(int syscall)
{
	return syscall == SYS_semop || syscall == SYS_semtimedop;
}

/* A lock and an idle client both mean a sleep in epoll_wait(). Only the title tells them apart. */
const char *activity_postgres_wait(const struct ot_census_entry *thread, const char *cmdline)
{
	if (!cmdline || fnmatch("postgres: *", cmdline, 0) || thread->tid != thread->pid)
		return NULL;
	if (!fnmatch("* waiting", cmdline, 0))
		return "PostgreSQL lock";
	if (!fnmatch("* waiting for [0-9A-F]*/[0-9A-F]*", cmdline, 0))
		return "PostgreSQL standby";
	if (thread->syscall == SYS_futex || awaits_semaphore(thread->syscall))
		return "PostgreSQL LWLock";
	return awaits_io(thread->syscall) ? "PostgreSQL I/O" : NULL;
}

static bool is_oracle_server(const char *cmdline)
{
	uint32_t length;

	array_for_each(rule, profiles.rules, profiles.rule_count)
		if (!rule->skip_fields && ot_group_name(rule, 1, cmdline, &length))
			return true;
	return false;
}

/* An idle server reads from its client, but an idle background process sleeps on a semaphore. */
bool activity_oracle_is_waiting(const struct ot_census_entry *thread, const char *cmdline)
{
	return awaits_io(thread->syscall) ||
	       (awaits_semaphore(thread->syscall) && is_oracle_server(cmdline));
}
