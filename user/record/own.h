/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's own probes: started and replaced as need be. */
#ifndef ORACTL_RECORD_OWN_H
#define ORACTL_RECORD_OWN_H

#include "record/cpu.h"
#include "record/queue.h"

enum own_kind {
	OWN_BLOCKIO,
	OWN_STACKS,
	OWN_WAITS,
	OWN_KINDS
};

/* As --probes and the recordings call them. */
extern const char *const own_names[OWN_KINDS];

/* One probe in the module. It has a descriptor of its own, and goes with it. */
struct incarnation {
	struct watch watch; /* its client is NULL if there is none */
	struct cpu_stacks *stacks;
	uint64_t began, first_memory;
	size_t idle_rows;
};

/*
 * One thread calls own_drain() and own_read(), and another all the rest. The second does not hold
 * the lock while it attaches or detaches a probe, so readings go on meanwhile.
 */
struct own_probe {
	enum own_kind kind;
	unsigned int hz;
	struct queue *queue;
	bool is_outdated; /* the second thread sets it to have the probe replaced */
	pthread_mutex_t lock; /* of the members below */
	struct incarnation current;
	struct backoff backoff;
	char *complaint; /* the last, which is not made again */
};

void own_init(struct own_probe *own, enum own_kind kind, unsigned int hz, struct queue *queue);

/* Whether @name is one that the recorder gives to its probes in the module. */
bool own_is_probe_name(const char *name);

void own_drain(struct own_probe *own);

/* Queues what the probe counted since the last reading. */
void own_read(struct own_probe *own);

/* Attaches or replaces the probe if that is due, which may take seconds. */
void own_maintain(struct own_probe *own);

/* Removes the probe, if there is one, and queues its last numbers. */
void own_finish(struct own_probe *own);

/* Removes it without a word, and forgets its past. */
void own_forget(struct own_probe *own);

#endif
