/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a function's name, as its source and a profile have it, to all the code that its calls
 * enter: versions, static functions, overloads, compiler clones and IFUNC implementations.
 */
#ifndef ORACTL_TARGET_FUNCTION_H
#define ORACTL_TARGET_FUNCTION_H

#include "target/names.h"
#include "target/target.h"
#include "target/symbol.h"

struct function {
	struct symbol symbol; /* SYMBOL_RESOLVER for an IFUNC that is not resolved */
	char *name; /* demangled, and without a clone suffix unless the pattern has it */
	unsigned int clone_flags; /* CLONE_*; 0 if the pattern has the suffix */
	const char *shared_with; /* another IFUNC with this implementation, or NULL */
};

/* Zero it first. */
struct function_set {
	struct function *items;
	size_t count;
	bool is_glob; /* false for a C++ name that only looks like one, such as operator* */
};

void function_set_free(struct function_set *functions);
#define __function_set __attribute__((cleanup(function_set_free)))

/* Every function symbol that @pattern matches, with aliases and unresolved IFUNCs. */
void function_list_matches(struct binary *binary, const char *pattern,
			   struct function_set *functions);

/*
 * The entry points to probe for @pattern, in address order and each address once. Fails with advice
 * if there are none or more than @limit. Only the result of a glob has unresolved IFUNCs.
 */
int function_find_entries(const struct target *target, const char *pattern, size_t limit,
			  struct function_set *functions);

#endif
