// SPDX-License-Identifier: GPL-2.0
#include "record/writer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "util/alloc.h"
#include "util/units.h"

/* The probes are read at the same time by several threads, and share one commit. */
#define READING_COMMIT_DELAY_NS (250 * NS_PER_MS)
#define MAX_COMMIT_DELAY_NS (3250 * NS_PER_MS)
#define LEAST_CLOCK_STEP_NS ((int64_t)NS_PER_SECOND)

struct writer {
	struct store *store;
	int64_t offset; /* of the time of day from the monotonic clock, at the last tick */
	uint64_t commit_due_ns; /* 0 if all is committed */
	bool has_committed;
	char *failure; /* why nothing is being recorded, or NULL */
};

static int64_t time_ms(int64_t offset, uint64_t at)
{
	return ((int64_t)at + offset) / (int64_t)NS_PER_MS;
}

static void tell(struct writer *writer, uint64_t at, const char *kind, char *message)
{
	notice("%s", message);
	store_add_notice(writer->store,
			 &(struct store_notice){ .time_ms = time_ms(writer->offset, at),
						 .kind = kind,
						 .message = message });
	free(message);
}

static void update_boot_time(struct writer *writer)
{
	struct sysinfo system = { 0 };

	sysinfo(&system);
	store_set_boot_time(writer->store, time_ms(writer->offset, clock_ns(CLOCK_MONOTONIC)) -
						   (int64_t)system.uptime * 1000);
}

static void write_tick(struct writer *writer, struct entry *entry)
{
	int64_t offset = (int64_t)(entry->tick.snapshot.time_ns - entry->at);
	int64_t step = offset - writer->offset;
	bool is_step = llabs(step) >= LEAST_CLOCK_STEP_NS;

	writer->offset = offset;
	if (is_step)
		update_boot_time(writer);
	entry->tick.texts = &entry->texts;
	store_add_tick(writer->store, &entry->tick);
	if (is_step)
		tell(writer, entry->at, "clock",
		     xasprintf("the clock was set %s by %s", step < 0 ? "back" : "forward",
			       show_duration(llabs(step)).text));
}

static void write_entry(struct writer *writer, struct entry *entry)
{
	uint64_t time_ns = entry->at + writer->offset;

	switch (entry->kind) {
	case ENTRY_TICK:
		write_tick(writer, entry);
		break;
	case ENTRY_READING:
		entry->interval.time_ns = time_ns;
		entry->stacks.start_ns = time_ns - entry->stacks.elapsed_ns;
		store_add_interval(writer->store, &entry->interval);
		if (entry->stacks.elapsed_ns)
			store_add_stacks(writer->store, &entry->stacks);
		break;
	case ENTRY_NOTICE:
		entry->notice.time_ms = time_ms(writer->offset, entry->at);
		store_add_notice(writer->store, &entry->notice);
		if (entry->is_told)
			notice("%s", entry->notice.message);
	}
}

static void schedule_commit(struct writer *writer, enum entry_kind kind)
{
	uint64_t delay_ns = kind == ENTRY_READING ? READING_COMMIT_DELAY_NS : MAX_COMMIT_DELAY_NS;

	if (kind == ENTRY_TICK && !writer->has_committed)
		delay_ns = 0;
	writer->commit_due_ns =
		MIN(writer->commit_due_ns ?: UINT64_MAX, clock_ns(CLOCK_MONOTONIC) + delay_ns);
}

static void commit(struct writer *writer, uint64_t at)
{
	bool has_failed = store_commit(writer->store, time_ms(writer->offset, at));

	writer->commit_due_ns = 0;
	writer->has_committed = true;
	if (has_failed && !writer->failure) {
		writer->failure = xstrdup(error_text());
		notice("%s\nnothing is recorded until that has changed", writer->failure);
	} else if (!has_failed && writer->failure) {
		tell(writer, at, "gap", xasprintf("recording again, after: %s", writer->failure));
		free(writer->failure);
		writer->failure = NULL;
	}
}

int writer_run(struct queue *queue, struct store *store)
{
	struct writer writer = {
		.store = store,
		.offset = (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC)),
	};
	struct entry *entry;
	uint64_t dropped;

	update_boot_time(&writer);
	while (queue_pop(queue, writer.commit_due_ns, &entry, &dropped)) {
		uint64_t now;

		if (entry) {
			write_entry(&writer, entry);
			schedule_commit(&writer, entry->kind);
			entry_free(entry);
		}
		now = clock_ns(CLOCK_MONOTONIC);
		if (dropped)
			tell(&writer, now, "gap",
			     xasprintf("the disk was too slow: %s samplings, readings and notices "
				       "were dropped",
				       show_count(dropped).text));
		if (now >= writer.commit_due_ns)
			commit(&writer, now);
	}
	free(writer.failure);
	return store_close(&store);
}
