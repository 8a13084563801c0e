// SPDX-License-Identifier: GPL-2.0
#include "oracle/layout.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* A wait on a cluster can end under another event than its session shows. */
#define LEAST_AGREEING_PERCENT 75

static _Thread_local struct tried {
	struct file_id file;
	struct layout layout;
} *tried;
static _Thread_local size_t tried_count;

void layouts_forget(void)
{
	array_for_each(entry, tried, tried_count)
		free(entry->layout.why_not);
	free(tried);
	tried = NULL;
	tried_count = 0;
}

const struct layout *layout_of(const struct binary *binary)
{
	array_for_each(entry, tried, tried_count)
		if (file_id_equal(entry->file, binary->id))
			return &entry->layout;
	return NULL;
}

static void place_columns(const struct profile *profile, int32_t event, struct layout *layout)
{
	for (int column = 0; column < SESSION_COLUMNS; column++) {
		const struct profile_offset *offset = &profile->offsets[column];
		int32_t place = offset->value + (offset->kind == OFFSET_FIXED ? 0 : event);

		layout->offsets[column] = offset->kind && place >= 0 ? place : NO_OFFSET;
	}
}

static bool was_sampled(int32_t offset, size_t size)
{
	return offset != NO_OFFSET && offset + size <= SAMPLED_BYTES;
}

static uint32_t number_at(const struct wait_sample *sample, int32_t offset, size_t size)
{
	uint32_t number = 0;

	if (was_sampled(offset, size))
		memcpy(&number, sample->record + offset, size);
	return number;
}

static bool agrees(const struct wait_sample *sample, const struct layout *layout)
{
	return sample->event &&
	       number_at(sample, layout->offsets[KSUSEOPC], sizeof(uint16_t)) == sample->event &&
	       number_at(sample, layout->offsets[KSUSETIM], sizeof(uint32_t)) == sample->wait_us;
}

static bool mostly_agrees(const struct sampling *sampling, unsigned int slot, struct layout *layout)
{
	size_t waits = 0, with_session = 0, agreeing = 0;

	array_for_each(sample, sampling->samples, sampling->sample_count) {
		if (sample->slot != slot)
			continue;
		waits++;
		with_session += sample->session != 0;
		agreeing += agrees(sample, layout);
	}
	layout->never_failed = agreeing == waits;
	return agreeing && agreeing * 100 >= with_session * LEAST_AGREEING_PERCENT;
}

static bool is_name_at(const struct wait_sample *sample, int32_t offset)
{
	for (int32_t at = offset; was_sampled(at, 1) && at < offset + USER_NAME_SIZE; at++)
		if (sample->record[at] < ' ')
			return !sample->record[at];
	return true;
}

/*
 * The wait confirms the record. A number that is no session's, or a name that is no text, can
 * still show that a single offset is wrong.
 */
static void drop_implausible(const struct sampling *sampling, unsigned int slot,
			     struct layout *layout)
{
	int32_t *offsets = layout->offsets;

	array_for_each(sample, sampling->samples, sampling->sample_count) {
		uint32_t sid = number_at(sample, offsets[KSUSENUM], sizeof(uint16_t));

		if (sample->slot != slot || !agrees(sample, layout))
			continue;
		for (const struct wait_sample *other = sampling->samples; other < sample; other++)
			if (other->slot == slot && other->instance == sample->instance &&
			    agrees(other, layout) &&
			    (other->session == sample->session) !=
				    (number_at(other, offsets[KSUSENUM], sizeof(uint16_t)) == sid))
				sid = 0;
		if (!sid && was_sampled(offsets[KSUSENUM], sizeof(uint16_t)))
			offsets[KSUSENUM] = NO_OFFSET;
		for (int column = KSUUDLNA; column <= KSUUDNAM; column++)
			if (!is_name_at(sample, offsets[column]))
				offsets[column] = NO_OFFSET;
	}
}

bool layout_holds(const struct profile *profile, const struct sampling *sampling, unsigned int slot,
		  struct layout *layout)
{
	const struct profile_offset *event = &profile->offsets[KSUSEOPC];
	int32_t last = event->kind == OFFSET_SEARCHED ? SAMPLED_BYTES : event->value;
	struct layout candidate = { .profile = profile, .slot = sampling->slots[slot] }, found;
	unsigned int places = 0;

