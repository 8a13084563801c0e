// SPDX-License-Identifier: GPL-2.0
#include "target/code.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/image.h"
#include "target/proc.h"
#include "target/root.h"
#include "util/alloc.h"

int code_for_each_mapping(pid_t pid, mapping_visitor *visit, void *context)
{
	struct mapping found;
	struct maps maps __maps;

	if (maps_open(&maps, pid))
		return -1;
	maps.all = true;
	while (maps_next(&maps, &found))
		if (found.executable)
			visit(context, &(struct code_mapping){ found.start, found.end, found.offset,
							       found.id, found.path });
	return 0;
}

static struct binary *open_descriptor(int fd, pid_t owner)
{
	char *path __free = xasprintf("/proc/self/fd/%d", fd);

	return binary_open(path, owner);
}

/* Every 64-bit process has the same one, and its section headers are its end. */
static struct binary *open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd __close = memfd_create("vdso", MFD_CLOEXEC);

	if (!header ||
	    write(fd, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) < 0)
		return NULL;
	return open_descriptor(fd, 0);
}

static struct binary *keep_if_mapped(struct binary *binary, const struct code_mapping *mapping)
{
	if (!binary || file_id_equal(binary->mapped_id, mapping->id) ||
	    file_id_equal(binary->id, mapping->id))
		return binary;
	binary_close(binary);
	return NULL;
}

/* By now the path may lead anywhere, and even reading some files has effects. */
static struct binary *open_by_path(pid_t root, const struct code_mapping *mapping)
{
	int place __close = root_locate(root, mapping->path);
	struct file_id id;

	if (place < 0 || !proc_file_id(place, "", &id) || id.inode != mapping->id.inode)
		return NULL;
	return keep_if_mapped(open_descriptor(place, root), mapping);
}

static struct binary *open_file(pid_t pid, const struct code_mapping *mapping)
{
	char *link __free = proc_make_mapping_path(pid, mapping->start, mapping->end);
	struct binary *binary = keep_if_mapped(binary_open(link, pid), mapping);

	if (!binary)
		binary = open_by_path(pid, mapping);
	return binary ?: open_by_path(0, mapping);
}

struct binary *code_open(pid_t pid, const struct code_mapping *mapping)
{
	struct binary *binary = NULL;

	if (mapping->id.inode)
		binary = open_file(pid, mapping);
	else if (!strcmp(mapping->path, VDSO_PATH))
		binary = open_vdso();
	if (!binary)
		return NULL;
	image_debug(binary->image);
	close(binary->fd);
	binary->fd = -1;
	return binary;
}

bool code_address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	array_for_each(segment, binary->image->segments, binary->image->segment_count) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

bool code_holds(const struct binary *binary, uint64_t address)
{
	size_t size;

	return image_bytes_at(binary->image, address, PF_X, &size);
}

void code_for_each_segment(const struct binary *binary, segment_visitor *visit, void *context)
{
	const struct image *image = binary->image;

	array_for_each(segment, image->segments, image->segment_count)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    segment->p_offset < image->size &&
		    segment->p_filesz <= image->size - segment->p_offset)
			visit(context, segment->p_vaddr, segment->p_offset, segment->p_filesz);
}

size_t code_file_size(const struct binary *binary)
{
	return binary->image->size;
}

static void visit_table(const struct table *table, code_visitor *visit, void *context)
{
	struct symbol symbol;

	if (!table)
		return;
	for (size_t cursor = 0; table_next_code(table, &cursor, &symbol);)
		visit(context, symbol.value, symbol.size, symbol.name);
	image_shed_pages(table->image);
}

void code_for_each_function(struct binary *binary, code_visitor *visit, void *context)
{
	struct image *image = binary->image;
	const struct table *further = image_further_symbols(image);

	visit_table(&image->symtab, visit, context);
	visit_table(further, visit, context);
	if ((further || !image->symtab.count) && image_debug(image))
		visit_table(&image->debug->symtab, visit, context);
}

char *code_plain_name(const char *name)
{
	return table_plain_name(name);
}

Elf *code_elf(const struct binary *binary)
{
	return binary->image->elf;
}
