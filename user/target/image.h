/* SPDX-License-Identifier: GPL-2.0 */
/* Private to target/: bounded access to the parts of a mapped ELF file. */
#ifndef ORACTL_TARGET_IMAGE_H
#define ORACTL_TARGET_IMAGE_H

#include <elfutils/libdw.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "target/table.h"

/* A function on which a return probe is unsafe. */
struct fragile_function {
	uint64_t address;
	const char *reason;
};

struct image {
	uint8_t *bytes;
	size_t size;
	Elf *elf;
	const Elf64_Ehdr *header;
	const Elf64_Phdr *segments;
	size_t segment_count;
	pid_t owner; /* the process whose root holds related files; 0 for ours */
	struct table symtab, dynsym;
	struct image *debug;
	bool debug_sought;
	Dwarf_CFI *cfi; /* opened on first use */
	struct fragile_function *fragile;
	size_t fragile_count;
};

/* @name is for messages. The descriptor need not stay open. */
struct image *image_open(int fd, const char *name, pid_t owner);
void image_close(struct image *image);

/* Gives back the pages that were read. Pointers into the file stay valid. */
void image_shed_pages(const struct image *image);

/* .dynsym, or NULL if .symtab is whole and so repeats it: then one pass answers a miss, not two. */
struct table *image_further_symbols(struct image *image);

/* The separate debug file, or NULL. */
struct image *image_debug(struct image *image);

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);

/* The file's bytes from an address to the end of its segment, which must have @flag; or NULL. */
const uint8_t *image_bytes_at(const struct image *image, uint64_t address, uint32_t flag,
			      size_t *size);

Elf_Scn *image_section_of_type(const struct image *image, uint32_t type);
Elf_Scn *image_section(const struct image *image, const char *name);

/* Steps through the dynamic section's entries of one tag. @cursor starts at 0. */
const Elf64_Dyn *image_next_dynamic(const struct image *image, int64_t tag, size_t *cursor);
const char *image_dynamic_string(const struct image *image, const Elf64_Dyn *entry);

/* Steps through a section's notes of one owner and type, giving each body. @cursor starts at 0. */
const char *image_next_note(Elf_Scn *section, const char *owner, uint32_t type, size_t *cursor,
			    size_t *size);

/* A main program, as opposed to a library. */
bool image_is_program(const struct image *image);

#endif
