// SPDX-License-Identifier: GPL-2.0
#include "symbols/space.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/file.h"
#include "symbols/process.h"
#include "util/alloc.h"

#define MOST_FRAMES_KEPT 8192

struct region {
	uint64_t start, end, offset;
	struct code_file *file; /* NULL for anonymous memory */
};

struct space {
	struct symbols *symbols;
	struct code_process *process;
	struct region *regions; /* in rising order, none overlapping */
	size_t nr_regions;
	bool was_obsolete; /* at the last symbols_collect() */
	bool is_evicted;
};

struct symbols {
	struct space **spaces;
	size_t nr_spaces;
	struct code_process **processes;
	size_t process_count;
	struct code_file **files;
	size_t nr_files;
	struct index file_index;
	char **jit_names; /* those given out, which outlive the map that they came from */
	size_t nr_jit_names;
	struct index jit_name_index;
};

struct symbols *symbols_new(void)
{
	return xcalloc(1, sizeof(struct symbols));
}

void symbols_forget_spaces(struct symbols *symbols)
{
	array_for_each(space, symbols->spaces, symbols->nr_spaces) {
		free((*space)->regions);
		free(*space);
	}
	array_for_each(process, symbols->processes, symbols->process_count)
		code_process_free(*process);
	free(symbols->spaces);
	free(symbols->processes);
	symbols->spaces = NULL;
	symbols->processes = NULL;
	symbols->nr_spaces = symbols->process_count = 0;
}

static void evict_space(struct space *space)
{
	free(space->regions);
	space->regions = NULL;
	space->nr_regions = 0;
	space->is_evicted = true;
	/* The newest space is obsolete only after its process has exited. */
	if (space == space->process->newest_space) {
		ranges_free(&space->process->jit);
		space->process->fixed_program = NULL;
	}
}

bool space_reclaim(struct space *space)
{
	bool was_evicted = space->is_evicted;

	space->is_evicted = space->was_obsolete = false;
	return was_evicted;
}

static void mark_files(struct space *space)
{
	struct code_process *process = space->process;

	if (space->was_obsolete)
		evict_space(space);
	space->was_obsolete = space != process->newest_space || !code_process_get_live_pid(process);
	array_for_each(region, space->regions, space->nr_regions)
		if (region->file)
			region->file->is_mapped = true;
	if (process->fixed_program)
		process->fixed_program->is_mapped = true;
}

void symbols_collect(struct symbols *symbols)
{
	size_t kept = 0, frames = 0;

	array_for_each(file, symbols->files, symbols->nr_files) {
		(*file)->is_mapped = false;
		frames += (*file)->nr_frames;
	}
	array_for_each(space, symbols->spaces, symbols->nr_spaces)
		mark_files(*space);
	index_free(&symbols->file_index);
	array_for_each(file, symbols->files, symbols->nr_files) {
		if (!(*file)->is_mapped) {
			file_free(*file);
			continue;
		}
		if (frames > MOST_FRAMES_KEPT)
			file_forget_frames(*file);
		index_add(&symbols->file_index, (*file)->id.inode, kept);
		symbols->files[kept++] = *file;
	}
	symbols->nr_files = kept;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	symbols_forget_spaces(symbols);
	array_for_each(file, symbols->files, symbols->nr_files)
		file_free(*file);
	array_for_each(name, symbols->jit_names, symbols->nr_jit_names)
		free(*name);
	free(symbols->files);
	free(symbols->jit_names);
	index_free(&symbols->file_index);
	index_free(&symbols->jit_name_index);
	free(symbols);
}

static struct space *add_space(struct symbols *symbols, struct code_process *process)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->symbols = symbols;
	space->process = process;
	process->newest_space = space;
	return *array_push(symbols->spaces, symbols->nr_spaces) = space;
}

struct space *space_new(struct symbols *symbols, struct space_owner owner)
{
	struct code_process *process = code_process_new(owner);

	*array_push(symbols->processes, symbols->process_count) = process;
	return add_space(symbols, process);
}

struct space *space_new_version(struct space *sibling)
{
	return add_space(sibling->symbols, sibling->process);
}

/* What the kernel maps, such as [vdso], has a name and no identity. */
static struct code_file *shared_file(struct symbols *symbols, const struct code_mapping *mapping,
				     struct file_version version)
{
	size_t cursor = 0, position;
	struct code_file *file;

