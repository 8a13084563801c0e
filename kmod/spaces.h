/* SPDX-License-Identifier: GPL-2.0 */
/* The mappings that give a probe's user stacks their meaning: see oratrace/stacks.h. */
#ifndef OT_SPACES_H
#define OT_SPACES_H

#include <linux/kprobes.h>
#include <linux/mutex.h>

#include "core/texts.h"
#include "deferred.h"
#include "oratrace/stacks.h"

struct ot_probe;
struct task_struct;
struct vm_area_struct;

struct ot_spaces {
	struct ot_trie processes; /* by ctx_id */
	/* While it is set, mmap_hook may read processes and the probe's texts. */
	bool has_processes;
	struct ot_trie seen;
	struct ot_sighting *waiting; /* handlers push; the lock's holder takes them all */
	struct ot_deferred work;
	struct mutex lock; /* inside all of the probe's other locks */
	struct ot_heap heap;
	u64 noted;
	struct kprobe mmap_hook;
	bool is_hooked;
};

void ot_spaces_init(struct ot_spaces *spaces);

/*
 * Start and end the tracking of new code mappings, under the probe's lock. Both are idempotent. The
 * second needs the probe silenced, and must precede its release.
 */
int ot_spaces_register_hook(struct ot_spaces *spaces);
void ot_spaces_unregister_hook(struct ot_spaces *spaces);

/* In a handler: the space of a task that has an mm, which will be noted if it is new. */
u64 ot_space_of(struct ot_probe *probe, struct ot_heap *heap, struct task_struct *task);

/* All but its .file. */
struct ot_mapping ot_mapping_of(struct vm_area_struct *vma);

static inline bool ot_mapping_holds(const struct ot_mapping *mapping, u64 address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

/* In a handler: the mapping at an address, if the space has been noted. */
bool ot_space_locate(const struct ot_probe *probe, u64 space, u64 address,
		     struct ot_mapping *mapping);

/* Returns when all that were seen so far are among the probe's texts. */
void ot_spaces_note(struct ot_probe *probe);

/* These need the probe silenced. After the second, its texts must be cleared before any use. */
void ot_spaces_settle(struct ot_probe *probe);
void ot_spaces_clear(struct ot_spaces *spaces);

#endif
