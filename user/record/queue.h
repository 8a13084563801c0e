/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is on its way to the store. A disk that stalls is just what a recording should show, so
 * nobody who measures waits for it: entries pile up here, and beyond a limit they are dropped.
 */
#ifndef ORACTL_RECORD_QUEUE_H
#define ORACTL_RECORD_QUEUE_H

#include <pthread.h>

#include "store/store.h"
#include "util/error.h"

enum entry_kind {
	ENTRY_TICK,
	ENTRY_READING, /* of one probe */
	ENTRY_NOTICE,
};

/* It owns all that it points to. The writer gives each member its time of day. */
struct entry {
	struct entry *next;
	enum entry_kind kind;
	uint64_t at; /* on the monotonic clock */
	size_t bytes;

	struct store_tick tick; /* it has its own time of day, from which the others get theirs */
	struct text_pool texts;

	struct report interval;
	struct flame stacks; /* none if its elapsed_ns is 0 */

	struct store_notice notice;
	bool is_told; /* on standard error too */
};

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	struct entry *first, *last;
	size_t bytes;
	uint64_t dropped;
	bool is_closed;
};

void queue_init(struct queue *queue);

struct entry *entry_new(enum entry_kind kind);
void entry_free(struct entry *entry);

/* Takes the entry. */
void queue_push(struct queue *queue, struct entry *entry);

/* Copies the notice, but for its kind, which is a constant. */
void queue_notice(struct queue *queue, const struct store_notice *notice, uint64_t at);

/* The recorder's own news, for the recording and for standard error. The probe may be NULL. */
void queue_tell(struct queue *queue, const char *kind, const char *probe, const char *format, ...)
	__printf_like(4, 5);

/*
 * Waits for an entry until @deadline_ns on the monotonic clock, or without limit if that is 0.
 * *entry is NULL after a timeout. Returns false once the queue is closed and empty. With the last
 * entry that was waiting *dropped is how many were dropped, and else 0.
 */
bool queue_pop(struct queue *queue, uint64_t deadline_ns, struct entry **entry, uint64_t *dropped);
void queue_close(struct queue *queue);

#endif
