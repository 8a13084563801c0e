// SPDX-License-Identifier: GPL-2.0
#include "client/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/units.h"

/* Longer than a CPU takes from stamping an event to publishing it, even in a virtual machine. */
#define SLACK_NS (20 * NS_PER_MS)

/* The writer reads the tail's cache line, so the reader moves it in large steps. */
#define RELEASE_STEP (OT_RING_MIN_SIZE / 8)

/* One CPU's ring, as far as this batch reads it. */
struct lane {
	struct ot_ring_header *header;
	const struct ot_event *event; /* the one at .tail */
	uint64_t time;
	uint64_t head;
	uint64_t tail;
	uint64_t released;
};

struct ring {
	struct client *client;
	char *map;
	size_t map_size;
	uint32_t size;
	uint64_t horizon; /* later events belong to a later batch */
	struct lane *lanes;
	unsigned int nr_lanes;
	struct lane **heap; /* the lanes that have an event, the oldest on top */
	unsigned int heap_size;
	bool top_is_out; /* the caller holds the top lane's event */
};

struct ring *ring_open(struct client *client, uint32_t size)
{
	size_t stride = OT_RING_HEADER_SIZE + (size_t)size, map_size = stride * client->module.cpus;
	struct ring *ring;
	char *map;

	if (client_create_ring(client, size))
		return NULL;
	map = mmap(NULL, map_size, PROT_READ | PROT_WRITE, MAP_SHARED, client->fd, 0);
	if (map == MAP_FAILED) {
		error_record("cannot map the event rings: %s", strerror(errno));
		return NULL;
	}
	ring = xcalloc(1, sizeof(*ring));
	ring->client = client;
	ring->map = map;
	ring->map_size = map_size;
	ring->size = size;
	ring->nr_lanes = client->module.cpus;
	ring->lanes = xcalloc(ring->nr_lanes, sizeof(struct lane));
	ring->heap = xcalloc(ring->nr_lanes, sizeof(struct lane *));
	for (unsigned int cpu = 0; cpu < ring->nr_lanes; cpu++)
		ring->lanes[cpu].header = (void *)(map + cpu * stride);
	return ring;
}

void ring_close(struct ring **ring)
{
	if (!*ring)
		return;
	munmap((*ring)->map, (*ring)->map_size);
	free((*ring)->lanes);
	free((*ring)->heap);
	free(*ring);
	*ring = NULL;
}

static void release(struct lane *lane)
{
	if (lane->released == lane->tail)
		return;
	lane->released = lane->tail;
	__atomic_store_n(&lane->header->tail, lane->tail, __ATOMIC_RELEASE);
}

/* Finds the lane's next event in this batch. */
static bool peek(const struct ring *ring, struct lane *lane)
{
	const char *data = (const char *)lane->header + OT_RING_HEADER_SIZE;

	while (lane->tail < lane->head) {
		uint32_t offset = lane->tail & (ring->size - 1);

		lane->event = (const void *)(data + offset);
		if (lane->event->size == OT_EVENT_WRAP) {
			lane->tail += ring->size - offset;
			continue;
		}
		lane->time = lane->event->time;
		if (lane->time <= ring->horizon)
			return true;
		break;
	}
	release(lane);
	return false;
}

static void sift_down(struct ring *ring, unsigned int at)
{
	struct lane **heap = ring->heap, *lane = heap[at];

	for (unsigned int child; (child = 2 * at + 1) < ring->heap_size; at = child) {
		if (child + 1 < ring->heap_size && heap[child + 1]->time < heap[child]->time)
			child++;
		if (lane->time <= heap[child]->time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = lane;
}

static void take_back_top(struct ring *ring)
{
	struct lane *lane = ring->heap[0];

	if (!ring->top_is_out)
		return;
	ring->top_is_out = false;
	lane->tail += lane->event->size;
	if (!peek(ring, lane))
		ring->heap[0] = ring->heap[--ring->heap_size];
	else if (lane->tail - lane->released >= RELEASE_STEP)
		release(lane);
	sift_down(ring, 0);
}

bool ring_is_empty(const struct ring *ring)
{
	array_for_each(lane, ring->lanes, ring->nr_lanes)
		if (__atomic_load_n(&lane->header->head, __ATOMIC_RELAXED) != lane->tail)
			return false;
	return true;
}

int ring_poll(struct ring *ring, bool is_last)
{
	take_back_top(ring);
	/* The clock is read before the heads, so that they cover all that is older. */
	if (client_refresh(ring->client))
		return -1;
	ring->horizon = is_last ? UINT64_MAX : ring->client->module.now - SLACK_NS;
	ring->heap_size = 0;
	array_for_each(lane, ring->lanes, ring->nr_lanes) {
		lane->head = __atomic_load_n(&lane->header->head, __ATOMIC_ACQUIRE);
		if (peek(ring, lane))
			ring->heap[ring->heap_size++] = lane;
	}
	for (unsigned int at = ring->heap_size / 2; at--;)
		sift_down(ring, at);
	return 0;
}

const struct ot_event *ring_next(struct ring *ring, unsigned int *cpu)
{
	take_back_top(ring);
	if (!ring->heap_size)
		return NULL;
	ring->top_is_out = true;
	*cpu = ring->heap[0] - ring->lanes;
	return ring->heap[0]->event;
}
