// SPDX-License-Identifier: GPL-2.0
#include "sources/transfer.h"

#include <linux/compat.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/uio.h>

/* One system call can pass 4,096 such arrays, with preemption off. */
#define MAX_VECTORS 64

static noinline u64 name_file_system(struct ot_cpu *cpu, const struct super_block *super)
{
	u64 name[OT_DISK_NAME_WORDS] = { 0 };

	memcpy(name, super->s_type->name, strnlen(super->s_type->name, sizeof(name) - 1));
	return ot_device_id(cpu, (const char *)name);
}

/* An open file pins its file system and its device, and so the disk. */
u64 ot_file_device(struct ot_cpu *cpu, const struct file *file)
{
	/* For a device node this is the device's own inode, and not the node's. */
	struct inode *inode = file->f_mapping->host ?: file_inode(file);
	const struct super_block *super = inode->i_sb;
	const struct block_device *device =
		super->s_magic == BDEVFS_MAGIC ? I_BDEV(inode) : super->s_bdev;

	return likely(device) ? ot_disk_id(cpu, device->bd_disk) : name_file_system(cpu, super);
}

/* Neither call sleeps: if ours is the last reference, the file closes on the way to user space. */
u64 ot_descriptor_device(struct ot_cpu *cpu, unsigned int fd)
{
	struct fd held = fdget(fd);
	u64 device = likely(ot_fd_file(held)) ? ot_file_device(cpu, ot_fd_file(held)) : 0;

	fdput(held);
	return device;
}

u64 ot_vector_bytes(const struct ot_site *site, u64 address, u64 count)
{
	u64 sum = 0, length;

	if (!(site->uses & OT_USES_FIELD(OT_FIELD_BYTES)) || count > MAX_VECTORS ||
	    in_compat_syscall())
		return OT_BYTES_UNKNOWN;
	for (; count; count--, address += sizeof(struct iovec)) {
		if (!ot_user_word(address + offsetof(struct iovec, iov_len), &length))
			return OT_BYTES_UNKNOWN;
		sum += length;
	}
	return sum;
}
