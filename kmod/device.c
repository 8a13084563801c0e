// SPDX-License-Identifier: GPL-2.0
/* /dev/oratrace: checks who asks, copies each request in and out, and hands it on. */
#include "device.h"

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "access.h"
#include "census.h"
#include "pending.h"
#include "read.h"
#include "ring.h"
#include "site.h"
#include "sleep_time.h"
#include "sources/offcpu.h"
#include "stack.h"

struct client {
	struct ot_ring *ring; /* set once */
	struct ot_cursor cursor;
};

struct request {
	unsigned int number;
	/* One of these. For the last two, the argument starts with a probe's id. */
	int (*serve)(struct client *client, void *argument);
	int (*serve_probe)(struct client *client, struct ot_probe *probe, void *argument);
	int (*control)(struct ot_probe *probe);
	bool for_readers; /* it changes nothing, and tells only of probes that they may see */
};

static int module_info(struct client *client, void *argument)
{
	ot_module_info(argument);
	return 0;
}

static int calibrate(struct client *client, void *argument)
{
	return ot_governor_calibrate(argument);
}

static int create(struct client *client, void *argument)
{
	struct ot_probe_spec *spec = argument;
	struct ot_probe *probe = ot_probe_create(spec, client, READ_ONCE(client->ring));
	int error = PTR_ERR_OR_ZERO(probe);

	if (error)
		return error;
	error = ot_probe_publish(probe);
	spec->id = probe->spec.id;
	ot_probe_put(probe);
	return error;
}

static int probe_info(struct client *client, void *argument)
{
	struct ot_probe_info *info = argument;
	struct ot_probe *probe;

	if (info->reserved)
		return -EINVAL;
	probe = ot_probe_get_next_visible(info->id, capable(CAP_SYS_ADMIN));
	if (!probe)
		return -ENOENT;
	info->id = probe->spec.id;
	info->spec = probe->spec;
	ot_probe_status(probe, &info->status);
	ot_probe_put(probe);
	return 0;
}

static int create_ring(struct client *client, void *argument)
{
	struct ot_ring *ring = ot_ring_create(*(u32 *)argument);

	if (IS_ERR(ring))
		return PTR_ERR(ring);
	if (!cmpxchg(&client->ring, NULL, ring))
		return 0;
	ot_ring_put(ring);
	return -EEXIST;
}

static int take_census(struct client *client, void *argument)
{
	return ot_take_census(argument);
}

static int kernel_name(struct client *client, void *argument)
{
	ot_name_kernel_code(argument);
	return 0;
}

static int get_sleep_time(struct client *client, void *argument)
{
	return ot_get_sleep_time(argument);
}

static int read_pending_io(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_read_pending_io(probe, argument);
}

static int add_site(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_site_add(probe, client, argument);
}

static int start(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_probe_start(probe, client);
}

static int site_info(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_site_describe(probe, argument);
}

static int read_rows(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_read_rows(probe, argument, &client->cursor);
}

static int read_blocks(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_read_blocks(probe, argument);
}

static int read_text(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_read_text(probe, argument);
}

static int add_label(struct client *client, struct ot_probe *probe, void *argument)
{
	return ot_add_label(probe, argument);
}

static const struct request requests[] = {
	{ OT_IOC_MODULE_INFO, .serve = module_info, .for_readers = true },
	{ OT_IOC_CALIBRATE, .serve = calibrate },
	{ OT_IOC_CREATE, .serve = create },
	{ OT_IOC_PROBE_INFO, .serve = probe_info, .for_readers = true },
	{ OT_IOC_CREATE_RING, .serve = create_ring },
	{ OT_IOC_CENSUS, .serve = take_census },
	{ OT_IOC_KERNEL_NAME, .serve = kernel_name },
	{ OT_IOC_SLEEP_TIME, .serve = get_sleep_time },
	{ OT_IOC_PENDING_IO, .serve_probe = read_pending_io },
	{ OT_IOC_ADD_SITE, .serve_probe = add_site },
	{ OT_IOC_START, .serve_probe = start },
	{ OT_IOC_SITE_INFO, .serve_probe = site_info, .for_readers = true },
	{ OT_IOC_READ_ROWS, .serve_probe = read_rows, .for_readers = true },
	{ OT_IOC_READ_BLOCKS, .serve_probe = read_blocks, .for_readers = true },
	{ OT_IOC_READ_TEXT, .serve_probe = read_text, .for_readers = true },
	{ OT_IOC_ADD_LABEL, .serve_probe = add_label },
	{ OT_IOC_CONCLUDE, .control = ot_offcpu_conclude },
	{ OT_IOC_STOP, .control = ot_probe_stop },
	{ OT_IOC_RESUME, .control = ot_throttle_resume },
	{ OT_IOC_RESET, .control = ot_probe_reset },
	{ OT_IOC_DELETE, .control = ot_probe_delete },
};

