/* SPDX-License-Identifier: GPL-2.0 */
/* What a program runs on: a store that its probe's CPUs share, and a machine for each CPU. */
#ifndef OT_CORE_MACHINE_H
#define OT_CORE_MACHINE_H

#include "core/table.h"
#include "core/texts.h"

struct ot_store {
	const struct ot_probe_spec *spec;
	struct ot_ring *ring;
	u64 live_since; /* on the clock of OT_TASK_NOW */
	bool wake; /* a program has asked for the standby sites */
	struct ot_trie texts;
	struct ot_table table[OT_MAX_TABLES];
	atomic64_t quota_left;
};

struct ot_machine {
	u64 *space[OT_SPACES]; /* the source sets OT_REG, OT_THREAD and OT_FRAME */
	u64 hits;
	u64 ones;
	u64 field[OT_FIELDS];
	u64 temp[OT_TEMPS];
	u64 lost[OT_LOSSES];
	struct ot_heap heap;
	struct ot_store *store;
	struct ot_text_register *text; /* OT_TEXT_REGISTERS of them */
	struct ot_trie cells[]; /* one for each table */
};

void ot_store_init(struct ot_store *store, const struct ot_probe_spec *spec, struct ot_ring *ring);
void ot_machine_init(struct ot_machine *machine, struct ot_store *store,
		     struct ot_text_register *text);

/* No program may be running on any of the store's machines, and all must be cleared with it. */
void ot_store_clear(struct ot_store *store);
void ot_machine_clear(struct ot_machine *machine);

#endif
