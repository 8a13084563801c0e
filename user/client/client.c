// SPDX-License-Identifier: GPL-2.0
#include "client/client.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "oratrace/census.h"
#include "oratrace/stacks.h"
#include "util/alloc.h"
#include "util/units.h"

#define NAMES_IN_MESSAGE 20

/* Like fail(), but errno survives for the caller. */
#define refused(...)                       \
	({                                 \
		int error = errno;         \
		error_record(__VA_ARGS__); \
		errno = error;             \
		-1;                        \
	})

static int explain(struct client *client, const char *action)
{
	switch (errno) {
	case ENOENT:
		return refused("cannot %s: the probe is gone", action);
	case ESTALE:
		return refused("cannot %s: the probe was reset meanwhile", action);
	case ENOMEM:
		ioctl(client->fd, OT_IOC_MODULE_INFO, &client->module);
		return refused(
			"cannot %s: no memory; the module uses %s, and its memory_limit is %s\n"
			"delete or reset a probe, or raise the limit: "
			"echo MIB | sudo tee /sys/module/oratrace/parameters/memory_limit",
			action, show_bytes(client->module.memory_used).text,
			show_bytes(client->module.memory_limit).text);
	default:
		return refused("cannot %s: %s", action, strerror(errno));
	}
}

static int request(struct client *client, unsigned long number, void *argument, const char *action)
{
	return ioctl(client->fd, number, argument) < 0 ? explain(client, action) : 0;
}

int client_refresh(struct client *client)
{
	return request(client, OT_IOC_MODULE_INFO, &client->module, "query the module");
}

int client_calibrate(struct client *client, enum ot_trap trap, uint32_t ns)
{
	struct ot_calibration calibration = { .trap = trap, .ns = ns };

	return request(client, OT_IOC_CALIBRATE, &calibration, "calibrate the governor");
}

int client_create(struct client *client, struct ot_probe_spec *spec)
{
	spec->abi_version = OT_ABI_VERSION;
	if (!request(client, OT_IOC_CREATE, spec, "create the probe"))
		return 0;
	if (errno == EEXIST)
		return refused("the name '%s' is taken; choose another with --name, "
			       "or free it with oractl del-probe",
			       spec->name);
	if (errno == ENOSPC)
		return refused(
			"the module holds at most %d probes; remove one with oractl del-probe",
			OT_MAX_PROBES);
	return -1;
}

int client_add_site(struct client *client, struct ot_site_spec *site)
{
	site->error[0] = '\0';
	if (ioctl(client->fd, OT_IOC_ADD_SITE, site) >= 0)
		return 0;
	if (site->error[0])
		return refused("cannot probe %s: %s", site->name, site->error);
	if (errno == ENOSPC)
		return refused("a probe has at most %d sites; narrow the pattern", OT_MAX_SITES);
	return explain(client, "add a site to the probe");
}

int client_start(struct client *client, uint32_t probe)
{
	return request(client, OT_IOC_START, &probe, "start the probe");
}

int client_stop(struct client *client, uint32_t probe)
{
	return request(client, OT_IOC_STOP, &probe, "stop the probe");
}

int client_conclude(struct client *client, uint32_t probe)
{
	if (!request(client, OT_IOC_CONCLUDE, &probe, "look at the waiting threads"))
		return 0;
	return errno == EAGAIN ? 1 : -1;
}

int client_read_pending_io(struct client *client, struct ot_pending_io *pending)
{
	return request(client, OT_IOC_PENDING_IO, pending, "read the I/O in flight");
}

uint64_t client_get_sleep_ns(struct client *client, uint32_t tid)
{
	struct ot_sleep_time sleep_time = { .tid = tid };

	return ioctl(client->fd, OT_IOC_SLEEP_TIME, &sleep_time) ? 0 : sleep_time.ns;
}

int client_resume(struct client *client, uint32_t probe)
{
	return request(client, OT_IOC_RESUME, &probe, "resume the probe");
}

