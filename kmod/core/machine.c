// SPDX-License-Identifier: GPL-2.0
#include "core/machine.h"

void ot_store_init(struct ot_store *store, const struct ot_probe_spec *spec, struct ot_ring *ring)
{
	store->spec = spec;
	store->ring = ring;
	ot_store_clear(store);
}

void ot_store_clear(struct ot_store *store)
{
	memset(&store->texts, 0, sizeof(store->texts));
	memset(store->table, 0, sizeof(store->table));
	for (unsigned int i = 0; i < store->spec->nr_tables; i++)
		store->table[i].spec = &store->spec->table[i];
	atomic64_set(&store->quota_left, store->spec->quota);
}

void ot_machine_init(struct ot_machine *machine, struct ot_store *store,
		     struct ot_text_register *text)
{
	machine->ones = ~0ULL;
	machine->space[OT_CONST] = &machine->ones;
	machine->space[OT_FIELD] = machine->field;
	machine->space[OT_TEMP] = machine->temp;
	machine->store = store;
	machine->text = text;
}

void ot_machine_clear(struct ot_machine *machine)
{
	machine->hits = 0;
	memset(machine->lost, 0, sizeof(machine->lost));
	memset(machine->cells, 0, machine->store->spec->nr_tables * sizeof(machine->cells[0]));
	ot_heap_free(&machine->heap);
}
