/* SPDX-License-Identifier: GPL-2.0 */
/* An IFUNC's symbol is a resolver, which runs once and selects the code that calls then enter. */
#ifndef ORACTL_TARGET_IFUNC_H
#define ORACTL_TARGET_IFUNC_H

#include "target/symbol.h"
#include "target/target.h"

/*
 * The implementations that the dynamic linker has selected, in this process and in a sample of the
 * target's processes; possibly none. No code of the target is run. free() the array.
 */
size_t ifunc_find_implementations(const struct target *target, const struct symbol *resolver,
				  struct symbol **implementations);

/* The name of another exported IFUNC that can select the code at @address, or NULL. */
const char *ifunc_find_sharer(const struct binary *binary, const struct symbol *resolver,
			      uint64_t address);

/* Fails with the reason why the IFUNC @name cannot be probed. */
int ifunc_fail_unresolved(const struct binary *binary, const char *name);

#endif
