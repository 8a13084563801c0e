// SPDX-License-Identifier: GPL-2.0
#include "outbox.h"

#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "clock.h"
#include "key.h"
#include "listeners.h"
#include "memory.h"

#define PLACES OT_NOTICE_RATE

/* Letters are numbered from 0, and taken <= claimed <= allowed <= taken + PLACES. */
struct ot_outbox {
	u64 taken, claimed, allowed;
	u64 __percpu *refused; /* per CPU, so that a flood writes to no shared line */
	u64 refused_before;
	struct place {
		u64 filled; /* the number of its letter, plus 1 */
		struct ot_letter letter;
	} place[PLACES];
};

int ot_outbox_provide(struct ot_probe *probe)
{
	struct ot_outbox *outbox;

	if (probe->outbox)
		return 0;
	outbox = ot_memory_get(sizeof(*outbox), &probe->memory);
	if (!outbox)
		return -ENOMEM;
	outbox->allowed = PLACES;
	outbox->refused = alloc_percpu(u64);
	if (!outbox->refused) {
		kvfree(outbox);
		return -ENOMEM;
	}
	/* The probe is listed already, so the collector may be looking. */
	smp_store_release(&probe->outbox, outbox);
	return 0;
}

void ot_outbox_free(struct ot_outbox *outbox)
{
	if (outbox)
		free_percpu(outbox->refused);
	kvfree(outbox);
}

/* Each retry means that another CPU has taken one of the PLACES. */
static bool claim(struct ot_outbox *outbox, u64 *number)
{
	/* Pairs with ot_outbox_allow(): the collector has finished with the place. */
	u64 allowed = smp_load_acquire(&outbox->allowed);

	while ((*number = READ_ONCE(outbox->claimed)) < allowed)
		if (cmpxchg(&outbox->claimed, *number, *number + 1) == *number)
			return true;
	return false;
}

/* Now, since the process may be gone by the time of sending. An I/O ends in any task. */
static void find_name(u32 pid, struct pid_namespace *namespace, char comm[TASK_COMM_LEN])
{
	const struct task_struct *task;

	memset(comm, 0, TASK_COMM_LEN);
	if (!rcu_is_watching())
		return;
	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, namespace), PIDTYPE_PID);
	if (task)
		memcpy(comm, task->comm, TASK_COMM_LEN - 1);
	rcu_read_unlock();
}

void ot_outbox_post(struct ot_machine *machine, u64 latency, u32 pid, u8 table, const u64 *key)
{
	struct ot_probe *probe = ot_probe_of(machine);
	struct ot_outbox *outbox = probe->outbox;
	struct place *place;
	u64 number;

	/* Idle waits are always long, and would use up the allowance. */
	if (!ot_anyone_listens() || ot_key_is_hidden(probe, &probe->spec.table[table], key))
		return;
	if (!claim(outbox, &number)) {
		this_cpu_inc(*outbox->refused);
		return;
	}
	place = &outbox->place[number % PLACES];
	place->letter.time = ot_now();
	place->letter.latency = latency;
	place->letter.pid = pid;
	place->letter.table = table;
	memcpy(place->letter.key, key, sizeof(place->letter.key));
	find_name(pid, probe->pid_namespace, place->letter.comm);
	/* Pairs with ot_outbox_take(). */
	smp_store_release(&place->filled, number + 1);
}

bool ot_outbox_take(struct ot_outbox *outbox, struct ot_letter *letter)
{
	const struct place *place = &outbox->place[outbox->taken % PLACES];

	if (smp_load_acquire(&place->filled) != outbox->taken + 1)
		return false;
	*letter = place->letter;
	outbox->taken++;
	return true;
}

void ot_outbox_allow(struct ot_outbox *outbox, unsigned int more)
{
	smp_store_release(&outbox->allowed, min(outbox->allowed + more, outbox->taken + PLACES));
}

u64 ot_outbox_refused(struct ot_outbox *outbox)
{
	u64 before = outbox->refused_before, total = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(*per_cpu_ptr(outbox->refused, cpu));
	outbox->refused_before = total;
	return total - before;
}
