/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that core/ needs from its surroundings. The tests supply the same on the host, so that they
 * run this very source.
 */
#ifndef OT_CORE_PLATFORM_H
#define OT_CORE_PLATFORM_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "user_word.h"
#else
#include "host_platform.h"
#endif

#include "oratrace/abi.h"

#define OT_PAGE_SIZE 4096

struct ot_machine;
struct ot_page_account;
struct ot_ring;
struct ot_text_register;

/*
 * A zeroed page charged to @account, or NULL and the cause. Safe wherever a handler runs. A bulk
 * request fails a little before the others do, so that a growing table leaves its probe some pages.
 */
void *ot_page_get(struct ot_page_account *account, bool bulk, enum ot_loss *why);
void ot_page_put(struct ot_page_account *account, void *page);

/* All the bytes or false. It never faults a page in. */
bool ot_user_copy(void *to, u64 from, u32 size);

u64 ot_task_value(const struct ot_machine *machine, enum ot_task_value which);
const char *ot_task_comm(void);

/* For OT_OP_TEXT_STACK and OT_OP_STACK_COPY. The last gives whether it wrote the event. */
void ot_stack_take(struct ot_machine *machine, struct ot_text_register *text, enum ot_stack kind);
bool ot_stack_is_trusted(struct ot_machine *machine, const struct ot_text_register *text);
bool ot_stack_copy(struct ot_machine *machine, const struct ot_text_register *text, u16 kind,
		   const u64 *values, unsigned int count);

/* Room for an event, with its size, task and time filled in; NULL if this CPU's ring is full. */
struct ot_event *ot_ring_reserve(const struct ot_machine *machine, u32 size);
void ot_ring_commit(struct ot_ring *ring);

/* For OT_OP_NOTICE. The key has OT_MAX_COLUMNS words. */
void ot_outbox_post(struct ot_machine *machine, u64 latency, u32 pid, u8 table, const u64 *key);

void ot_governor_kick(void);

#endif
