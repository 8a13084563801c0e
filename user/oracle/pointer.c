// SPDX-License-Identifier: GPL-2.0
/*
 * The candidates are the words of ksupga_ and of the thread-local block that, in a thread which has
 * just waited, point to something with an event number in the right place. Live waits then decide.
 */
#include "oracle/pointer.h"

#include <stdlib.h>
#include <sys/param.h>

#include "target/process.h"
#include "target/symbol.h"
#include "util/alloc.h"

#define PROCESS_AREA "ksupga_"
#define USUAL_PLACE 24 /* in it, from 11.2 to 23ai */
#define UNSIZED_AREA 1024
#define GREATEST_AREA (1 << 20)
#define MOST_THREADS 4
#define MOST_ROUNDS 6

/* What speaks for a candidate, most telling first. */
enum {
	SCORE_SEEN_EVENT = 8,
	SCORE_USUAL_PLACE = 4,
	SCORE_IN_PROCESS_AREA = 2,
	SCORE_SID = 1,
};

struct area {
	struct slot start;
	size_t size;
};

struct search {
	const struct profile *profile;
	struct sampling waits;
	struct area process_area;
	struct candidate {
		struct slot slot;
		unsigned int score;
	} *candidates;
	size_t count;
};

static struct area find_process_area(struct binary *binary)
{
	struct area area = { 0 };
	struct symbol symbol;

	if (!slot_resolve(binary, &(struct profile_pointer){ .symbol = PROCESS_AREA },
			  &area.start) &&
	    !symbol_find_data(binary, PROCESS_AREA, &symbol))
		area.size = MIN(symbol.size ?: UNSIZED_AREA, GREATEST_AREA);
	return area;
}

static bool area_holds(const struct area *area, const struct slot *slot)
{
	return slot->is_thread_local == area->start.is_thread_local &&
	       (uint64_t)(slot->place - area->start.place) < area->size;
}

char *pointer_text(struct binary *binary, const struct slot *slot)
{
	struct area area = find_process_area(binary);

	if (area_holds(&area, slot))
		return xasprintf(PROCESS_AREA " + %lld",
				 (long long)(slot->place - area.start.place));
	if (!slot->is_thread_local)
		return xasprintf("%#llx", (long long)slot->place);
	return xasprintf("fsbase %c %#llx", slot->place < 0 ? '-' : '+', llabs(slot->place));
}

/* 0 if it cannot be read. */
static uint16_t read_column(const struct search *search, pid_t pid, uint64_t session,
			    enum session_column column)
{
	const struct profile_offset *offset = &search->profile->offsets[column];
	uint16_t value;

	if (!offset->kind || process_read(pid, session + offset->value, &value, sizeof(value)))
		return 0;
	return value;
}

static bool was_seen(const struct search *search, uint16_t event)
{
	array_for_each(wait, search->waits.samples, search->waits.sample_count)
		if (wait->event == event)
			return true;
	return false;
}

/* 0 rules it out. */
static unsigned int score(const struct search *search, pid_t pid, const struct slot *slot,
			  uint64_t session)
{
	uint16_t event = session && !(session % sizeof(uint32_t)) ?
				 read_column(search, pid, session, KSUSEOPC) :
				 0;
	bool in_area = area_holds(&search->process_area, slot);
	bool is_usual = in_area && slot->place == search->process_area.start.place + USUAL_PLACE;

	if (!event || event >= MAX_EVENTS)
		return 0;
	return 1 + SCORE_SEEN_EVENT * was_seen(search, event) + SCORE_USUAL_PLACE * is_usual +
	       SCORE_IN_PROCESS_AREA * in_area +
	       SCORE_SID * (read_column(search, pid, session, KSUSENUM) != 0);
}

static bool is_first_of_thread(const struct sampling *waits, const struct wait_sample *wait)
{
	for (const struct wait_sample *other = waits->samples; other < wait; other++)
		if (other->pid == wait->pid && other->fsbase == wait->fsbase)
			return false;
	return true;
}

/* A word's scores add up over a few threads, since any one may have gone or have no session. */
static void search_area(struct search *search, const struct area *area)
{
	size_t count = area->size / sizeof(uint64_t), threads = 0;
	struct candidate *found __free = xcalloc(count + 1, sizeof(*found));
	uint64_t *words __free = xcalloc(count + 1, sizeof(*words));

	array_for_each(wait, search->waits.samples, search->waits.sample_count) {
		uint64_t start =
			area->start.place + (area->start.is_thread_local ? wait->fsbase : 0);

		if (threads == MOST_THREADS || !is_first_of_thread(&search->waits, wait) ||
		    process_read(wait->pid, start, words, count * sizeof(*words)))
			continue;
		threads++;
		for (size_t i = 0; i < count; i++) {
			found[i].slot = area->start;
			found[i].slot.place += (int64_t)(i * sizeof(*words));
			found[i].score += score(search, wait->pid, &found[i].slot, words[i]);
		}
	}
	array_for_each(candidate, found, count)
		if (candidate->score && (area == &search->process_area ||
					 !area_holds(&search->process_area, &candidate->slot)))
			*array_push(search->candidates, search->count) = *candidate;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (int)(b->score - a->score) ?:
		       (a->slot.place > b->slot.place) - (a->slot.place < b->slot.place);
}

static int sample(struct sampling *sampling, uint64_t group)
{
	if (sample_waits(sampling, 1, group, true))
		return -1;
	if (!sampling->sample_count)
		return fail("no wait ended in %s; try again when the database is running and busy",
			    sampling->target->binary->path);
	return 0;
}

static int try_candidates(const struct search *search, size_t first, uint64_t group,
			  struct layout *layout)
{
	struct sampling sampling = { .target = search->waits.target,
				     .slot_count = MIN(search->count - first, MAX_SLOTS) };
	int result;

	for (size_t i = 0; i < sampling.slot_count; i++)
		sampling.slots[i] = search->candidates[first + i].slot;
	result = sample(&sampling, group);
	for (size_t i = 0; !result && i < sampling.slot_count; i++)
		result = layout_holds(search->profile, &sampling, i, layout);
	free(sampling.samples);
	return result;
}

int pointer_find(const struct profile *profile, const struct target *target, uint64_t group,
		 struct layout *layout)
{
	size_t size =
		MIN(symbol_thread_block_size(target->binary), GREATEST_AREA) & -sizeof(uint64_t);
	const struct area thread_block = { { true, -(int64_t)size }, size };
	struct search search = { .profile = profile,
				 .waits.target = target,
				 .process_area = find_process_area(target->binary) };
	int result = sample(&search.waits, group);

	search_area(&search, &search.process_area);
	search_area(&search, &thread_block);
	if (search.count)
		qsort(search.candidates, search.count, sizeof(struct candidate),
		      compare_candidates);
	for (size_t round = 0; !result && round < MOST_ROUNDS && round * MAX_SLOTS < search.count;
	     round++)
		result = try_candidates(&search, round * MAX_SLOTS, group, layout);
	free(search.waits.samples);
	free(search.candidates);
	return result;
}
