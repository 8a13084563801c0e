// SPDX-License-Identifier: GPL-2.0
#include "target/symbol.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "target/demangle.h"
#include "target/image.h"
#include "target/library.h"
#include "target/names.h"
#include "util/alloc.h"
#include "util/prefix.h"

#define TABLE_COUNT 3

struct symbols {
	struct symbol *items;
	size_t count;
};

static void symbols_free(struct symbols *symbols)
{
	free(symbols->items);
}

#define __symbols __attribute__((cleanup(symbols_free)))

/* In the order of search. The debug file is opened only when its turn comes. */
static struct table *nth_table(struct binary *binary, int n)
{
	struct image *debug;

	if (n < 2)
		return n ? image_further_symbols(binary->image) : &binary->image->symtab;
	debug = image_debug(binary->image);
	return debug ? &debug->symtab : NULL;
}

/* The tables repeat each other, so a listing reads only one. */
static const struct table *fullest_table(struct binary *binary)
{
	const struct table *fullest = &binary->image->symtab;

	for (int n = 1; n < TABLE_COUNT; n++) {
		const struct table *table = nth_table(binary, n);

		if (table && table->count > fullest->count)
			fullest = table;
	}
	return fullest;
}

/* The definitions in the first table that has any. Tells whether the name is imported instead. */
static bool look_up(struct binary *binary, const char *name, struct symbols *found)
{
	bool imported = false;

	for (int n = 0; n < TABLE_COUNT && !found->count; n++) {
		struct table *table = nth_table(binary, n);
		struct symbol symbol;

		for (size_t cursor = 0; table && table_next_named(table, name, &cursor, &symbol);) {
			if (symbol.kind == SYMBOL_IMPORT)
				imported = true;
			else
				*array_push(found->items, found->count) = symbol;
		}
	}
	return imported && !found->count;
}

size_t symbol_definitions(struct binary *binary, const char *name, struct symbol **definitions)
{
	struct symbols found = { 0 };

	look_up(binary, name, &found);
	*definitions = found.items;
	return found.count;
}

bool symbol_defined(struct binary *binary, const char *name)
{
	struct symbol *definitions __free = NULL;

	return symbol_definitions(binary, name, &definitions);
}

static void scan_candidates(struct binary *binary, const char *pattern, symbol_visitor *visit,
			    void *context)
{
	const struct table *table = fullest_table(binary);
	char *prefix __free = xstrndup(pattern, strcspn(pattern, "*?[\\"));
	char *substring __free = demangle_get_required_substring(pattern);
	struct symbol symbol;

	for (size_t cursor = 0; table_next_containing(table, prefix, substring, &cursor, &symbol);)
		visit(&symbol, context);
	image_shed_pages(table->image);
}

static bool visit_related(struct table *table, const char *name, symbol_visitor *visit,
			  void *context)
{
	struct symbol symbol;
	bool has_match = false;

	for (size_t cursor = 0; table && table_next_related(table, name, &cursor, &symbol);)
		has_match |= visit(&symbol, context);
	return has_match;
}

void symbol_for_each_candidate(struct binary *binary, const char *pattern, symbol_visitor *visit,
			       void *context)
{
	struct image *image = binary->image;
	/* Only .dynsym has the version of every symbol. */
	struct table *exported = strchr(pattern, '@') ? &image->dynsym : nth_table(binary, 1);
	bool has_match;

	/* The index has no C++ name with a scope, template arguments or an operator. */
	if (name_is_glob(pattern) || strpbrk(pattern, ":< ") ||
	    (starts_with(pattern, "operator") && ispunct((unsigned char)pattern[8]) &&
	     pattern[8] != '_')) {
		scan_candidates(binary, pattern, visit, context);
		return;
	}
	has_match = visit_related(&image->symtab, pattern, visit, context);
	has_match |= visit_related(exported, pattern, visit, context);
	/* Clones are local symbols, which a stripped file has only in its debug file. */
	if (!has_match || exported)
		visit_related(nth_table(binary, 2), pattern, visit, context);
}

uint64_t symbol_get_size_at(struct binary *binary, uint64_t address)
{
	const struct table *table = fullest_table(binary);
	struct symbol symbol;

	for (size_t cursor = 0; table_next_code(table, &cursor, &symbol);)
		if (symbol.value == address)
			return symbol.size;
	return 0;
}

