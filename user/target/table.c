// SPDX-License-Identifier: GPL-2.0
#include "target/table.h"

#include <ctype.h>
#include <emmintrin.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "target/demangle.h"
#include "target/image.h"
#include "target/names.h"
#include "util/alloc.h"
#include "util/prefix.h"

#define MAX_SYMBOLS 16000000
#define VERSION_INDEX_MASK 0x7fff
/* A pass over a table sheds its pages this often, so it never has the whole table resident. */
#define SHED_INTERVAL 32768

int table_init(struct table *table, const struct image *image, Elf_Scn *section, const char *name)
{
	const Elf64_Shdr *header = elf64_getshdr(section);
	const Elf_Data *entries, *strings;

	table->image = image;
	if (!header)
		return 0;
	if (header->sh_size / sizeof(Elf64_Sym) > MAX_SYMBOLS)
		return fail("%s has more than %d symbols", name, MAX_SYMBOLS);
	entries = elf_getdata(section, NULL);
	strings = elf_rawdata(elf_getscn(image->elf, header->sh_link), NULL);
	if (!entries || entries->d_type != ELF_T_SYM || !strings || !strings->d_buf ||
	    !strings->d_size || ((const char *)strings->d_buf)[strings->d_size - 1])
		return 0;
	table->entries = entries->d_buf;
	table->count = entries->d_size / sizeof(Elf64_Sym);
	table->global_count = table->count > header->sh_info ? table->count - header->sh_info : 0;
	table->strings = strings->d_buf;
	table->strings_size = strings->d_size;
	return 0;
}

void table_free(struct table *table)
{
	free(table->keys);
}

const char *table_string(const struct table *table, size_t offset)
{
	return offset < table->strings_size ? table->strings + offset : "";
}

/* Intel's profile-guided builds put this before the names of some static functions. */
static const char *skip_prefix(const char *name)
{
	static const char prefix[] = "__PGOSF";
	const char *rest;

	if (name[0] != '_' || !starts_with(name, prefix))
		return name;
	for (rest = name + strlen(prefix); isdigit((unsigned char)*rest);)
		rest++;
	return *rest == '_' ? rest + 1 : name;
}

static size_t unversioned_length(const char *name)
{
	return strchrnul(name, '@') - name;
}

char *table_plain_name(const char *name)
{
	name = skip_prefix(name);
	return xstrndup(name, unversioned_length(name));
}

/* strcspn(name, ".@") in fewer cycles. It reads up to 15 bytes past the NUL: see mapped_open(). */
static size_t get_stem_length(const char *name)
{
	for (size_t length = 0;; length += sizeof(__m128i)) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)(name + length));
		int ends = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()) |
					     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('.')) |
					     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('@')));

		if (ends)
			return length + __builtin_ctz(ends);
	}
}

/* Narrows the mangled name of a function at global scope, _Z[L]<length><identifier>..., to that. */
static const char *find_global_identifier(const char *name, size_t *length)
{
	size_t index = name[2] == 'L' ? 3 : 2, identifier_length = 0;

	while (isdigit((unsigned char)name[index]) && identifier_length < *length)
		identifier_length = 10 * identifier_length + (name[index++] - '0');
	if (!identifier_length || index + identifier_length > *length)
		return name;
	*length = identifier_length;
	return name + index;
}

/*
 * Hashes both ends and the length of the name without its suffix and version, so that a long name
 * costs no more, and clones, versions and overloads get one key. @length is that of the stem.
 */
static inline wchar_t hash_stem(const char *name, size_t length)
{
	const uint64_t mixer = 0x9e3779b97f4a7c15;
	uint64_t head = 0, tail = 0;

	if (name_is_mangled(name))
		name = find_global_identifier(name, &length);
	if (length >= sizeof(head)) {
		memcpy(&head, name, sizeof(head));
		memcpy(&tail, name + length - sizeof(tail), sizeof(tail));
	} else {
		memcpy(&head, name, length);
	}
	return (wchar_t)((((head * mixer + length) ^ tail ^ (tail >> 32)) * mixer) >> 33);
}

static const char *name_in_pass(const struct table *table, size_t index)
{
	if (index % SHED_INTERVAL == SHED_INTERVAL - 1)
		image_shed_pages(table->image);
	return table_string(table, table->entries[index].st_name);
}

static bool is_code(const struct table *table, const Elf64_Sym *entry)
{
	const Elf64_Shdr *section = elf64_getshdr(elf_getscn(table->image->elf, entry->st_shndx));

	return section && (section->sh_flags & SHF_EXECINSTR);
}

