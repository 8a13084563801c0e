// SPDX-License-Identifier: GPL-2.0
#include "target/usdt.h"

#include <stdlib.h>
#include <string.h>

#include "target/image.h"
#include "target/names.h"
#include "util/alloc.h"

#define NT_STAPSDT 3

/* Three strings follow: provider, name and arguments. */
struct note_addresses {
	uint64_t site, base, semaphore;
};

static bool read_note(const char *body, size_t size, const Elf64_Shdr *base, struct usdt_note *note)
{
	const char **strings[] = { &note->provider, &note->name, &note->arguments };
	struct note_addresses addresses;
	size_t used = sizeof(addresses);
	uint64_t moved;

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (used >= size || !memchr(body + used, '\0', size - used))
			return false;
		*strings[i] = body + used;
		used += strlen(body + used) + 1;
	}
	memcpy(&addresses, body, sizeof(addresses));
	/* Tools such as prelink move the sections and leave the notes as they were. */
	moved = base && addresses.base ? base->sh_addr - addresses.base : 0;
	note->address = addresses.site + moved;
	note->semaphore = addresses.semaphore ? addresses.semaphore + moved : 0;
	/* The linker leaves 0 in the note of code that it dropped. */
	return addresses.site;
}

/* DTrace and the manuals write query-start for query__start. */
static bool probe_name_matches(const char *pattern, const char *name)
{
	char *dashed __free = xstrdup(name);
	char *out = dashed;

	for (const char *in = name; *in; in++) {
		bool pair = in[0] == '_' && in[1] == '_';

		*out++ = (char)(pair ? '-' : *in);
		in += pair;
	}
	*out = '\0';
	return name_matches(pattern, name) || name_matches(pattern, dashed);
}

size_t usdt_list(const struct binary *binary, const char *provider, const char *name,
		 struct usdt_note **notes)
{
	const Elf64_Shdr *base = elf64_getshdr(image_section(binary->image, ".stapsdt.base"));
	Elf_Scn *section = image_section(binary->image, ".note.stapsdt");
	size_t count = 0, cursor = 0, size;
	struct usdt_note note;
	const char *body;

	*notes = NULL;
	while ((body = image_next_note(section, "stapsdt", NT_STAPSDT, &cursor, &size)))
		if (read_note(body, size, base, &note) && name_matches(provider, note.provider) &&
		    probe_name_matches(name, note.name))
			*array_push(*notes, count) = note;
	return count;
}

static int fail_unknown(const struct binary *binary, const char *provider, const char *name)
{
	struct usdt_note *notes __free = NULL;
	size_t count = usdt_list(binary, "*", "*", &notes);
	char *wanted __free = xasprintf("%s:%s", provider, name);
	struct near_names near = { .wanted = wanted };
	char *advice __free = NULL;

	if (!count)
		return fail("%s has no USDT probes", binary->path);
	array_for_each(note, notes, count) {
		char *known __free = xasprintf("%s:%s", note->provider, note->name);

		if (probe_name_matches(name, note->name))
			return fail("%s has no USDT probe %s; did you mean %s?", binary->path,
				    wanted, known);
		near_names_offer(&near, known);
	}
	advice = near_names_advice(&near);
	return fail("%s has no USDT probe %s%s", binary->path, wanted, advice);
}

static int place_semaphore(const struct binary *binary, struct usdt_site *site)
{
	const uint8_t *counter;
	size_t size;

	if (!site->note.semaphore)
		return 0;
	counter = image_bytes_at(binary->image, site->note.semaphore, PF_W, &size);
	if (!counter || size < sizeof(uint16_t) || site->note.semaphore % sizeof(uint16_t))
		return fail(
			"its semaphore is not a counter in the file's writable data, so the kernel cannot raise it");
	site->site.semaphore_offset = counter - binary->image->bytes;
	return 0;
}

static void parse_operands(struct binary *binary, struct usdt_site *site)
{
	char *arguments __free = xstrdup(site->note.arguments);

	for (char *rest = arguments; rest && site->operand_count < USDT_MAX_OPERANDS;) {
		const char *text = strsep(&rest, " ");

		if (*text)
			site->operands[site->operand_count++] =
				operand_parse(text, binary, site->note.address);
	}
}

int usdt_find(struct binary *binary, const char *provider, const char *name,
	      struct usdt_site **sites, size_t *count)
{
	struct usdt_note *notes __free = NULL;
	size_t note_count = usdt_list(binary, provider, name, &notes);
	struct usdt_site *found;

	if (!note_count)
		return fail_unknown(binary, provider, name);
	found = xcalloc(note_count, sizeof(*found));
	for (size_t i = 0; i < note_count; i++) {
		found[i].note = notes[i];
		if (site_at_address(binary, notes[i].address, &found[i].site) ||
		    place_semaphore(binary, &found[i])) {
			free(found);
			return fail("cannot probe %s:%s in %s: %s", notes[i].provider,
				    notes[i].name, binary->path, error_text());
		}
		parse_operands(binary, &found[i]);
	}
	*sites = found;
	*count = note_count;
	return 0;
}
