/* SPDX-License-Identifier: GPL-2.0 */
/* Private to symbols/: the state that all spaces of one process share. */
#ifndef ORACTL_SYMBOLS_PROCESS_H
#define ORACTL_SYMBOLS_PROCESS_H

#include "symbols/ranges.h"
#include "symbols/space.h"
#include "target/identity.h"

struct code_process {
	struct process_identity identity, container_init; /* .pid is 0 once one has exited */
	struct space *newest_space;
	struct code_file *fixed_program; /* the program, if it is not position independent */
	struct ranges jit;
	bool was_warned, has_failed, has_refused;
};

struct code_process *code_process_new(struct space_owner owner);
void code_process_free(struct code_process *process);

/* Returns 0 if the process has exited, even if another has its pid now. */
pid_t code_process_get_live_pid(struct code_process *process);

/* The pid through which to open its files: its own, that of its container's init, or 0. */
pid_t code_process_get_root_pid(struct code_process *process);

/* See space_read_jit(). */
int code_process_read_jit(struct code_process *process);

#endif
