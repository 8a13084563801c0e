/* SPDX-License-Identifier: GPL-2.0 */
/* An open x86-64 ELF program or library. Addresses are the file's own, as nm prints them. */
#ifndef ORACTL_TARGET_BINARY_H
#define ORACTL_TARGET_BINARY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_id {
	dev_t device;
	ino_t inode;
};

struct binary {
	int fd; /* the descriptor that was parsed: give this one to the kernel */
	char *path; /* for display only, as the file's users see it; traced text */
	bool deleted; /* it was deleted or replaced: no new process will use it */
	struct file_id id; /* from stat() */
	struct file_id mapped_id; /* as /proc/PID/maps shows it; differs on overlayfs and btrfs */
	struct image *image; /* private to target/ */
};

/*
 * Opens exactly this path, which may be a link in /proc; target.h resolves what users type. Debug
 * files are looked for in the root of the process @owner, or in ours if that is 0.
 */
struct binary *binary_open(const char *path, pid_t owner);

/* Opens a path as the process @owner sees it, never leaving its root. */
struct binary *binary_open_in_root(const char *path, pid_t owner);
void binary_close(struct binary *binary);

/* The file offset of an address in executable file bytes. Any other address is refused. */
int binary_code_offset(const struct binary *binary, uint64_t address, uint64_t *offset);

static inline bool file_id_equal(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

#endif
