/* SPDX-License-Identifier: GPL-2.0 */
/* One running process. */
#ifndef ORACTL_TARGET_PROCESS_H
#define ORACTL_TARGET_PROCESS_H

#include "target/site.h"

/* The process that a process or thread id belongs to, or -1. */
pid_t process_of_thread(pid_t id);

/* The effective one. */
int process_user(pid_t pid, uid_t *user);

bool process_is_in_group(pid_t pid, gid_t group);

/* What to add to the file's addresses in this process: 0 unless it is position independent. */
int process_load_bias(pid_t pid, const struct binary *binary, uint64_t *bias);

/* Fails, with the cause, if a breakpoint at this site could not fire in the process. */
int process_check_site(pid_t pid, const struct binary *binary, const struct site *site);

/* All @size bytes, or a failure. Pages that are not resident are brought in. */
int process_read(pid_t pid, uint64_t address, void *buffer, size_t size);

/* The same with the cause in errno alone, so that any thread may call it. */
bool process_try_read(pid_t pid, uint64_t address, void *buffer, size_t size);

/* Reads at most @size - 1 bytes and ends them with NUL. Gives 0, 1 if the string was cut, or -1. */
int process_read_string(pid_t pid, uint64_t address, char *buffer, size_t size);

#endif
