/* SPDX-License-Identifier: GPL-2.0 */
/* The code that a process has mapped, for going from an address back to a function. */
#ifndef ORACTL_TARGET_CODE_H
#define ORACTL_TARGET_CODE_H

#include <libelf.h>

#include "target/binary.h"

#define VDSO_PATH "[vdso]"

struct code_mapping {
	uint64_t start, end, offset;
	struct file_id id; /* as /proc/PID/maps or stat() shows it; zero without a file */
	const char *path; /* as the process sees it; VDSO_PATH; "" for anonymous memory */
};

/* Visits the executable mappings. A path lasts for the call. */
typedef void mapping_visitor(void *context, const struct code_mapping *mapping);
int code_for_each_mapping(pid_t pid, mapping_visitor *visit, void *context);

/*
 * The very file of a mapping, or NULL, even if the process has exited. It holds no descriptor, and
 * has its separate debug file open already.
 */
struct binary *code_open(pid_t pid, const struct code_mapping *mapping);

/* The file's own address for an offset in its code. */
bool code_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);

bool code_holds(const struct binary *binary, uint64_t address);

typedef void segment_visitor(void *context, uint64_t address, uint64_t offset, uint64_t size);
void code_for_each_segment(const struct binary *binary, segment_visitor *visit, void *context);

size_t code_file_size(const struct binary *binary);

/* Visits the functions of all tables, aliases included. The names live as long as the binary. */
typedef void code_visitor(void *context, uint64_t address, uint64_t size, const char *name);
void code_for_each_function(struct binary *binary, code_visitor *visit, void *context);

/* Such a name without its __PGOSF<digits>_ prefix and @version. Allocated. */
char *code_plain_name(const char *name);

Elf *code_elf(const struct binary *binary);

#endif
