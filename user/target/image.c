// SPDX-License-Identifier: GPL-2.0
#include "target/image.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/mapped.h"
#include "target/root.h"
#include "util/alloc.h"

#define MAX_BUILD_ID 64

static int check_header(int fd, const char *name)
{
	Elf64_Ehdr header = { 0 };
	ssize_t size = pread(fd, &header, sizeof(header), 0);

	if (size < 0)
		return fail("cannot read %s: %s", name, strerror(errno));
	if (!memcmp(header.e_ident, "#!", 2))
		return fail("%s is a script; name the program that it runs, or use --pid", name);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return fail("%s is not an ELF program or library", name);
	if (header.e_ident[EI_CLASS] == ELFCLASS32)
		return fail("%s is a 32-bit file; only x86-64 can be probed", name);
	if (size != sizeof(header))
		return fail("%s is truncated", name);
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_machine != EM_X86_64)
		return fail("%s is for another processor; only x86-64 can be probed", name);
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return fail("%s is an object or core file, not a program or library", name);
	/* Only object files need the extended counts, for which libelf allocates without limit. */
	if ((header.e_shoff && !header.e_shnum) || header.e_phnum == PN_XNUM)
		return fail("%s has more than 65,534 sections or segments", name);
	if (header.e_phoff % sizeof(uint64_t) || header.e_shoff % sizeof(uint64_t))
		return fail("%s is damaged: its headers are misaligned", name);
	return 0;
}

static int parse(struct image *image, const char *name)
{
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->bytes, image->size);
	image->header = elf64_getehdr(image->elf);
	if (image->header)
		image->segments = elf64_getphdr(image->elf);
	if (!image->segments || elf_getphdrnum(image->elf, &image->segment_count))
		return fail("%s is truncated or damaged: its program headers are unreadable", name);
	if (image->header->e_shoff > image->size ||
	    image->header->e_shnum > (image->size - image->header->e_shoff) / sizeof(Elf64_Shdr))
		return fail("%s is truncated: its section headers lie past its end", name);
	return 0;
}

Elf_Scn *image_section_of_type(const struct image *image, uint32_t type)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);

		if (header && header->sh_type == type)
			break;
	}
	return section;
}

struct image *image_open(int fd, const char *name, pid_t owner)
{
	struct image *image;
	struct stat status;
	void *bytes = NULL;

	if (check_header(fd, name))
		return NULL;
	/* Mapped here: if libelf's own mmap() failed, it would read the whole file instead. */
	if (!fstat(fd, &status))
		bytes = mapped_open(fd, status.st_size);
	if (!bytes) {
		error_record("cannot map %s: %s", name, strerror(errno));
		return NULL;
	}
	image = xcalloc(1, sizeof(*image));
	image->bytes = bytes;
	image->size = status.st_size;
	image->owner = owner;
	if (parse(image, name) ||
	    table_init(&image->symtab, image, image_section_of_type(image, SHT_SYMTAB), name) ||
	    table_init(&image->dynsym, image, image_section_of_type(image, SHT_DYNSYM), name)) {
		image_close(image);
		return NULL;
	}
	return image;
}

void image_close(struct image *image)
{
	while (image) {
		struct image *debug = image->debug;

		table_free(&image->symtab);
		table_free(&image->dynsym);
		free(image->fragile);
		dwarf_cfi_end(image->cfi);
		elf_end(image->elf);
		mapped_close(image->bytes);
		free(image);
		image = debug;
	}
}

void image_shed_pages(const struct image *image)
{
	madvise(image->bytes, image->size, MADV_DONTNEED);
}

struct table *image_further_symbols(struct image *image)
{
	return image->symtab.global_count < image->dynsym.global_count ? &image->dynsym : NULL;
}

static char *build_id(const struct image *image)
{
	size_t cursor = 0, size;
	const char *id = image_next_note(image_section(image, ".note.gnu.build-id"), "GNU",
					 NT_GNU_BUILD_ID, &cursor, &size);
	char *text;

	if (!id || size < 2 || size > MAX_BUILD_ID)
		return NULL;
	text = xcalloc(2 * size + 1, 1);
	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", (uint8_t)id[i]);
	return text;
}

static struct image *open_debug(const char *id, pid_t owner)
{
	char *path __free = xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	int fd __close = root_open(owner, path);
	struct image *debug = fd < 0 ? NULL : image_open(fd, path, owner);
	char *debug_id __free = debug ? build_id(debug) : NULL;

	if (debug_id && !strcmp(debug_id, id))
		return debug;
	image_close(debug);
	return NULL;
}

struct image *image_debug(struct image *image)
{
	if (!image->debug_sought) {
		char *id __free = build_id(image);

		image->debug = id ? open_debug(id, image->owner) : NULL;
		/* The build id makes the host's copy as good as a container's. */
		if (id && !image->debug && image->owner)
			image->debug = open_debug(id, 0);
		image->debug_sought = true;
	}
	return image->debug;
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}

const uint8_t *image_bytes_at(const struct image *image, uint64_t address, uint32_t flag,
			      size_t *size)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & flag) ||
		    address < segment->p_vaddr || into >= segment->p_filesz)
			continue;
		if (segment->p_offset > image->size ||
		    segment->p_filesz > image->size - segment->p_offset)
			return NULL;
		*size = segment->p_filesz - into;
		return image->bytes + segment->p_offset + into;
	}
	return NULL;
}

Elf_Scn *image_section(const struct image *image, const char *name)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		const char *found = header ? elf_strptr(image->elf, image->header->e_shstrndx,
							header->sh_name) :
					     NULL;

		if (found && !strcmp(found, name))
			break;
	}
	return section;
}

const Elf64_Dyn *image_next_dynamic(const struct image *image, int64_t tag, size_t *cursor)
{
	const Elf_Data *data = elf_getdata(image_section_of_type(image, SHT_DYNAMIC), NULL);

	if (!data || data->d_type != ELF_T_DYN)
		return NULL;
	while (*cursor < data->d_size / sizeof(Elf64_Dyn)) {
		const Elf64_Dyn *entry = (const Elf64_Dyn *)data->d_buf + (*cursor)++;

		if (entry->d_tag == DT_NULL)
			break;
		if (entry->d_tag == tag)
			return entry;
	}
	return NULL;
}

const char *image_dynamic_string(const struct image *image, const Elf64_Dyn *entry)
{
	return table_string(&image->dynsym, entry->d_un.d_val);
}

const char *image_next_note(Elf_Scn *section, const char *owner, uint32_t type, size_t *cursor,
			    size_t *size)
{
	Elf_Data *data = elf_getdata(section, NULL);
	size_t next, name, body;
	GElf_Nhdr note;

	while (data && (next = gelf_getnote(data, *cursor, &note, &name, &body))) {
		const char *bytes = data->d_buf;

		*cursor = next;
		if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
		    !memcmp(bytes + name, owner, note.n_namesz)) {
			*size = note.n_descsz;
			return bytes + body;
		}
	}
	return NULL;
}

bool image_is_program(const struct image *image)
{
	size_t flags_cursor = 0, name_cursor = 0;
	const Elf64_Dyn *flags = image_next_dynamic(image, DT_FLAGS_1, &flags_cursor);

	if (image->header->e_type == ET_EXEC || (flags && (flags->d_un.d_val & DF_1_PIE)))
		return true;
	/* Old linkers do not set the flag. libc can be run too, but it has a library's name. */
	return image_segment(image, PT_INTERP) &&
	       !image_next_dynamic(image, DT_SONAME, &name_cursor);
}
