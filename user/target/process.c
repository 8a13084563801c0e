// SPDX-License-Identifier: GPL-2.0
#include "target/process.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/vfs.h>

#include "target/image.h"
#include "target/proc.h"
#include "util/alloc.h"

pid_t process_of_thread(pid_t id)
{
	if (id <= 0)
		return fail("%d is not a process id", id);
	return (pid_t)proc_status_number(id, "Tgid:");
}

int process_user(pid_t pid, uid_t *user)
{
	char *ids __free = proc_status_text(pid, "Uid:");
	char *effective;

	if (!ids)
		return -1;
	(void)!strtoul(ids, &effective, 10);
	*user = strtoul(effective, NULL, 10);
	return 0;
}

static bool status_lists(pid_t pid, const char *label, unsigned long wanted)
{
	char *list __free = proc_status_text(pid, label);

	for (char *at = list, *end; at; at = end) {
		unsigned long number = strtoul(at, &end, 10);

		if (end == at)
			break;
		if (number == wanted)
			return true;
	}
	return false;
}

bool process_is_in_group(pid_t pid, gid_t group)
{
	return status_lists(pid, "Gid:", group) || status_lists(pid, "Groups:", group);
}

static int fail_unmapped(pid_t pid, const struct binary *binary)
{
	return fail("process %d has not loaded this %s", pid, binary->path);
}

/* Segments may share a page of the file, so permissions tell which one a mapping shows. */
static bool bias_from(const struct image *image, const struct mapping *mapping, uint64_t *bias)
{
	uint32_t flag = mapping->executable ? PF_X : mapping->writable ? PF_W : 0;
	bool found = false;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flag) &&
		    mapping->offset >= (segment->p_offset & PAGE_MASK) &&
		    mapping->offset < segment->p_offset + segment->p_filesz) {
			*bias = mapping->start - mapping->offset + segment->p_offset -
				segment->p_vaddr;
			found = true;
		}
	}
	return found;
}

int process_load_bias(pid_t pid, const struct binary *binary, uint64_t *bias)
{
	struct mapping mapping;
	struct maps maps __maps;

	if (maps_open(&maps, pid))
		return -1;
	while (maps_next(&maps, &mapping))
		if (file_id_equal(mapping.id, binary->mapped_id) && !mapping.shared &&
		    bias_from(binary->image, &mapping, bias))
			return 0;
	return fail_unmapped(pid, binary);
}

int process_check_site(pid_t pid, const struct binary *binary, const struct site *site)
{
	struct statfs file_system;
	struct mapping mapping;
	struct maps maps __maps;
	bool loaded = false;

	if (maps_open(&maps, pid))
		return -1;
	if (!fstatfs(binary->fd, &file_system) && file_system.f_type == HUGETLBFS_MAGIC)
		return fail("%s is on hugetlbfs, where the kernel sets no breakpoints",
			    binary->path);
	while (maps_next(&maps, &mapping)) {
		if (!file_id_equal(mapping.id, binary->mapped_id))
			continue;
		loaded = true;
		if (!mapping.executable || site->file_offset < mapping.offset ||
		    site->file_offset - mapping.offset >= mapping.end - mapping.start)
			continue;
		if (mapping.shared || mapping.writable)
			return fail(
				"process %d maps the code of %s as %s, and the kernel sets no breakpoints in such code",
				pid, binary->path, mapping.shared ? "shared" : "writable");
		return 0;
	}
	if (!loaded)
		return fail_unmapped(pid, binary);
	return fail(
		"process %d does not run the code at 0x%" PRIx64
		" from %s, so a probe cannot fire; if it copies its code to anonymous or huge pages, restart it without that",
		pid, site->address, binary->path);
}

bool process_try_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
	struct iovec there = { (void *)address, size }, here = { buffer, size };
	ssize_t done = process_vm_readv(pid, &here, 1, &there, 1, 0);

	if (done < 0 && errno == ESRCH)
		done = process_vm_readv(proc_find_live_thread(pid), &here, 1, &there, 1, 0);
	if (done >= 0)
		errno = EFAULT;
	return done == (ssize_t)size;
}

int process_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	if (process_try_read(pid, address, buffer, size))
		return 0;
	if (errno != EFAULT)
		return proc_fail(pid);
	return fail("process %d has no %zu readable bytes at 0x%" PRIx64, pid, size, address);
}

int process_read_string(pid_t pid, uint64_t address, char *buffer, size_t size)
{
	/* Page by page, since the string may end just before an unreadable one. */
	for (size_t done = 0, step; done < size; done += step) {
		step = PAGE_SIZE - (address + done) % PAGE_SIZE;
		if (step > size - done)
			step = size - done;
		if (process_read(pid, address + done, buffer + done, step)) {
			buffer[done] = '\0';
			return -1;
		}
		if (memchr(buffer + done, '\0', step))
			return 0;
	}
	if (size)
		buffer[size - 1] = '\0';
	return 1;
}
