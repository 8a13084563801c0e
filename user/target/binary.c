// SPDX-License-Identifier: GPL-2.0
#include "target/binary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "target/image.h"
#include "target/proc.h"
#include "target/root.h"
#include "util/alloc.h"

/* Whatever the file system, other processes' maps show the file as our own do. */
static int find_mapped_id(struct binary *binary)
{
	uintptr_t address = (uintptr_t)binary->image->bytes;
	struct mapping mapping;
	struct maps maps __maps;

	if (maps_open(&maps, 0))
		return -1;
	while (maps_next(&maps, &mapping)) {
		if (mapping.start <= address && address < mapping.end) {
			binary->mapped_id = mapping.id;
			return 0;
		}
	}
	return fail("/proc/self/maps does not show %s", binary->path);
}

static int identify(struct binary *binary, const char *name)
{
	struct file_id literal;

	binary->path = root_path_of(binary->fd);
	if (!binary->path || !proc_file_id(binary->fd, "", &binary->id))
		return fail("cannot identify %s", name);
	/* A file's real name may end like the kernel's mark. */
	if (!proc_file_id(AT_FDCWD, binary->path, &literal) || !file_id_equal(literal, binary->id))
		binary->deleted = proc_strip_deleted(binary->path);
	return 0;
}

static struct binary *adopt(int fd, const char *name, pid_t owner)
{
	struct binary *binary;

	if (fd < 0)
		return NULL;
	binary = xcalloc(1, sizeof(*binary));
	binary->fd = fd;
	if (!identify(binary, name))
		binary->image = image_open(fd, binary->path, owner);
	if (binary->image && !find_mapped_id(binary))
		return binary;
	binary_close(binary);
	return NULL;
}

struct binary *binary_open(const char *path, pid_t owner)
{
	return adopt(root_open(0, path), path, owner);
}

struct binary *binary_open_in_root(const char *path, pid_t owner)
{
	return adopt(root_open(owner, path), path, owner);
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	image_close(binary->image);
	close(binary->fd);
	free(binary->path);
	free(binary);
}

int binary_code_offset(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	size_t size;
	const uint8_t *code = image_bytes_at(binary->image, address, PF_X, &size);

	if (!code)
		return fail("address 0x%" PRIx64 " is not in the code of %s", address,
			    binary->path);
	*offset = code - binary->image->bytes;
	return 0;
}