	for (int32_t place = event->value; place <= last; place += sizeof(uint16_t)) {
		place_columns(profile, place, &candidate);
		if (mostly_agrees(sampling, slot, &candidate)) {
			found = candidate;
			places++;
		}
	}
	if (places != 1)
		return false;
	drop_implausible(sampling, slot, &found);
	*layout = found;
	return true;
}

/* Gives the slot's index in the sampling, or -1 if it cannot be tried. */
static int find_slot(struct sampling *sampling, const struct profile_pointer *pointer)
{
	struct slot slot;
	size_t at = 0;

	if (slot_resolve(sampling->target->binary, pointer, &slot))
		return -1;
	while (at < sampling->slot_count &&
	       (sampling->slots[at].place != slot.place ||
		sampling->slots[at].is_thread_local != slot.is_thread_local))
		at++;
	if (at == MAX_SLOTS)
		return -1;
	sampling->slots[at] = slot;
	sampling->slot_count += at == sampling->slot_count;
	return (int)at;
}

/* Before the sampling, with no layout, it only gathers the slots. */
static bool try_profile(const struct profile *profile, struct sampling *sampling,
			struct layout *layout)
{
	if (!profile_is_for(profile, sampling->target->binary->path))
		return false;
	for (size_t i = 0; i < profile->pointer_count; i++) {
		int slot = find_slot(sampling, &profile->pointers[i]);

		if (slot >= 0 && layout && layout_holds(profile, sampling, slot, layout))
			return true;
	}
	return false;
}

/* A sample of a wait that goes on has a time of 0, which cannot show where a search must look. */
bool layout_confirm(struct sampling *sampling, void (*take)(struct sampling *, void *context),
		    void *context, struct layout *layout)
{
	array_for_each(profile, profiles.items, profiles.count)
		try_profile(profile, sampling, NULL);
	take(sampling, context);
	array_for_each(profile, profiles.items, profiles.count)
		if (profile->offsets[KSUSEOPC].kind != OFFSET_SEARCHED &&
		    try_profile(profile, sampling, layout))
			return true;
	return false;
}

static struct layout judge(struct sampling *sampling, uint64_t group)
{
	const char *path = sampling->target->binary->path;
	struct layout layout = { 0 };

	if (!sampling->sample_count) {
		layout.why_not = xasprintf(
			"no wait ended in %s while its session layout was being checked; try again when the database is running and busy",
			path);
		return layout;
	}
	array_for_each(profile, profiles.items, profiles.count) {
		if (try_profile(profile, sampling, &layout)) {
			layout.never_failed &= sampling_has_heard(sampling, group);
			return layout;
		}
		if (profile->home && profile->pointer_count && profile_is_for(profile, path))
			notice("the [session] of %s is not used: it disagrees with live waits in %s",
			       profile->name, path);
	}
	layout.was_sampled = true;
	layout.why_not = xasprintf(
		"no known session layout agrees with the live waits in %s; see oractl layout --help to import it",
		path);
	return layout;
}

static void remember(const struct binary *binary, struct layout layout)
{
	*array_push(tried, tried_count) = (struct tried){ binary->id, layout };
}

int layouts_find(const struct targets *targets, uint64_t group, bool insist)
{
	struct sampling *samplings __free = NULL;
	size_t count = 0;
	int result;

	array_for_each(target, targets->items, targets->count) {
		struct sampling sampling = { .target = target };

		if (layout_of(target->binary))
			continue;
		if (!target->pid_count) {
			remember(target->binary, judge(&sampling, group));
			continue;
		}
		array_for_each(profile, profiles.items, profiles.count)
			try_profile(profile, &sampling, NULL);
		*array_push(samplings, count) = sampling;
	}
	result = count ? sample_waits(samplings, count, group, insist) : 0;
	array_for_each(sampling, samplings, count) {
		if (!result)
			remember(sampling->target->binary, judge(sampling, group));
		free(sampling->samples);
	}
	return result;
}
