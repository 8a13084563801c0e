/* SPDX-License-Identifier: GPL-2.0 */
/* The module's core, from its own source, on a platform that tests control. Include it once. */
#ifndef TESTS_CORE_HARNESS_H
#define TESTS_CORE_HARNESS_H

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "core/blocks.c"
#include "core/budget.c"
#include "core/heap.c"
#include "core/machine.c"
#include "core/run.c"
#include "core/slots.c"
#include "core/table.c"
#include "core/texts.c"
#include "core/trie.c"
#include "core/verifier.c"
#include "core/verify_spec.c"
/* NOLINTEND(bugprone-suspicious-include) */

/* Programs see fake.memory at this address, and nothing else. */
#define FAKE_ADDRESS 0x10000

static struct {
	long pages, page_limit; /* 0 for none */
	char memory[3 * OT_PAGE_SIZE];
	u64 task[OT_TASK_VALUES];
	char comm[16];
	u64 event[OT_TEXT_REGISTERS * OT_PAGE_SIZE / sizeof(u64)]; /* the last one */
	unsigned int events, kicks;
} fake;

void *ot_page_get(struct ot_page_account *account, bool bulk, enum ot_loss *why)
{
	(void)account;
	(void)bulk;
	if (fake.page_limit && READ_ONCE(fake.pages) >= fake.page_limit) {
		*why = OT_LOSS_TABLE_FULL;
		return NULL;
	}
	__sync_add_and_fetch(&fake.pages, 1);
	return calloc(1, OT_PAGE_SIZE);
}

void ot_page_put(struct ot_page_account *account, void *page)
{
	(void)account;
	__sync_sub_and_fetch(&fake.pages, 1);
	free(page);
}

bool ot_user_copy(void *to, u64 from, u32 size)
{
	if (from - FAKE_ADDRESS > sizeof(fake.memory) - size)
		return false;
	memcpy(to, fake.memory + (from - FAKE_ADDRESS), size);
	return true;
}

bool ot_user_word(u64 address, u64 *value)
{
	return ot_user_copy(value, address, sizeof(*value));
}

u64 ot_task_value(const struct ot_machine *machine, enum ot_task_value which)
{
	(void)machine;
	return fake.task[which];
}

const char *ot_task_comm(void)
{
	return fake.comm;
}

void ot_stack_take(struct ot_machine *machine, struct ot_text_register *text, enum ot_stack kind)
{
	(void)machine;
	text->length = 0;
	text->flags = kind < OT_STACK_USER ? OT_TEXT_KERNEL_STACK : OT_TEXT_USER_STACK;
}

bool ot_stack_is_trusted(struct ot_machine *machine, const struct ot_text_register *text)
{
	(void)machine, (void)text;
	return false;
}

bool ot_stack_copy(struct ot_machine *machine, const struct ot_text_register *text, u16 kind,
		   const u64 *values, unsigned int count)
{
	(void)machine, (void)text, (void)kind, (void)values, (void)count;
	return false;
}

struct ot_event *ot_ring_reserve(const struct ot_machine *machine, u32 size)
{
	struct ot_event *event = (struct ot_event *)fake.event;

	(void)machine;
	event->size = size;
	return event;
}

void ot_ring_commit(struct ot_ring *ring)
{
	(void)ring;
	fake.events++;
}

void ot_outbox_post(struct ot_machine *machine, u64 latency, u32 pid, u8 table, const u64 *key)
{
	(void)machine, (void)latency, (void)pid, (void)table, (void)key;
}

void ot_governor_kick(void)
{
	fake.kicks++;
}

/* Each space is allocated at its exact size, so that the sanitizer sees any step outside it. */
static inline struct ot_machine *fake_machine(struct ot_store *store)
{
	const struct ot_probe_spec *spec = store->spec;
	struct ot_machine *machine =
		calloc(1, sizeof(*machine) + spec->nr_tables * sizeof(machine->cells[0]));

	ot_machine_init(machine, store, calloc(OT_TEXT_REGISTERS, sizeof(*machine->text)));
	machine->space[OT_REG] = calloc(OT_REGS, sizeof(u64));
	machine->space[OT_THREAD] = calloc(OT_THREAD_FIRST_FREE + spec->thread_vars, sizeof(u64));
	machine->space[OT_FRAME] = calloc(1, spec->frame_vars * sizeof(u64) + 1);
	return machine;
}

static inline void fake_machine_free(struct ot_machine *machine)
{
	ot_machine_clear(machine);
	free(machine->space[OT_REG]);
	free(machine->space[OT_THREAD]);
	free(machine->space[OT_FRAME]);
	free(machine->text);
	free(machine);
}

#endif
