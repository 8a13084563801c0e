/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a probe's uprobes are in. The functions need the probe's lock. */
#ifndef OT_SOURCES_FILE_H
#define OT_SOURCES_FILE_H

#include <linux/llist.h>
#include <linux/path.h>

#include "site.h"

struct ot_file {
	struct list_head link;
	struct path path;
	struct inode *inode; /* beneath any overlay, which is the one that processes map */
	struct file *reader;
	struct llist_head page_hashes; /* grows under the probe's lock; read without it */
	s64 verified_mtime; /* ns; the mtime at which the pages last matched their hashes */
	bool is_changed; /* final */
	bool needs_rearming; /* a breakpoint was withheld while the mtime was unverified */
	loff_t size;
	u64 place; /* the hash of its path within its file system */
	bool superseded;
};

/* The probe's entry for spec->fd, made if need be. Hashes the page at spec->offset. */
struct ot_file *ot_file_get(struct ot_probe *probe, struct ot_site_spec *spec);

/*
 * False once it was written in place: its offsets then mean nothing, and must get no breakpoint.
 * Reads the file if its mtime has changed.
 */
bool ot_file_unchanged(struct ot_file *file);

/* The same for one site, for the uprobe filter: it needs no lock and starts no I/O. */
bool ot_file_admits_breakpoint(struct ot_file *file, u64 offset);

void ot_file_path(const struct ot_file *file, char *text, size_t size);
bool ot_files_stale(struct ot_probe *probe, char reason[OT_MESSAGE_SIZE]);
void ot_files_retire_changed(struct ot_probe *probe);
void ot_files_free(struct ot_probe *probe);

#endif
