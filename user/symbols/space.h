/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for code addresses. A space is the executable mappings of one process at one time. The
 * spaces of one struct symbols share each file, whose table is loaded at the first address that
 * falls in it.
 */
#ifndef ORACTL_SYMBOLS_SPACE_H
#define ORACTL_SYMBOLS_SPACE_H

#include "target/code.h"

struct code_name {
	/* The function, else "[libc.so.6]", "[jit]" or "[unknown]". The symbols own it. */
	const char *text;
	bool is_jit;
};

struct space_owner {
	pid_t pid; /* 0 if it is unknown or in another pid namespace */
	pid_t init_pid; /* of its container, whose files outlast it; 0 or 1 for none */
	/* On CLOCK_BOOTTIME. A process that started later has only reused one of these pids. */
	uint64_t alive_ns;
};

/* Distinguishes the contents that one inode number has over time. Zero if unknown. */
struct file_version {
	uint64_t size, mtime_ns;
};

struct symbols;
struct space;

struct symbols *symbols_new(void);

/* Frees its spaces too. */
void symbols_free(struct symbols *symbols);

/* Frees the spaces alone. */
void symbols_forget_spaces(struct symbols *symbols);

/*
 * For a long run, between uses: evicts the spaces that were already obsolete at the last call, and
 * closes the files that no space maps. A space is obsolete if its process has exited or has a newer
 * space. Names that were given out before are no longer valid.
 */
void symbols_collect(struct symbols *symbols);

/*
 * Returns true if @space was evicted since the last call; the caller then adds its mappings again.
 */
bool space_reclaim(struct space *space);

/* An empty space. The process may have exited. After an exec it needs a new one. */
struct space *space_new(struct symbols *symbols, struct space_owner owner);

/* An empty space for other mappings of the process of @sibling. They share its JIT names. */
struct space *space_new_version(struct space *sibling);

/*
 * Replaces what it overlaps. A file that is new to the symbols is opened now, through the process
 * if that lives and else by its path, and is used only if its identity and size match.
 */
void space_add_versioned(struct space *space, const struct code_mapping *mapping,
			 struct file_version version);

static inline void space_add(struct space *space, const struct code_mapping *mapping)
{
	space_add_versioned(space, mapping, (struct file_version){ 0 });
}

/* Whether a mapping holds the address. */
bool space_covers(const struct space *space, uint64_t address);

/*
 * If the process is a live HotSpot JVM, asks it for the names of its compiled code, which takes up
 * to a few seconds; else does nothing and gives 0. Call it at the end of a run or an interval, and
 * before space_name(). Tells the user once, by notice(), if the JVM lacks
 * -XX:+PreserveFramePointer. It fails at most once, and the space stays usable.
 */
int space_read_jit(struct space *space);

/* For a return address, which is any frame but the innermost, give address - 1. */
struct code_name space_name(struct space *space, uint64_t address);

#endif
