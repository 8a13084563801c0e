/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe: its sites, its tables, and a machine for each CPU.
 *
 * Handlers run with interrupts off and touch the probe's data only while .live is set. So clearing
 * .live and then interrupting every CPU once leaves the data to the caller, armed or not.
 *
 * Lock order: data_lock, lock, the list's lock or the listeners'.
 */
#ifndef OT_PROBE_H
#define OT_PROBE_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/mutex.h>

#include "core/machine.h"
#include "governor.h"
#include "memory.h"
#include "notices.h"
#include "spaces.h"
#include "threads.h"
#include "throttle.h"

enum ot_slots_kind {
	OT_SLOTS_THREADS,
	OT_SLOTS_REQUESTS,
	OT_SLOTS_ORIGINS,
	OT_SLOTS_BIOS,
	OT_SLOTS_IOCBS,
	OT_SLOTS_CONTEXTS,
	OT_SLOTS_SUBMITTERS,
	OT_SLOTS_URING,
	OT_SLOTS
};

struct ot_cpu {
	struct ot_thread *thread; /* the last one seen here, or .scratch */
	u64 disk; /* the last one whose name was stored */
	struct ot_meter meter;
	struct ot_thread scratch; /* for a task that can have no record */
	struct ot_machine machine; /* ends in an array */
};

/* What readers get while arming or disarming holds the probe's lock, which can take minutes. */
struct ot_frozen_status {
	struct mutex lock; /* taken after the probe's */
	bool is_valid;
	bool is_pausing; /* elapsed_ns and paused_ns go on growing */
	struct ot_probe_status status;
};

struct ot_probe {
	/* Handlers read these. */
	struct ot_cpu __percpu *cpu;
	bool live;
	bool concluded; /* its time has ended: see OT_IOC_CONCLUDE */
	bool selective; /* it leaves some tasks out */
	struct pid *pid, *creator;
	struct pid_namespace *pid_namespace; /* the creator's; all reported ids are in it */
	struct ot_slots *slots[OT_SLOTS];
	struct ot_site **syscalls;
	struct ot_store store ____cacheline_aligned;
	struct ot_probe_spec spec ____cacheline_aligned;
	struct ot_spaces spaces;
	struct ot_outbox *outbox; /* set once, if a program raises notices */

	struct ot_page_account pages ____cacheline_aligned;

	struct kref references ____cacheline_aligned;
	struct list_head link;
	struct ot_history history; /* the governor's */
	struct ot_frozen_status frozen;

	struct mutex lock; /* over all down to data_lock */
	void *owner; /* its descriptor, or NULL once it persists */
	pid_t owner_pid;
	bool started, paused, stopped, deleted, holds_reserve;
	u8 syscall_hooks;
	struct list_head sites[OT_SOURCES], files;
	u32 nr_sites;
	struct ot_text_register __percpu *text;
	u64 memory; /* apart from its heaps */
	u64 since, paused_at, paused_ns, stopped_at;
	u64 passed_before; /* the meters' count at the last reset */
	u64 missed_before; /* the sites' count at the last reset */
	struct ot_throttle throttle;

	struct mutex data_lock; /* keeps a reset from those who read tables */
	u32 epoch; /* changes under both locks */
	struct ot_trie labels;
	struct ot_heap label_heap;
	struct ot_told told;
};

static inline struct ot_probe *ot_probe_of(const struct ot_machine *machine)
{
	return container_of(machine->store, struct ot_probe, store);
}

/* probe.c: these take the locks that they need. */
struct ot_probe *ot_probe_create(const struct ot_probe_spec *spec, void *owner,
				 struct ot_ring *ring);
void ot_probe_put(struct ot_probe *probe);
int ot_probe_start(struct ot_probe *probe, const void *owner);
int ot_probe_stop(struct ot_probe *probe);
int ot_probe_reset(struct ot_probe *probe);
void ot_probe_shut_down(struct ot_probe *probe);

/* For throttle.c, under the lock. If resuming fails, the probe stays paused. */
void ot_probe_pause(struct ot_probe *probe);
int ot_probe_resume(struct ot_probe *probe);

/* Returns when all that was running with interrupts off, on any CPU, has ended. */
void ot_handlers_wait(void);

/* For sources, under the lock, while sites are being added. */
int ot_probe_need_slots(struct ot_probe *probe, enum ot_slots_kind kind);
int ot_probe_need_text(struct ot_probe *probe);

/* probe_list.c */
extern struct list_head ot_probes; /* by rising id; RCU */

int ot_probe_publish(struct ot_probe *probe);
int ot_probe_delete(struct ot_probe *probe);

/* Each gives a reference or NULL. */
struct ot_probe *ot_probe_get(u32 id);
struct ot_probe *ot_probe_get_next(u32 least_id);

/* Holds a reference for the body; whoever breaks out has to put it. */
#define ot_for_each_probe(probe) \
	for (struct ot_probe *probe = ot_probe_get_next(0); probe; probe = ot_probe_advance(probe))

struct ot_probe *ot_probe_advance(struct ot_probe *probe);

/* status.c */
u64 ot_probe_passed(struct ot_probe *probe);
void ot_probe_status(struct ot_probe *probe, struct ot_probe_status *status);

/*
 * Under the lock, around slow work on a probe that is not live, so that its counters stand still.
 */
void ot_status_freeze(struct ot_probe *probe);
void ot_status_thaw(struct ot_probe *probe);

void ot_module_info(struct ot_module_info *info);

#endif
