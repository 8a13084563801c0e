/* SPDX-License-Identifier: GPL-2.0 */
/* Private to target/: one ELF symbol table, read in place. */
#ifndef ORACTL_TARGET_TABLE_H
#define ORACTL_TARGET_TABLE_H

#include <libelf.h>
#include <wchar.h>

#include "target/symbol.h"

struct table {
	const struct image *image;
	const Elf64_Sym *entries;
	size_t count, global_count;
	const char *strings;
	size_t strings_size;
	wchar_t *keys; /* a hash of each name, made at the first lookup; wmemchr() scans it */
};

/* An absent or damaged section makes an empty table. @name is for messages. */
int table_init(struct table *table, const struct image *image, Elf_Scn *section, const char *name);
void table_free(struct table *table);

/* "" for a bad offset. */
const char *table_string(const struct table *table, size_t offset);

/* Steps through the symbols of one name, imports included. @cursor starts at 0. */
bool table_next_named(struct table *table, const char *name, size_t *cursor, struct symbol *symbol);

/*
 * Steps through a superset of those that adds the name's clones and its C++ overloads at global
 * scope. If @name has a @version, only symbols of that version are given.
 */
bool table_next_related(struct table *table, const char *name, size_t *cursor,
			struct symbol *symbol);

/* Steps through the symbols that contain @substring, and start with @prefix unless mangled. */
bool table_next_containing(const struct table *table, const char *prefix, const char *substring,
			   size_t *cursor, struct symbol *symbol);

/* Steps through the functions and IFUNC resolvers, without reading their names. */
bool table_next_code(const struct table *table, size_t *cursor, struct symbol *symbol);

/* The name without its __PGOSF<digits>_ prefix and @version. Allocated. */
char *table_plain_name(const char *name);

#endif