static bool read_symbol(const struct table *table, size_t index, struct symbol *symbol)
{
	const Elf64_Sym *entry = &table->entries[index];
	unsigned int type = ELF64_ST_TYPE(entry->st_info);

	symbol->name = table_string(table, entry->st_name);
	symbol->value = entry->st_value;
	symbol->size = entry->st_size;
	if (entry->st_shndx == SHN_UNDEF)
		symbol->kind = SYMBOL_IMPORT;
	else if (type == STT_TLS)
		symbol->kind = SYMBOL_THREAD_LOCAL;
	else if (entry->st_shndx == SHN_ABS)
		symbol->kind = SYMBOL_ABSOLUTE;
	else if (type == STT_GNU_IFUNC)
		symbol->kind = SYMBOL_RESOLVER;
	/* Assembler functions often have a size but no type; mere labels have neither. */
	else if (type == STT_FUNC ||
		 (type == STT_NOTYPE && entry->st_size && is_code(table, entry)))
		symbol->kind = SYMBOL_FUNCTION;
	else
		symbol->kind = SYMBOL_DATA;
	return entry->st_name && entry->st_name < table->strings_size && type != STT_FILE &&
	       type != STT_SECTION;
}

static bool matches_any_form(const char *pattern, const char *name)
{
	char *plain __free = NULL;

	if (name_matches(pattern, name))
		return true;
	if (skip_prefix(name) == name && !strchr(name, '@'))
		return false;
	plain = table_plain_name(name);
	return name_matches(pattern, plain);
}

static void build_keys(struct table *table)
{
	table->keys = xcalloc(table->count, sizeof(*table->keys));
	for (size_t i = 0; i < table->count; i++) {
		const char *name = skip_prefix(name_in_pass(table, i));

		if (*name)
			table->keys[i] = hash_stem(name, get_stem_length(name));
	}
	image_shed_pages(table->image);
}

static bool find_next_with_key(struct table *table, const char *name, size_t *cursor,
			       struct symbol *symbol)
{
	const char *stem = skip_prefix(name);
	wchar_t key = hash_stem(stem, strcspn(stem, ".@"));
	const wchar_t *found;

	if (!table->keys)
		build_keys(table);
	while ((found = wmemchr(table->keys + *cursor, key, table->count - *cursor))) {
		*cursor = found - table->keys + 1;
		if (read_symbol(table, *cursor - 1, symbol))
			return true;
	}
	return false;
}

bool table_next_named(struct table *table, const char *name, size_t *cursor, struct symbol *symbol)
{
	while (find_next_with_key(table, name, cursor, symbol))
		if (matches_any_form(name, symbol->name))
			return true;
	return false;
}

/* The version that .gnu.version gives the definition at @index of .dynsym, or "". */
static const char *get_dynamic_version(const struct image *image, size_t index)
{
	Elf_Data *indexes = elf_getdata(image_section_of_type(image, SHT_GNU_versym), NULL);
	Elf_Data *definitions = elf_getdata(image_section_of_type(image, SHT_GNU_verdef), NULL);
	GElf_Verdef definition = { .vd_next = 1 };
	GElf_Versym version;
	GElf_Verdaux name;

	if (!gelf_getversym(indexes, (int)index, &version))
		return "";
	for (size_t offset = 0; definition.vd_next && offset < INT_MAX &&
				gelf_getverdef(definitions, (int)offset, &definition);
	     offset += definition.vd_next)
		if (definition.vd_ndx == (version & VERSION_INDEX_MASK) &&
		    gelf_getverdaux(definitions, (int)(offset + definition.vd_aux), &name))
			return table_string(&image->dynsym, name.vda_name);
	return "";
}

static const char *get_version(const struct table *table, size_t index, const char *name)
{
	if (strchr(name, '@'))
		return strrchr(name, '@') + 1;
	return table == &table->image->dynsym ? get_dynamic_version(table->image, index) : "";
}

bool table_next_related(struct table *table, const char *name, size_t *cursor,
			struct symbol *symbol)
{
	const char *separator = strrchr(name, '@');

	while (find_next_with_key(table, name, cursor, symbol))
		if (!separator ||
		    !strcmp(separator + 1, get_version(table, *cursor - 1, symbol->name)))
			return true;
	return false;
}

bool table_next_code(const struct table *table, size_t *cursor, struct symbol *symbol)
{
	while (*cursor < table->count)
		if (read_symbol(table, (*cursor)++, symbol) &&
		    (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_RESOLVER))
			return true;
	return false;
}

bool table_next_containing(const struct table *table, const char *prefix, const char *substring,
			   size_t *cursor, struct symbol *symbol)
{
	size_t prefix_length = strlen(prefix);

	while (*cursor < table->count) {
		size_t index = (*cursor)++;
		const char *name = name_in_pass(table, index);

		if (strncmp(name, prefix, prefix_length) != 0 && !name_is_mangled(name) &&
		    skip_prefix(name) == name)
			continue;
		if (strstr(name, substring) && read_symbol(table, index, symbol))
			return true;
	}
	return false;
}
