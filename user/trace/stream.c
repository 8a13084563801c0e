// SPDX-License-Identifier: GPL-2.0
#include "trace/stream.h"

#include <stdlib.h>
#include <string.h>

#include "oracle/coverage.h"
#include "oracle/events.h"
#include "probe/attach.h"
#include "stacks/keys.h"
#include "util/alloc.h"

#define LARGEST_RING (8 << 20)
#define SHARE_OF_FREE 3
#define OVERFLOW_NOTICE_NS (10 * NS_PER_SECOND) /* at most this often */

uint32_t ring_size_for(const struct ot_module_info *module)
{
	uint64_t left = module->memory_limit > module->memory_used ?
				module->memory_limit - module->memory_used :
				0;
	uint32_t size = LARGEST_RING;

	while (size > OT_RING_MIN_SIZE &&
	       (uint64_t)(size + OT_RING_HEADER_SIZE) * module->cpus > left / SHARE_OF_FREE)
		size /= 2;
	return size;
}

int stream_open(struct stream *stream, struct plan *plan)
{
	stream->client = client_open();
	if (!stream->client)
		return -1;
	stream->ring = ring_open(stream->client, ring_size_for(&stream->client->module));
	if (!stream->ring || wall_clock_sync(&stream->clock, stream->client))
		return -1;
	stream->state_told = OT_STATE_ACTIVE;
	stream->started = stream->client->module.now;
	if (plan_attach(plan, stream->client))
		return -1;
	stream->spaces = (struct probe_spaces){ .client = stream->client, .probe = plan->spec.id };
	return client_probe_info(stream->client, plan->spec.id, &stream->probe);
}

void stream_close(struct stream *stream)
{
	probe_spaces_free(&stream->spaces);
	ring_close(&stream->ring);
	client_close(&stream->client);
	free(stream->labelled);
	free(stream->news);
}

/* oractl reset zeroes the module's counts, but the events that they stand for stay lost. */
static int read_status(struct stream *stream)
{
	struct ot_probe_status *status = &stream->probe.status;
	const struct ot_probe_status before = *status;

	if (client_probe_info(stream->client, stream->probe.id, &stream->probe))
		return -1;
	if (status->epoch != before.epoch)
		memcpy(stream->lost_before_reset, before.lost, sizeof(before.lost));
	for (int loss = 0; loss < OT_LOSSES; loss++)
		status->lost[loss] += stream->lost_before_reset[loss];
	return 0;
}

static char *state_news(struct stream *stream)
{
	const struct ot_probe_status *status = &stream->probe.status;

	if (status->state == stream->state_told)
		return NULL;
	stream->state_told = status->state;
	return xasprintf("%s is %s%s%s", stream->probe.spec.name, ot_state_name(status->state),
			 status->reason[0] ? ": " : "", status->reason);
}

static char *overflow_news(struct stream *stream)
{
	uint64_t lost = stream->probe.status.lost[OT_LOSS_RING_FULL];
	uint64_t now = stream->client->module.now;

	if (lost == stream->overflow_told ||
	    (stream->overflow_told && now - stream->overflow_told_at < OVERFLOW_NOTICE_NS))
		return NULL;
	stream->overflow_told = lost;
	stream->overflow_told_at = now;
	return xasprintf("events come faster than they are read: %s lost so far",
			 show_count(lost).text);
}

static void warn_uncovered_instances(struct stream *stream)
{
	char sids[OT_MESSAGE_SIZE];

	coverage_list_missing(stream->client, &stream->probe.spec, sids);
	if (*sids)
		notice("not covered: %s, whose binary has no probe; run the command again", sids);
}

int stream_poll(struct stream *stream, bool is_last)
{
	struct ot_probe_status *status = &stream->probe.status;

	if ((is_last && client_stop(stream->client, stream->probe.id)) ||
	    wall_clock_sync(&stream->clock, stream->client) || ring_poll(stream->ring, is_last) ||
	    read_status(stream))
		return -1;
	if (is_last && status->state == OT_STATE_STOPPED)
		status->state = OT_STATE_ACTIVE;
	free(stream->news);
	stream->news = state_news(stream) ?: overflow_news(stream);
	if (stream->news)
		notice("%s", stream->news);
	if (is_last)
		warn_uncovered_instances(stream);
	return 0;
}

void status_write_json(struct json *json, const struct ot_probe_status *status)
{
	json_string(json, "state", ot_state_name(status->state));
	json_integer(json, "paused_ns", status->paused_ns);
	json_begin_object(json, "lost");
	for (int loss = 0; loss < OT_LOSSES; loss++)
		if (status->lost[loss])
			json_integer(json, ot_loss_words(loss)->name, status->lost[loss]);
	json_end_object(json);
}

/* For an instance that started after the probe. Gives whether there may be new labels. */
static bool label_instance(struct stream *stream, uint64_t instance)
{
	array_for_each(known, stream->labelled, stream->labelled_count)
		if (*known == instance)
			return false;
	*array_push(stream->labelled, stream->labelled_count) = instance;
	return events_label_running(stream->client, &stream->probe.spec);
}

/* A JVM is asked for its names once, at its first stack. */
static void name_stack(struct stream *stream, struct raw_text *text)
{
	const struct report_text stack = { .flags = text->flags,
					   .length = text->length,
					   .bytes = text->bytes };
	char *key __free = NULL;

	if (!text_is_stack(&stack))
		return;
	if (!stream->spaces.jit_round)
		probe_spaces_want_jit(&stream->spaces);
	key = stack_as_key(&stream->spaces, &stack);
	text->length = strnlen(key, OT_MAX_TEXT);
	text->flags = key[text->length] ? OT_TEXT_CUT : 0;
	memcpy(text->bytes, key, text->length);
}

static bool read_text(void *context, const struct text_key *key, struct raw_text *text)
{
	struct stream *stream = context;
	struct ot_text_io io = { .probe = stream->probe.id,
				 .flags = key->label_set ? OT_TEXT_LABEL : 0,
				 .id = text_key_id(key),
				 .buffer = (uintptr_t)text->bytes };

	if (client_read_text(stream->client, &io) <= 0)
		return key->label_set == LABEL_SET_EVENTS &&
		       label_instance(stream, key->qualifier) && read_text(context, key, text);
	text->length = io.length;
	text->flags = io.flags;
	name_stack(stream, text);
	return true;
}

struct text_source stream_texts(struct stream *stream)
{
	return (struct text_source){ read_text, stream };
}