int client_reset(struct client *client, uint32_t probe)
{
	return request(client, OT_IOC_RESET, &probe, "reset the probe");
}

int client_delete(struct client *client, uint32_t probe)
{
	return request(client, OT_IOC_DELETE, &probe, "delete the probe");
}

static int probe_from(struct client *client, uint32_t least, struct ot_probe_info *info)
{
	memset(info, 0, sizeof(*info));
	info->id = least;
	return request(client, OT_IOC_PROBE_INFO, info, "query the probe");
}

int client_probe_info(struct client *client, uint32_t probe, struct ot_probe_info *info)
{
	if (probe_from(client, probe, info))
		return -1;
	if (info->id == probe)
		return 0;
	errno = ENOENT;
	return explain(client, "query the probe");
}

int client_site_info(struct client *client, uint32_t probe, uint32_t index,
		     struct ot_site_info *info)
{
	*info = (struct ot_site_info){ .probe = probe, .index = index };
	return request(client, OT_IOC_SITE_INFO, info, "query the probe's sites");
}

int client_list_probes(struct client *client, struct ot_probe_info **probes, size_t *count)
{
	struct ot_probe_info info;

	*probes = NULL;
	*count = 0;
	for (uint32_t least = 0; !probe_from(client, least, &info); least = info.id + 1)
		if (info.status.state != OT_STATE_STARTING)
			*array_push(*probes, *count) = info;
	return errno == ENOENT ? 0 : -1;
}

static int unknown_probe(const char *name, const struct ot_probe_info *probes, size_t count)
{
	if (!count)
		return fail(
			"no probe is named '%s', and there are none; add one with oractl add-probe",
			name);
	error_record("no probe is named '%s'; there %s: %s", name, count == 1 ? "is" : "are",
		     probes[0].spec.name);
	for (size_t i = 1; i < count && i < NAMES_IN_MESSAGE; i++)
		error_record("%s, %s", error_text(), probes[i].spec.name);
	if (count > NAMES_IN_MESSAGE)
		error_record("%s, and more in oractl list-probes", error_text());
	return -1;
}

int client_find_probe(struct client *client, const char *name, struct ot_probe_info *info)
{
	struct ot_probe_info *probes __free = NULL;
	size_t count;

	if (client_list_probes(client, &probes, &count))
		return -1;
	array_for_each(probe, probes, count)
		if (!strcmp(probe->spec.name, name)) {
			*info = *probe;
			return 0;
		}
	unknown_probe(name, probes, count);
	if (client->is_reader)
		error_record("%s\nonly root sees the probes that can show traced memory",
			     error_text());
	errno = ENOENT;
	return -1;
}

int client_read_rows(struct client *client, struct ot_read *read)
{
	return request(client, OT_IOC_READ_ROWS, read, "read the rows");
}

int client_read_blocks(struct client *client, struct ot_read *read)
{
	return request(client, OT_IOC_READ_BLOCKS, read, "read the block counts");
}

int client_read_text(struct client *client, struct ot_text_io *text)
{
	if (ioctl(client->fd, OT_IOC_READ_TEXT, text) >= 0)
		return 1;
	return errno == ENOENT ? 0 : explain(client, "read a text");
}

int client_add_label(struct client *client, uint32_t probe, uint64_t id, const char *label,
		     size_t length, uint16_t flags)
{
	struct ot_text_io text = {
		.probe = probe,
		.flags = flags | OT_TEXT_LABEL,
		.length = length,
		.id = id,
		.buffer = (uintptr_t)label,
	};

	return request(client, OT_IOC_ADD_LABEL, &text, "store a label");
}

int client_create_ring(struct client *client, uint32_t size)
{
	return request(client, OT_IOC_CREATE_RING, &size, "create the event rings");
}

int client_name_kernel_code(struct client *client, struct ot_kernel_name *asked)
{
	return request(client, OT_IOC_KERNEL_NAME, asked, "name the kernel's code");
}

int client_take_census(struct client *client, struct ot_census *census)
{
	return request(client, OT_IOC_CENSUS, census, "get the threads from the module");
}
