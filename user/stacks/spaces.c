// SPDX-License-Identifier: GPL-2.0
#include "stacks/spaces.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "oratrace/stacks.h"
#include "target/proc.h"
#include "util/alloc.h"

/* One run of a program. */
struct traced_process {
	uint64_t id;
	struct space *first_space; /* NULL until the module has noted one */
	unsigned int jit_round;
};

struct known_space {
	uint64_t id;
	struct space *space;
	size_t process_index;
};

union text_buffer {
	char bytes[OT_MAX_TEXT + 1];
	struct ot_space_page page;
	uint64_t word;
};

void probe_spaces_forget(struct probe_spaces *spaces)
{
	if (spaces->symbols)
		symbols_forget_spaces(spaces->symbols);
	array_for_each(name, spaces->kernel_names, spaces->nr_kernel_names)
		free(*name);
	free(spaces->kernel_names);
	index_free(&spaces->kernel_index);
	spaces->kernel_names = NULL;
	spaces->nr_kernel_names = 0;
	free(spaces->processes);
	free(spaces->known);
	index_free(&spaces->process_index);
	index_free(&spaces->known_index);
	spaces->processes = NULL;
	spaces->known = NULL;
	spaces->nr_processes = spaces->nr_known = spaces->next_entry = 0;
}

void probe_spaces_free(struct probe_spaces *spaces)
{
	probe_spaces_forget(spaces);
	symbols_free(spaces->symbols);
}

void probe_spaces_collect(struct probe_spaces *spaces)
{
	if (spaces->symbols)
		symbols_collect(spaces->symbols);
}

static struct symbols *symbols_of(struct probe_spaces *spaces)
{
	if (!spaces->symbols)
		spaces->symbols = symbols_new();
	return spaces->symbols;
}

/* Gives its length, or 0 if there is none. A NUL follows it. */
static size_t read_text(const struct probe_spaces *spaces, uint64_t id, union text_buffer *text)
{
	struct ot_text_io io = { .probe = spaces->probe, .id = id, .buffer = (uintptr_t)text };

	if (client_read_text(spaces->client, &io) <= 0)
		return 0;
	text->bytes[io.length] = '\0';
	return io.length;
}

static void add_mapping(const struct probe_spaces *spaces, struct space *space,
			const struct ot_mapping *noted)
{
	struct code_mapping mapping = { noted->start, noted->end, noted->offset, .path = "" };
	struct file_version version = { 0 };
	union text_buffer text;
	struct ot_mapped_file *file = (struct ot_mapped_file *)&text;

	if (noted->file && read_text(spaces, noted->file, &text) >= sizeof(*file)) {
		proc_strip_deleted(file->path);
		mapping.id = (struct file_id){ makedev(file->major, file->minor), file->inode };
		mapping.path = file->path;
		version = (struct file_version){ file->size, file->mtime_ns };
	}
	space_add_versioned(space, &mapping, version);
}

static struct traced_process *process_of(struct probe_spaces *spaces, uint64_t space_id)
{
	uint64_t id = space_id >> OT_SPACE_VERSION_BITS, hash = ot_hash_mix(0, id);
	size_t cursor = 0, at;

	while (index_next(&spaces->process_index, hash, &cursor, &at))
		if (spaces->processes[at].id == id)
			return &spaces->processes[at];
	index_add(&spaces->process_index, hash, spaces->nr_processes);
	array_push(spaces->processes, spaces->nr_processes)->id = id;
	return &spaces->processes[spaces->nr_processes - 1];
}

static struct known_space *find_or_add_known(struct probe_spaces *spaces, uint64_t id)
{
	uint64_t hash = ot_hash_mix(0, id);
	struct traced_process *process;
	struct known_space *known;
	size_t cursor = 0, at;

	while (index_next(&spaces->known_index, hash, &cursor, &at))
		if (spaces->known[at].id == id)
			return &spaces->known[at];
	process = process_of(spaces, id);
	index_add(&spaces->known_index, hash, spaces->nr_known);
	known = array_push(spaces->known, spaces->nr_known);
	*known = (struct known_space){ .id = id, .process_index = process - spaces->processes };
	return known;
}

static struct space *create_space(struct probe_spaces *spaces, struct traced_process *process,
				  const struct ot_space_page *page)
{
	struct space_owner owner = { (pid_t)page->pid, (pid_t)page->init_pid, page->alive_ns };

	if (process->first_space)
		return space_new_version(process->first_space);
	process->first_space = space_new(symbols_of(spaces), owner);
	return process->first_space;
}

static void read_pages(struct probe_spaces *spaces, struct known_space *known)
{
	const size_t header = offsetof(struct ot_space_page, mapping);
	size_t count = OT_PAGE_MAPPINGS;
	union text_buffer text;

	for (uint32_t page = 0; count == OT_PAGE_MAPPINGS; page++) {
		size_t length = read_text(spaces, ot_space_page_id(known->id, page), &text);

		if (length < header)
			return;
		if (!known->space)
			known->space = create_space(
				spaces, &spaces->processes[known->process_index], &text.page);
		count = (length - header) / sizeof(struct ot_mapping);
		array_for_each(mapping, text.page.mapping, count)
			add_mapping(spaces, known->space, mapping);
	}
}

static const struct known_space *load(struct probe_spaces *spaces, uint64_t id)
{
	struct known_space *known = find_or_add_known(spaces, id);

	if (!known->space || space_reclaim(known->space))
		read_pages(spaces, known);
	if (!known->space)
		known->space = space_new(symbols_of(spaces), (struct space_owner){ 0 });
	return known;
}

struct space *probe_space(struct probe_spaces *spaces, uint64_t id)
{
	const struct known_space *known = load(spaces, id);
	struct traced_process *process = &spaces->processes[known->process_index];

	if (process->first_space && process->jit_round != spaces->jit_round) {
		process->jit_round = spaces->jit_round;
		if (space_read_jit(process->first_space))
			notice("%s", error_text());
	}
	return known->space;
}

void probe_spaces_poll(struct probe_spaces *spaces)
{
	union text_buffer text;

	for (; read_text(spaces, ot_space_entry_id(spaces->next_entry), &text);
	     spaces->next_entry++)
		load(spaces, text.word);
}

void probe_spaces_want_jit(struct probe_spaces *spaces)
{
	spaces->jit_round += !spaces->is_unattended;
}

const char *probe_kernel_name(struct probe_spaces *spaces, uint64_t address)
{
	struct ot_kernel_name asked = { .address = address };
	size_t cursor = 0, at;

	/* The address is its own hash, so there is nothing more to compare. */
	if (index_next(&spaces->kernel_index, address, &cursor, &at))
		return spaces->kernel_names[at];
	if (client_name_kernel_code(spaces->client, &asked) || !asked.name[0])
		return "[kernel]";
	index_add(&spaces->kernel_index, address, spaces->nr_kernel_names);
	return *array_push(spaces->kernel_names, spaces->nr_kernel_names) = xstrdup(asked.name);
}
