/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One thread of another process, without stopping it. Any thread may call these: they record no
 * failure, and leave its cause in errno. Only those that say so touch the process's memory, and can
 * therefore wait for its address space lock or for a page.
 */
#ifndef ORACTL_TARGET_THREAD_H
#define ORACTL_TARGET_THREAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "oratrace/census.h"

#define MAX_CMDLINE 2048

/* A file in /proc/PID/task/TID. */
int thread_open(const struct ot_census_entry *thread, const char *name);

/* Fills in state, comm, started and is_kernel_thread from the text of the file stat. */
bool thread_parse_stat(const char *text, struct ot_census_entry *thread);
bool thread_read_stat(struct ot_census_entry *thread);

/* Whether the state is Z or X. Such a thread has no address space. */
static inline bool thread_has_exited(const struct ot_census_entry *thread)
{
	return OT_THREAD_STATES[thread->state] == 'Z' || OT_THREAD_STATES[thread->state] == 'X';
}

/* Fills in syscall and argument. */
bool thread_read_syscall(struct ot_census_entry *thread);

/* These are allocated, or NULL with errno 0 if there is nothing to tell. */
char *thread_file(const struct ot_census_entry *thread); /* that its system call works on */
char *thread_wchan(const struct ot_census_entry *thread);
char *thread_kernel_stack(const struct ot_census_entry *thread); /* "outer;inner" */
char *thread_long_name(const struct ot_census_entry *thread); /* a kernel thread's whole comm */
char *thread_cmdline(const struct ot_census_entry *thread); /* touches memory */

/* An address inside the C library's record of the thread, or 0. An exec changes it. */
uint64_t thread_landmark(pid_t tid);

/* The base of its thread-local storage, or 0. Touches memory. */
uint64_t thread_fsbase(pid_t tid, uint64_t landmark);

#endif
