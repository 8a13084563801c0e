// SPDX-License-Identifier: GPL-2.0
#include "record/queue.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/units.h"

#define MOST_BYTES (8 << 20)
#define BYTES_PER_TEXT 128

void queue_init(struct queue *queue)
{
	pthread_condattr_t attributes;

	*queue = (struct queue){ .lock = PTHREAD_MUTEX_INITIALIZER };
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&queue->filled, &attributes);
	pthread_condattr_destroy(&attributes);
}

struct entry *entry_new(enum entry_kind kind)
{
	struct entry *entry = xcalloc(1, sizeof(*entry));

	entry->kind = kind;
	entry->at = clock_ns(CLOCK_MONOTONIC);
	return entry;
}

void entry_free(struct entry *entry)
{
	free((void *)entry->tick.snapshot.samples);
	text_pool_free(&entry->texts);
	report_free(&entry->interval);
	flame_free(&entry->stacks);
	free((char *)entry->notice.probe);
	free((char *)entry->notice.message);
	free(entry);
}

static size_t estimate_bytes(const struct entry *entry)
{
	size_t bytes = sizeof(*entry) + entry->texts.bytes +
		       entry->tick.snapshot.count * sizeof(struct thread_sample) +
		       entry->stacks.nr_frames * BYTES_PER_TEXT +
		       strlen(entry->notice.message ?: "");

	array_for_each(stack, entry->stacks.stacks, entry->stacks.nr_stacks)
		bytes += sizeof(*stack) + stack->depth * sizeof(stack->frames[0]);
	array_for_each(probe, entry->interval.probes, entry->interval.nr_probes) {
		bytes += sizeof(*probe) + probe->nr_texts * BYTES_PER_TEXT;
		array_for_each(table, probe->table, OT_MAX_TABLES)
			array_for_each(row, table->rows, table->nr_rows)
				bytes += sizeof(*row) + row->nr_buckets * sizeof(row->buckets[0]);
	}
	return bytes;
}

void queue_push(struct queue *queue, struct entry *entry)
{
	bool is_taken;

	entry->bytes = estimate_bytes(entry);
	pthread_mutex_lock(&queue->lock);
	is_taken = queue->bytes < MOST_BYTES && !queue->is_closed;
	if (is_taken) {
		*(queue->first ? &queue->last->next : &queue->first) = entry;
		queue->last = entry;
		queue->bytes += entry->bytes;
	} else {
		queue->dropped++;
	}
	pthread_mutex_unlock(&queue->lock);
	if (is_taken)
		pthread_cond_signal(&queue->filled);
	else
		entry_free(entry);
}

static struct entry *notice_entry(const struct store_notice *notice)
{
	struct entry *entry = entry_new(ENTRY_NOTICE);

	entry->notice = *notice;
	entry->notice.probe = notice->probe && *notice->probe ? xstrdup(notice->probe) : NULL;
	entry->notice.message = xstrdup(notice->message);
	return entry;
}

void queue_notice(struct queue *queue, const struct store_notice *notice, uint64_t at)
{
	struct entry *entry = notice_entry(notice);

	entry->at = at;
	queue_push(queue, entry);
}

void queue_tell(struct queue *queue, const char *kind, const char *probe, const char *format, ...)
{
	char *message __free = NULL;
	struct entry *entry;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	entry = notice_entry(
		&(struct store_notice){ .kind = kind, .probe = probe, .message = message });
	entry->is_told = true;
	queue_push(queue, entry);
}

bool queue_pop(struct queue *queue, uint64_t deadline_ns, struct entry **entry, uint64_t *dropped)
{
	const struct timespec deadline = { (time_t)(deadline_ns / NS_PER_SECOND),
					   (long)(deadline_ns % NS_PER_SECOND) };
	bool is_open;
	int error = 0;

	pthread_mutex_lock(&queue->lock);
	while (!queue->first && !queue->is_closed && !error)
		error = deadline_ns ?
				pthread_cond_timedwait(&queue->filled, &queue->lock, &deadline) :
				pthread_cond_wait(&queue->filled, &queue->lock);
	*entry = queue->first;
	if (*entry) {
		queue->first = (*entry)->next;
		queue->bytes -= (*entry)->bytes;
	}
	*dropped = queue->first ? 0 : queue->dropped;
	queue->dropped -= *dropped;
	is_open = *entry || !queue->is_closed;
	pthread_mutex_unlock(&queue->lock);
	return is_open;
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
}
