// SPDX-License-Identifier: GPL-2.0
#include "flame/pprof.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "util/alloc.h"
#include "util/escape.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define ONLY_MAPPING 1

enum {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2
};

/* Field numbers, from profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	ANY_ID = 1,
	VALUE_TYPE = 1,
	VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

struct message {
	uint8_t *bytes;
	size_t size, capacity;
};

struct encoder {
	struct message profile, part, inner;
	uint64_t nr_strings;
};

static void put_bytes(struct message *message, const void *bytes, size_t size)
{
	if (!size)
		return;
	if (!message->bytes || message->size + size > message->capacity) {
		message->capacity = 2 * (message->size + size);
		message->bytes = xrealloc(message->bytes, message->capacity, 1);
	}
	memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

static void put_varint(struct message *message, uint64_t number)
{
	uint8_t bytes[10];
	size_t size = 0;

	for (; number > 0x7f; number >>= 7)
		bytes[size++] = number | 0x80;
	bytes[size++] = number;
	put_bytes(message, bytes, size);
}

static void put_number(struct message *message, unsigned int field, uint64_t number)
{
	put_varint(message, field << 3 | WIRE_NUMBER);
	put_varint(message, number);
}

static void put_field(struct message *message, unsigned int field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	put_bytes(message, bytes, size);
}

/* Leaves the part empty for its next use. */
static void put_part(struct message *message, unsigned int field, struct message *part)
{
	put_field(message, field, part->bytes, part->size);
	part->size = 0;
}

/* Fields may come in any order, so a string joins the table where it is needed. */
static uint64_t add_string(struct encoder *encoder, const char *text)
{
	char *safe __free = escape_terminal(text, strlen(text));

	put_field(&encoder->profile, PROFILE_STRING, safe, strlen(safe));
	return encoder->nr_strings++;
}

static void add_type(struct encoder *encoder, unsigned int field, const char *type,
		     const char *unit)
{
	put_number(&encoder->part, VALUE_TYPE, add_string(encoder, type));
	put_number(&encoder->part, VALUE_UNIT, add_string(encoder, unit));
	put_part(&encoder->profile, field, &encoder->part);
}

static void add_header(struct encoder *encoder, const struct flame *flame)
{
	bool is_time = flame->unit == FLAME_NS;

	add_string(encoder, "");
	add_type(encoder, PROFILE_SAMPLE_TYPE, is_time ? "events" : "samples", "count");
	if (is_time || flame->period_ns)
		add_type(encoder, PROFILE_SAMPLE_TYPE, is_time ? "time" : "cpu", "nanoseconds");
	if (flame->period_ns) {
		add_type(encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
		put_number(&encoder->profile, PROFILE_PERIOD, flame->period_ns);
	}
	put_number(&encoder->profile, PROFILE_TIME, flame->start_ns);
	put_number(&encoder->profile, PROFILE_DURATION, flame->elapsed_ns);
	/* This keeps pprof from looking for binaries. */
	put_number(&encoder->part, ANY_ID, ONLY_MAPPING);
	put_number(&encoder->part, MAPPING_FILE, add_string(encoder, "oratrace"));
	put_number(&encoder->part, MAPPING_HAS_FUNCTIONS, true);
	put_part(&encoder->profile, PROFILE_MAPPING, &encoder->part);
}

/* The layer takes the place of the source file, so that pprof -files ranks layers. */
static void add_frame(struct encoder *encoder, const struct frame *frame, uint64_t id)
{
	struct message *part = &encoder->part;

	put_number(part, ANY_ID, id);
	put_number(part, FUNCTION_NAME, add_string(encoder, frame->name));
	put_number(part, FUNCTION_FILE,
		   add_string(encoder, frame->layer ?: frame_kind_names[frame->kind]));
	put_part(&encoder->profile, PROFILE_FUNCTION, part);
	put_number(part, ANY_ID, id);
	put_number(part, LOCATION_MAPPING, ONLY_MAPPING);
	put_number(&encoder->inner, LINE_FUNCTION, id);
	put_part(part, LOCATION_LINE, &encoder->inner);
	put_part(&encoder->profile, PROFILE_LOCATION, part);
}

static void add_stack(struct encoder *encoder, const struct flame *flame,
		      const struct flame_stack *stack)
{
	struct message *part = &encoder->part;

	for (size_t i = stack->depth; i--;)
		put_varint(&encoder->inner, stack->frames[i] + 1);
	put_part(part, SAMPLE_LOCATIONS, &encoder->inner);
	if (flame->unit == FLAME_NS)
		put_number(part, SAMPLE_VALUE, stack->weight.count);
	put_number(part, SAMPLE_VALUE, stack->weight.total);
	if (flame->unit == FLAME_SAMPLES && flame->period_ns)
		put_number(part, SAMPLE_VALUE, stack->weight.total * flame->period_ns);
	put_part(&encoder->profile, PROFILE_SAMPLE, part);
}

/* Empties the message into the stream. */
static void compress_to(FILE *out, z_stream *stream, struct message *message, int flush)
{
	uint8_t buffer[BUFSIZ];

	stream->next_in = message->bytes;
	stream->avail_in = message->size;
	do {
		stream->next_out = buffer;
		stream->avail_out = sizeof(buffer);
		deflate(stream, flush);
		fwrite(buffer, 1, sizeof(buffer) - stream->avail_out, out);
	} while (!stream->avail_out);
	message->size = 0;
}

void pprof_write(FILE *out, const struct flame *flame)
{
	struct encoder encoder = { 0 };
	z_stream stream = { 0 };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		checked_allocation(NULL);
	add_header(&encoder, flame);
	for (size_t i = 0; i < flame->nr_frames; i++) {
		add_frame(&encoder, &flame->frames[i], i + 1);
		compress_to(out, &stream, &encoder.profile, Z_NO_FLUSH);
	}
	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		add_stack(&encoder, flame, stack);
		compress_to(out, &stream, &encoder.profile, Z_NO_FLUSH);
	}
	compress_to(out, &stream, &encoder.profile, Z_FINISH);
	deflateEnd(&stream);
	free(encoder.profile.bytes);
	free(encoder.part.bytes);
	free(encoder.inner.bytes);
}
