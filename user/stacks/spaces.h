/* SPDX-License-Identifier: GPL-2.0 */
/* The processes behind one probe's user stacks, as the module noted their mappings. */
#ifndef ORACTL_STACKS_SPACES_H
#define ORACTL_STACKS_SPACES_H

#include "client/client.h"
#include "symbols/space.h"
#include "util/index.h"

/* Set the first two members, and zero the rest. */
struct probe_spaces {
	struct client *client;
	uint32_t probe;
	struct symbols *symbols;
	struct traced_process *processes;
	size_t nr_processes;
	struct index process_index;
	struct known_space *known; /* the spaces that were read */
	size_t nr_known;
	struct index known_index;
	char **kernel_names;
	size_t nr_kernel_names;
	struct index kernel_index;
	uint64_t next_entry;
	unsigned int jit_round;
	/* For a run without end: no JVM is stopped for its names, and no route is ever trusted. */
	bool is_unattended;
};

void probe_spaces_free(struct probe_spaces *spaces);

/* After the probe's reset. Files' names stay until probe_spaces_collect() finds them unused. */
void probe_spaces_forget(struct probe_spaces *spaces);

/* See symbols_collect(). */
void probe_spaces_collect(struct probe_spaces *spaces);

/* The space of a struct ot_user_stack. It is empty if the module could not note it. */
struct space *probe_space(struct probe_spaces *spaces, uint64_t id);

/* Reads those that are new, so that their files are opened while their containers exist. */
void probe_spaces_poll(struct probe_spaces *spaces);

/* From now on, each JVM is asked for its method names once more when its space is wanted. */
void probe_spaces_want_jit(struct probe_spaces *spaces);

const char *probe_kernel_name(struct probe_spaces *spaces, uint64_t address);

#endif
