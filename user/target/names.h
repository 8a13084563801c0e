/* SPDX-License-Identifier: GPL-2.0 */
/* Globs, clone suffixes, and suggestions for a name that was not found. */
#ifndef ORACTL_TARGET_NAMES_H
#define ORACTL_TARGET_NAMES_H

#include <stdbool.h>
#include <stddef.h>

bool name_is_glob(const char *pattern);
bool name_matches(const char *pattern, const char *name);

/* The rarely run part of a function, which is jumped into and never called. */
bool name_is_cold_part(const char *name);

#define CLONE_CHANGED_SIGNATURE 0x1 /* parameters or the result may have been removed or moved */
#define CLONE_PART 0x2 /* the rest of a function whose first statements were inlined */
#define CLONE_COLD 0x4 /* see name_is_cold_part() */
#define CLONE_SUFFIXED 0x8 /* set for every clone */

struct clone_suffix {
	size_t base_length; /* of the name without the suffix */
	unsigned int flags; /* CLONE_*; 0 if there is no suffix */
};

/* Parses what GCC and LLVM append to a copy of a function, such as ".isra.0" or ".part.1.cold". */
struct clone_suffix name_parse_clone_suffix(const char *name);

#define NEAR_NAMES 5
#define NEAR_MAX_LENGTH 96 /* longer names are never suggested */

/* Set wanted, zero the rest, and offer every known name. */
struct near_names {
	const char *wanted;
	size_t count;
	struct near_name {
		char text[NEAR_MAX_LENGTH + 1];
		size_t distance;
	} best[NEAR_NAMES];
};

void near_names_offer(struct near_names *near, const char *name);

/* "; did you mean a, b?", or "" if nothing was near. Allocated. */
char *near_names_advice(const struct near_names *near);

#endif
