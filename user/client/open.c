// SPDX-License-Identifier: GPL-2.0
/* Opens the device, or finds out why it cannot be opened. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/client.h"
#include "client/installation.h"
#include "util/alloc.h"

#define DEVICE "/dev/" OT_DEVICE_NAME
#define LOOSE_DEVICE "/proc/" OT_DEVICE_NAME "/.control"

static const char *obstacle_to_loading(void)
{
	if (kernel_refuses_modules())
		return "\nkernel.modules_disabled is set, so no module can load until the next boot";
	if (kernel_wants_signatures())
		return "\nthis kernel loads only signed modules (Secure Boot or lockdown); if it rejects the key,"
		       "\nenrol DKMS's key and reboot: " ENROL_KEY;
	return "";
}

static void explain_missing_module(void)
{
	struct utsname kernel;

	uname(&kernel);
	if (module_is_installed(kernel.release))
		error_record("the oratrace module is not loaded; run: sudo modprobe oratrace%s",
			     obstacle_to_loading());
	else
		error_record(
			"the oratrace module is not loaded, and not installed for kernel %s\n"
			"in oratrace's source folder, run: sudo make install && sudo modprobe oratrace\n"
			"or, to install nothing: make && sudo insmod kmod/oratrace.ko%s",
			kernel.release, obstacle_to_loading());
}

static void explain_refusal(void)
{
	gid_t readers = module_reader_group();

	if (geteuid() && readers && group_member(readers))
		error_record("this needs root, so run it with sudo; "
			     "your group may read probes, with oractl report and list-probes");
	else if (geteuid())
		error_record("only root may use " DEVICE "; run the command with sudo");
	else if (kernel_forbids_tracing())
		error_record("the kernel is in lockdown=confidentiality, which forbids tracing; "
			     "boot with lockdown=integrity");
	else
		error_record(
			"even root may not open " DEVICE " from here; "
			"run oractl with sudo on the host itself, outside any container or sandbox");
}

static void explain_open_error(int error)
{
	if (error == EACCES || error == EPERM)
		explain_refusal();
	else if (error != ENOENT && error != ENODEV && error != ENXIO)
		error_record("cannot open " DEVICE ": %s", strerror(error));
	else if (!module_is_loaded())
		explain_missing_module();
	else
		error_record("the module is loaded, but " DEVICE " is missing here; "
			     "run oractl on the host, or pass the device into the container");
}

static int check_version(struct client *client)
{
	/* Another version's request may have another size, and so another number. */
	if (client_refresh(client) && errno != ENOTTY)
		return -1;
	if (client->module.abi_version == OT_ABI_VERSION)
		return 0;
	return fail(
		"the loaded module (%s) does not have the interface of this oractl (%s, ABI %d)\n"
		"install both from one release, then run: " RELOAD_MODULE,
		client->module.version[0] ? client->module.version : "unknown version",
		ORATRACE_VERSION, OT_ABI_VERSION);
}

bool client_is_offered(void)
{
	return !access(DEVICE, R_OK | W_OK);
}

static struct client *open_device(const char *path, bool only_reads)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	bool is_reader = fd < 0 && errno == EACCES && only_reads;
	struct client *client;

	if (is_reader)
		fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		explain_open_error(errno);
		return NULL;
	}
	client = xcalloc(1, sizeof(*client));
	client->fd = fd;
	client->is_reader = is_reader;
	if (check_version(client))
		client_close(&client);
	return client;
}

struct client *client_open(void)
{
	return open_device(DEVICE, false);
}

struct client *client_open_to_read(void)
{
	return open_device(DEVICE, true);
}

struct client *client_open_loosely(void)
{
	return open_device(LOOSE_DEVICE, false);
}

void client_close(struct client **client)
{
	if (*client)
		close((*client)->fd);
	free(*client);
	*client = NULL;
}
