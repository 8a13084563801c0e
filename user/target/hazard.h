/* SPDX-License-Identifier: GPL-2.0 */
/* A return probe swaps the return address on the stack, which some programs do not survive. */
#ifndef ORACTL_TARGET_HAZARD_H
#define ORACTL_TARGET_HAZARD_H

#include "target/symbol.h"

/* Each gives 0 if it sees no danger, else fails with the reason. The caller mentions --force. */

/* Go, exceptions, switched stacks. */
int hazard_check_binary(struct binary *binary);

/* Functions that save, switch or inspect their context, under any alias. */
int hazard_check_function(struct binary *binary, const struct symbol *function);

/* Whether this kernel's return trampoline makes a system call that seccomp filters see. */
bool hazard_filters_see_returns(void);

/* Seccomp on one of the processes, if this kernel shows its return trampoline to filters. */
int hazard_check_processes(const pid_t *pids, size_t count);

#endif
