/* SPDX-License-Identifier: GPL-2.0 */
/* The argp children of the commands that sample threads or read such samples. See options.h. */
#ifndef ORACTL_COMMANDS_THREAD_OPTIONS_H
#define ORACTL_COMMANDS_THREAD_OPTIONS_H

#include <argp.h>

#include "threads/sampler.h"

#define DEFAULT_THREAD_COLUMNS "state,user,comm,syscall,wait"

/* --pid, --pattern, --user, --state, --instance, --match: struct thread_selection. */
extern const struct argp thread_selection_argp;

/* For live sampling: fails if a value of --instance matches no running instance. */
int thread_selection_check_instances(const struct thread_selection *selection);

/* --by: struct column_list. If it is empty in the end, it gets DEFAULT_THREAD_COLUMNS. */
extern const struct argp thread_by_argp;

/* --sampler: enum sampler_kind. */
extern const struct argp sampler_argp;

#endif