static bool is_callable(const struct symbol *symbol)
{
	return (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_RESOLVER) &&
	       !name_is_cold_part(symbol->name);
}

static bool is_variable(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_DATA || symbol->kind == SYMBOL_ABSOLUTE ||
	       symbol->kind == SYMBOL_THREAD_LOCAL;
}

struct suggestions {
	bool (*suits)(const struct symbol *symbol);
	struct near_names near;
};

static bool suggest(const struct symbol *symbol, void *context)
{
	struct suggestions *suggestions = context;

	if (suggestions->suits(symbol)) {
		char *plain __free = table_plain_name(symbol->name);
		char *demangled __free = demangle_cxx(plain);

		near_names_offer(&suggestions->near,
				 name_is_mangled(suggestions->near.wanted) ? plain : demangled);
	}
	return true;
}

static int fail_unknown(struct binary *binary, const char *what, const char *name,
			bool (*suits)(const struct symbol *symbol))
{
	struct suggestions suggestions = { .suits = suits, .near.wanted = name };
	bool stripped =
		fullest_table(binary) == &binary->image->dynsym || !fullest_table(binary)->count;
	char *advice __free = NULL;

	scan_candidates(binary, "*", suggest, &suggestions);
	advice = near_names_advice(&suggestions.near);
	return fail(
		"%s has no %s %s%s%s", binary->path, what, name, advice,
		stripped ?
			"\nThe file is stripped: names that it does not export need its debug symbols package." :
			"");
}

static int fail_imported(struct binary *binary, const char *name)
{
	char *next;

	for (size_t cursor = 0; (next = library_next_needed(binary, &cursor));) {
		char *path __free = next;
		struct binary *library = binary_open_in_root(path, binary->image->owner);
		bool defines = library && symbol_defined(library, name);

		binary_close(library);
		if (defines)
			return fail("%s takes %s from a library; use --binary %s", binary->path,
				    name, path);
	}
	return fail(
		"%s takes %s from a library; name that with --binary (ldd lists them), or use --pid alone",
		binary->path, name);
}

int symbol_fail_no_function(struct binary *binary, const char *name)
{
	struct symbols found __symbols = { 0 };

	if (look_up(binary, name, &found))
		return fail_imported(binary, name);
	if (found.count)
		return fail("%s in %s is a variable or a label, not a function", name,
			    binary->path);
	return fail_unknown(binary, "function", name, is_callable);
}

int symbol_find_data(struct binary *binary, const char *name, struct symbol *variable)
{
	struct symbols found __symbols = { 0 };
	const struct symbol *chosen = NULL;

	if (look_up(binary, name, &found))
		return fail_imported(binary, name);
	array_for_each(symbol, found.items, found.count) {
		if (!is_variable(symbol))
			continue;
		if (chosen && chosen->value != symbol->value)
			return fail("%s has several variables named %s", binary->path, name);
		chosen = symbol;
	}
	if (!chosen && found.count)
		return fail("%s in %s is a function, not a variable", name, binary->path);
	if (!chosen)
		return fail_unknown(binary, "variable", name, is_variable);
	*variable = *chosen;
	return 0;
}

uint64_t symbol_thread_block_size(const struct binary *binary)
{
	const Elf64_Phdr *block = image_segment(binary->image, PT_TLS);

	if (!block || !block->p_align)
		return block ? block->p_memsz : 0;
	/* It is padded to keep the alignment that it was linked at. */
	return block->p_memsz + (-(block->p_vaddr + block->p_memsz) & (block->p_align - 1));
}

int symbol_thread_offset(const struct binary *binary, const struct symbol *variable,
			 int64_t *offset)
{
	if (variable->kind != SYMBOL_THREAD_LOCAL || !image_segment(binary->image, PT_TLS))
		return fail("%s in %s is not thread-local", variable->name, binary->path);
	if (!image_is_program(binary->image))
		return fail(
			"%s is thread-local in the library %s, so its place differs from program to program",
			variable->name, binary->path);
	*offset = (int64_t)(variable->value - symbol_thread_block_size(binary));
	return 0;
}