	while (index_next(&symbols->file_index, mapping->id.inode, &cursor, &position)) {
		file = symbols->files[position];
		if (file_id_equal(file->id, mapping->id) && file->version.size == version.size &&
		    file->version.mtime_ns == version.mtime_ns &&
		    (mapping->id.inode || !strcmp(file->label, mapping->path)))
			return file;
	}
	file = xcalloc(1, sizeof(*file));
	file->id = mapping->id;
	file->version = version;
	file->label = mapping->id.inode ? xasprintf("[%s]", basename(mapping->path)) :
					  xstrdup(mapping->path);
	index_add(&symbols->file_index, mapping->id.inode, symbols->nr_files);
	return *array_push(symbols->files, symbols->nr_files) = file;
}

/* The position of the first region that ends above the address. */
static size_t first_above(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->nr_regions;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->regions[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void place_region(struct space *space, const struct region *new)
{
	size_t first = first_above(space, new->start), last = first, count = 0;
	size_t old_count = space->nr_regions;
	struct region pieces[3];

	while (last < old_count && space->regions[last].start < new->end)
		last++;
	if (first < last && space->regions[first].start < new->start) {
		pieces[count] = space->regions[first];
		pieces[count++].end = new->start;
	}
	pieces[count++] = *new;
	if (first < last && space->regions[last - 1].end > new->end) {
		pieces[count] = space->regions[last - 1];
		pieces[count].offset += new->end - pieces[count].start;
		pieces[count++].start = new->end;
	}
	while (space->nr_regions < old_count - (last - first) + count)
		(void)array_push(space->regions, space->nr_regions);
	memmove(space->regions + first + count, space->regions + last,
		(old_count - last) * sizeof(*new));
	memcpy(space->regions + first, pieces, count * sizeof(*new));
	space->nr_regions = old_count - (last - first) + count;
}

/* The mtime is not compared, since touch changes it and leaves the code. */
static void open_file(struct code_file *file, pid_t pid, const struct code_mapping *mapping)
{
	file->binary = code_open(pid, mapping);
	if (file->binary && file->version.size &&
	    code_file_size(file->binary) != file->version.size) {
		binary_close(file->binary);
		file->binary = NULL;
	}
}

void space_add_versioned(struct space *space, const struct code_mapping *mapping,
			 struct file_version version)
{
	struct region region = { mapping->start, mapping->end, mapping->offset, NULL };
	struct code_file *file;

	if (mapping->start >= mapping->end)
		return;
	if (mapping->id.inode || *mapping->path) {
		file = region.file = shared_file(space->symbols, mapping, version);
		if (!file->binary)
			open_file(file, code_process_get_root_pid(space->process), mapping);
		if (file->binary && elf64_getehdr(code_elf(file->binary))->e_type == ET_EXEC)
			space->process->fixed_program = file;
	}
	place_region(space, &region);
}

static const struct region *region_at(const struct space *space, uint64_t address)
{
	size_t position = first_above(space, address);

	if (position == space->nr_regions || space->regions[position].start > address)
		return NULL;
	return &space->regions[position];
}

bool space_covers(const struct space *space, uint64_t address)
{
	return region_at(space, address);
}

struct code_file *space_file_at(const struct space *space, uint64_t *address)
{
	const struct region *region = region_at(space, *address);
	struct code_file *file = region ? region->file : NULL;

	if (file && file->binary)
		return code_address_of(file->binary, *address - region->start + region->offset,
				       address) ?
			       file :
			       NULL;
	/* A program may have moved its code onto huge pages, which show no file. */
	file = space->process->fixed_program;
	return file && code_holds(file->binary, *address) ? file : NULL;
}

int space_read_jit(struct space *space)
{
	return code_process_read_jit(space->process);
}

static const char *lasting_jit_name(struct symbols *symbols, const char *signature)
{
	char *name __free = demangle_java(signature);
	uint64_t hash = index_hash(name, strlen(name));
	size_t cursor = 0, position;

	while (index_next(&symbols->jit_name_index, hash, &cursor, &position))
		if (!strcmp(symbols->jit_names[position], name))
			return symbols->jit_names[position];
	index_add(&symbols->jit_name_index, hash, symbols->nr_jit_names);
	return *array_push(symbols->jit_names, symbols->nr_jit_names) = xstrdup(name);
}

struct code_name space_name(struct space *space, uint64_t address)
{
	uint64_t own = address;
	struct code_file *file = space_file_at(space, &own);
	const struct region *region;
	const struct range *method;

	if (file)
		return (struct code_name){ file_name_at(file, own), false };
	method = ranges_find(&space->process->jit, address);
	if (method)
		return (struct code_name){ lasting_jit_name(space->symbols, method->name), true };
	region = region_at(space, address);
	if (!region)
		return (struct code_name){ "[unknown]", false };
	return (struct code_name){ region->file ? region->file->label : "[jit]", !region->file };
}
