// SPDX-License-Identifier: GPL-2.0
#include "top/recent.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define SPARE_TEXT_BYTES (4 << 20)

/* The first of the snapshots that make up the span. */
static size_t start_of(const struct recent *recent, uint64_t span_ns)
{
	size_t first = recent->count, samples = 0;
	uint64_t covered = 0;

	while (first && covered < span_ns && samples < RECENT_MAX_SAMPLES) {
		covered += recent->snapshots[--first].weight_ns;
		samples += recent->snapshots[first].count;
	}
	return first;
}

static void drop_oldest(struct recent *recent, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		free((void *)recent->snapshots[i].samples);
	recent->count -= count;
	memmove(recent->snapshots, recent->snapshots + count,
		recent->count * sizeof(*recent->snapshots));
}

void recent_add(struct recent *recent, const struct thread_snapshot *snapshot)
{
	struct thread_sample *samples = xcalloc(snapshot->count, sizeof(*samples));
	struct thread_snapshot *copy = array_push(recent->snapshots, recent->count);

	for (size_t i = 0; i < snapshot->count; i++)
		samples[i] = snapshot->samples[i];
	*copy = *snapshot;
	copy->samples = samples;
	drop_oldest(recent, start_of(recent, RECENT_NS));
}

static void move_texts(struct thread_sample *sample, const struct text_pool *from,
		       struct text_pool *to)
{
	for (int column = 0; column < THREAD_COLUMNS; column++)
		if (!thread_columns[column].is_number)
			sample->cells[column] =
				text_pool_add(to, text_pool_get(from, sample->cells[column]));
}

void recent_tidy(struct recent *recent)
{
	struct text_pool kept = { 0 };

	if (recent->texts.bytes < 2 * recent->texts_in_use + SPARE_TEXT_BYTES)
		return;
	array_for_each(snapshot, recent->snapshots, recent->count)
		for (size_t i = 0; i < snapshot->count; i++)
			move_texts((struct thread_sample *)&snapshot->samples[i], &recent->texts,
				   &kept);
	text_pool_free(&recent->texts);
	recent->texts = kept;
	recent->texts_in_use = kept.bytes;
}

void recent_group(struct recent *recent, uint64_t span_ns, const struct thread_selection *selection,
		  struct thread_groups *groups)
{
	groups_free(groups);
	groups->texts = &recent->texts;
	for (size_t i = start_of(recent, span_ns); i < recent->count; i++) {
		const struct thread_snapshot *snapshot = &recent->snapshots[i];

		array_for_each(sample, snapshot->samples, snapshot->count)
			if (selection_accepts(selection, &recent->texts, sample))
				groups_add(groups, sample, snapshot->weight_ns);
		groups->sampled_ns += snapshot->weight_ns;
	}
	groups_rank(groups);
}

void recent_free(struct recent *recent)
{
	drop_oldest(recent, recent->count);
	free(recent->snapshots);
	text_pool_free(&recent->texts);
	*recent = (struct recent){ 0 };
}