static int serve(const struct request *request, struct client *client, void *argument,
		 bool privileged)
{
	struct ot_probe *probe;
	int error;

	if (request->serve)
		return request->serve(client, argument);
	probe = ot_probe_get(*(u32 *)argument);
	if (!probe)
		return -ENOENT;
	if (!ot_probe_visible(probe, privileged))
		error = -ENOENT;
	else if (request->control)
		error = request->control(probe);
	else
		error = request->serve_probe(client, probe, argument);
	ot_probe_put(probe);
	return error;
}

static long device_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	const struct request *request = requests, *end = requests + ARRAY_SIZE(requests);
	void __user *user = (void __user *)address;
	/* Asked again, since a descriptor can be handed on or inherited. */
	bool privileged = capable(CAP_SYS_ADMIN);
	size_t size = _IOC_SIZE(number);
	void *argument;
	int error = -EFAULT;

	BUILD_BUG_ON(sizeof(struct ot_probe_info) > _IOC_SIZEMASK);
	BUILD_BUG_ON(sizeof(struct ot_pending_io) > _IOC_SIZEMASK);
	if (!privileged && !ot_is_reader())
		return -EPERM;
	while (request < end && request->number != number)
		request++;
	if (request == end)
		return -ENOTTY;
	if (!privileged && !request->for_readers)
		return -EPERM;
	argument = kvzalloc(size, GFP_KERNEL);
	if (!argument)
		return -ENOMEM;
	if (!(_IOC_DIR(number) & _IOC_WRITE) || !copy_from_user(argument, user, size)) {
		error = serve(request, file->private_data, argument, privileged);
		/* After a failure too, for the message in it. */
		if (_IOC_DIR(number) & _IOC_READ && copy_to_user(user, argument, size))
			error = -EFAULT;
	}
	kvfree(argument);
	return error;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct client *client = file->private_data;
	struct ot_ring *ring = READ_ONCE(client->ring);

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return ring ? ot_ring_map(ring, vma) : -ENODEV;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client;

	if (!ot_is_reader() && !capable(CAP_SYS_ADMIN))
		return -EPERM;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;
	file->private_data = client;
	mutex_init(&client->cursor.lock);
	/* In Linux 5.15, a seek in /proc would call the handler that we do not have. */
	return nonseekable_open(inode, file);
}

/* No request of this client is under way, so none of its probes is changing owner. */
static int device_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	ot_for_each_probe(probe)
		if (READ_ONCE(probe->owner) == client)
			ot_probe_delete(probe);
	ot_ring_put(client->ring);
	kfree(client);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.mmap = device_mmap,
};

/*
 * For the recorder, which is always running. Removing the file waits for the requests under way,
 * refuses later ones, and releases every descriptor, so unloading goes on as if all were closed. A
 * mapped ring has no callbacks, and keeps its pages by their own references.
 */
const struct ot_proc_ops ot_loose_operations =
	OT_PROC_OPS(device_open, device_release, device_ioctl, device_mmap);

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = OT_DEVICE_NAME,
	.fops = &operations,
};

int ot_device_init(void)
{
	/* A misc device cannot name its group, so device_open() is what keeps others out. */
	device.mode = ot_reader_gid ? 0644 : 0600;
	return misc_register(&device);
}

void ot_device_exit(void)
{
	misc_deregister(&device);
}
