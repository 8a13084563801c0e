/* SPDX-License-Identifier: GPL-2.0 */
/* Private to symbols/: what is known of one mapped file, for all the processes that map it. */
#ifndef ORACTL_SYMBOLS_FILE_H
#define ORACTL_SYMBOLS_FILE_H

#include <elfutils/libdw.h>

#include "symbols/ranges.h"
#include "symbols/space.h"
#include "util/index.h"

struct code_file {
	struct file_id id;
	struct file_version version;
	char *label; /* for an address without a symbol */
	struct binary *binary; /* NULL if it could not be opened */
	struct ranges functions;
	Dwarf_CFI *cfi;
	bool cfi_sought;
	bool is_mapped; /* a mark of symbols_collect() */
	Dwarf_Frame **frames;
	size_t nr_frames;
	struct index frame_index;
};

/* Addresses are the file's own. */
const char *file_name_at(struct code_file *file, uint64_t address);

/* How to find the caller from this address, or NULL. It lives until it is forgotten. */
Dwarf_Frame *file_frame_at(struct code_file *file, uint64_t address);
void file_forget_frames(struct code_file *file);

void file_free(struct code_file *file);

/* The open file whose code is at the address, which becomes the file's own; or NULL. */
struct code_file *space_file_at(const struct space *space, uint64_t *address);

#endif
