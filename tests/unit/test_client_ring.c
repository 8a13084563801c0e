// SPDX-License-Identifier: GPL-2.0
/* The ring reader, with this file in the module's place and a memory file as its device. */
#include "client/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "report_harness.h"
#include "util/units.h"

#define CPUS 7
#define SIZE OT_RING_MIN_SIZE
#define STRIDE ((size_t)OT_RING_HEADER_SIZE + SIZE)
#define LAG_NS (10 * NS_PER_MS) /* at most, from an event's time to its publication */

static char *rings;
static uint64_t now = NS_PER_SECOND;

int client_create_ring(struct client *client, uint32_t size)
{
	assert_int_equal(size, SIZE);
	assert_int_equal(ftruncate(client->fd, CPUS * STRIDE), 0);
	rings = mmap(NULL, CPUS * STRIDE, PROT_READ | PROT_WRITE, MAP_SHARED, client->fd, 0);
	return 0;
}

int client_refresh(struct client *client)
{
	client->module.now = now;
	return 0;
}

/* Every value of the event is its number on its CPU. Gives false if the ring is full. */
static bool emit(unsigned int cpu, uint64_t time, int64_t number)
{
	struct ot_ring_header *header = (void *)(rings + cpu * STRIDE);
	char *data = (char *)header + OT_RING_HEADER_SIZE;
	uint16_t nr_values = 1 + random_below(OT_MAX_OPERANDS);
	uint16_t size = sizeof(struct ot_event) + nr_values * sizeof(number);
	uint64_t to_end = SIZE - header->head % SIZE, skipped = to_end < size ? to_end : 0;
	struct ot_event *event;

	if (header->head + skipped + size - header->tail > SIZE)
		return false;
	if (skipped)
		memset(data + header->head % SIZE, OT_EVENT_WRAP, sizeof(event->size));
	event = (void *)(data + (header->head + skipped) % SIZE);
	*event = (struct ot_event){ .size = size, .nr_values = nr_values, .time = time };
	for (int i = 0; i < nr_values; i++)
		((int64_t *)(event + 1))[i] = number;
	header->head += skipped + size;
	return true;
}

TEST(every_event_comes_once_and_in_time_order)
{
	struct client client = { .fd = memfd_create("rings", 0), .module.cpus = CPUS };
	struct ring *ring __ring = ring_open(&client, SIZE);
	int64_t emitted[CPUS] = { 0 }, delivered[CPUS] = { 0 };
	uint64_t stamped[CPUS] = { 0 }, newest = 0;

	for (int rounds_left = 300; rounds_left--;) {
		/* Some batches are left unfinished. */
		uint64_t appetite =
			rounds_left && !random_below(4) ? random_below(100) : UINT64_MAX;
		const struct ot_event *event;
		unsigned int cpu;

		for (uint64_t events = random_below(3000); events--;) {
			uint64_t time = (now += random_below(40000)) - random_below(LAG_NS);

			cpu = random_below(1 + random_below(CPUS));
			stamped[cpu] = time > stamped[cpu] ? time : stamped[cpu];
			emitted[cpu] += emit(cpu, stamped[cpu], emitted[cpu]);
		}
		assert_int_equal(ring_poll(ring, !rounds_left), 0);
		while (appetite-- && (event = ring_next(ring, &cpu))) {
			assert_true(event->time >= newest);
			newest = event->time;
			assert_int_equal(event_values(event)[event->nr_values - 1],
					 delivered[cpu]++);
		}
	}
	assert_memory_equal(delivered, emitted, sizeof(emitted));
	assert_true(delivered[0] > SIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_comes_once_and_in_time_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
