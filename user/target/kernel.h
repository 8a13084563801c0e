/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions, and the x86-64 system calls. */
#ifndef ORACTL_TARGET_KERNEL_H
#define ORACTL_TARGET_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "target/names.h"

#define KERNEL_SYMBOLS "/proc/kallsyms"

struct kernel_function {
	char *name; /* of the symbol */
	struct clone_suffix suffix; /* none if the pattern has it */
	size_t copies; /* how many symbols have this name */
	uint64_t address; /* aliases share it; 0 if the kernel hides it */
};

/*
 * The functions in @kallsyms (KERNEL_SYMBOLS) that a name or glob stands for, with their clones,
 * sorted by name. Padding (__pfx_) and .cold parts are not functions. Fails if there are none, with
 * near matches, or more than @limit.
 */
int kernel_find_functions(const char *kallsyms, const char *pattern, size_t limit,
			  struct kernel_function **functions, size_t *count);
void kernel_functions_free(struct kernel_function *functions, size_t count);

/* The calls that a name, glob or number stands for; free() the array. Fails if none. */
int syscall_find(const char *pattern, unsigned int **numbers, size_t *count);

/* NULL for a number that has no name here. */
const char *syscall_name(unsigned int number);

#endif
