// SPDX-License-Identifier: GPL-2.0
#include "symbols/file.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/alloc.h"

static void add_function(void *functions, uint64_t address, uint64_t size, const char *name)
{
	/* These have no size, and would lend their names to the linker's stubs behind them. */
	if (size || (strcmp(name, "_init") != 0 && strcmp(name, "_fini") != 0))
		ranges_add(functions, address, size, name);
}

const char *file_name_at(struct code_file *file, uint64_t address)
{
	struct range *function;

	if (!file->functions.is_sorted) {
		code_for_each_function(file->binary, add_function, &file->functions);
		ranges_sort(&file->functions);
	}
	function = ranges_find(&file->functions, address);
	if (function && !function->owns_name) {
		char *plain __free = code_plain_name(function->name);

		function->name = demangle_cxx(plain);
		function->owns_name = true;
	}
	return function && *function->name ? function->name : file->label;
}

Dwarf_Frame *file_frame_at(struct code_file *file, uint64_t address)
{
	size_t cursor = 0, position;
	Dwarf_Frame *frame;

	/* The address is its own hash, so there is nothing more to compare. */
	if (index_next(&file->frame_index, address, &cursor, &position))
		return file->frames[position];
	if (!file->cfi_sought) {
		file->cfi = dwarf_getcfi_elf(code_elf(file->binary));
		file->cfi_sought = true;
	}
	if (dwarf_cfi_addrframe(file->cfi, address, &frame))
		frame = NULL;
	index_add(&file->frame_index, address, file->nr_frames);
	return *array_push(file->frames, file->nr_frames) = frame;
}

void file_forget_frames(struct code_file *file)
{
	array_for_each(frame, file->frames, file->nr_frames)
		free(*frame);
	free(file->frames);
	index_free(&file->frame_index);
	dwarf_cfi_end(file->cfi);
	file->frames = NULL;
	file->nr_frames = 0;
	file->cfi = NULL;
	file->cfi_sought = false;
}

void file_free(struct code_file *file)
{
	file_forget_frames(file);
	ranges_free(&file->functions);
	binary_close(file->binary);
	free(file->label);
	free(file);
}
