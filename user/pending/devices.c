// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "pending/pending.h"
#include "probe/catalog.h"
#include "util/alloc.h"
#include "util/file.h"

#define DEVICE_NAME_SIZE 32

/* Indexes among the numbers that follow a device's name. */
enum {
	DISKSTATS_READS = 0,
	DISKSTATS_WRITES = 4,
	DISKSTATS_IN_FLIGHT = 8,
	DISKSTATS_COUNTS
};

struct stalled_device {
	char name[DEVICE_NAME_SIZE];
	uint64_t completed_count; /* reads and writes */
	uint64_t since_ns; /* monotonic; it has completed nothing since */
};

/* A number that @text lacks is 0. */
static void parse_counts(char *text, uint64_t *counts, size_t length)
{
	for (size_t i = 0; i < length; i++)
		counts[i] = strtoull(text, &text, 10);
}

static uint64_t get_stall_start_ns(const struct stalled_devices *earlier,
				   const struct stalled_device *device, uint64_t now)
{
	array_for_each(old, earlier->devices, earlier->device_count)
		if (old->completed_count == device->completed_count &&
		    !strcmp(old->name, device->name))
			return old->since_ns;
	return now;
}

static void read_diskstats(struct stalled_devices *stalled)
{
	struct stalled_devices current = { .polled_ns = clock_ns(CLOCK_MONOTONIC) };
	FILE *file = fopen("/proc/diskstats", "re");
	char *line __free = NULL;
	size_t capacity = 0;

	while (file && getline(&line, &capacity, file) > 0) {
		struct stalled_device device = { 0 };
		uint64_t counts[DISKSTATS_COUNTS];
		int name_end = 0;

		if (sscanf(line, "%*s %*s %31s%n", device.name, &name_end) != 1)
			continue;
		parse_counts(line + name_end, counts, DISKSTATS_COUNTS);
		if (!counts[DISKSTATS_IN_FLIGHT])
			continue;
		device.completed_count = counts[DISKSTATS_READS] + counts[DISKSTATS_WRITES];
		device.since_ns = get_stall_start_ns(stalled, &device, current.polled_ns);
		*array_push(current.devices, current.device_count) = device;
	}
	if (file)
		fclose(file);
	stalled_devices_free(stalled);
	*stalled = current;
}

void stalled_devices_poll(struct stalled_devices *stalled)
{
	if (clock_ns(CLOCK_MONOTONIC) - stalled->polled_ns >= PENDING_POLL_NS)
		read_diskstats(stalled);
}

void stalled_devices_free(struct stalled_devices *stalled)
{
	free(stalled->devices);
}

int pending_io_collect(struct client *client, struct report_probe *probe)
{
	struct ot_pending_io *request __free = xcalloc(1, sizeof(*request));

	request->probe = probe->info.id;
	request->min_age_ns = PENDING_MIN_AGE_NS;
	if (client_read_pending_io(client, request))
		return -1;
	probe->pending = (struct pending_table){ .key_names = { "device", "op" } };
	array_for_each(group, request->groups, request->group_count) {
		char device[OT_MAX_TEXT + 1] = "";
		struct ot_text_io text = { .probe = request->probe,
					   .id = group->device,
					   .buffer = (uintptr_t)device };
		int is_found = group->device ? client_read_text(client, &text) : 0;
		struct pending_row *row;

		if (is_found < 0)
			return -1;
		row = pending_get_row(&probe->pending, is_found ? device : NULL,
				      io_ops[group->op].text);
		row->count += group->count;
		row->oldest_ns = MAX(row->oldest_ns, group->oldest_ns);
	}
	return 0;
}

/* Allocated. sysfs writes a '/' in a device's name as '!'. */
static char *get_attribute_path(const char *device, const char *attribute)
{
	char *name __free = xstrdup(device);

	for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
		*slash = '!';
	return xasprintf("/sys/block/%s/%s", name, attribute);
}

static bool has_attribute(const char *device, const char *attribute)
{
	char *path __free = get_attribute_path(device, attribute);

	return !access(path, F_OK);
}

/* Fills @counts by OT_IO_READ and OT_IO_WRITE. Returns false for a partition. */
static bool read_in_flight(const char *device, uint64_t counts[2])
{
	char *path __free = get_attribute_path(device, "inflight");
	char *text __free = file_text_after(path, "");

	if (text)
		parse_counts(text, counts, 2);
	return text;
}

/*
 * Older md ends a bio without a trace, which leaves its record open for ever. The device mapper
 * traces every end, and holds bios back before the kernel counts them as in flight.
 */
static void drop_untraced_ends(struct pending_table *table)
{
	size_t kept_count = 0;

	array_for_each(row, table->rows, table->row_count) {
		uint64_t counts[2];

		if (row->key[0] && !has_attribute(row->key[0], "dm") &&
		    read_in_flight(row->key[0], counts))
			row->count = MIN(row->count, counts[OT_IO_READ] + counts[OT_IO_WRITE]);
		if (row->count)
			table->rows[kept_count++] = *row;
		else
			array_for_each(key, row->key, PENDING_KEYS)
				free(*key);
	}
	table->row_count = kept_count;
}

static void add_stalled_device(struct pending_table *table, const struct stalled_device *device,
			       uint64_t age_ns)
{
	uint64_t counts[2];

	if (age_ns < PENDING_MIN_AGE_NS || !read_in_flight(device->name, counts))
		return;
	for (int op = OT_IO_READ; op <= OT_IO_WRITE; op++) {
		struct pending_row *row;

		if (!counts[op])
			continue;
		row = pending_get_row(table, device->name, io_ops[op].text);
		row->count = MAX(row->count, counts[op]);
		row->oldest_ns = MAX(row->oldest_ns, age_ns);
	}
}

void pending_io_reconcile(struct pending_table *table, bool is_disk_layer,
			  struct stalled_devices *stalled)
{
	if (!is_disk_layer)
		drop_untraced_ends(table);
	if (!stalled)
		return;
	read_diskstats(stalled);
	array_for_each(device, stalled->devices, stalled->device_count)
		if (has_attribute(device->name, "mq") == is_disk_layer)
			add_stalled_device(table, device, stalled->polled_ns - device->since_ns);
}
