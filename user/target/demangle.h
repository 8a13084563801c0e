/* SPDX-License-Identifier: GPL-2.0 */
/* C++ names, and Rust's that are mangled like them, as reports print them: without parameters. */
#ifndef ORACTL_TARGET_DEMANGLE_H
#define ORACTL_TARGET_DEMANGLE_H

#include <stdbool.h>

static inline bool name_is_mangled(const char *name)
{
	return name[0] == '_' && name[1] == 'Z';
}

/* Gives any other name, and every name on a host without libstdc++, as it is. Allocated. */
char *demangle_cxx(const char *name);

/*
 * A string that occurs in every symbol that @pattern matches before or after demangling, possibly
 * "". It spares a search from demangling the other symbols. Allocated.
 */
char *demangle_get_required_substring(const char *pattern);

#endif
