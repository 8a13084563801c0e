/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Symbols, from .symtab, then .dynsym, then a separate debug file found by build id. A name matches
 * with or without its version (@GLIBC_2.2.5) and its __PGOSF<digits>_ prefix. The first lookup
 * makes one pass over a table; later ones are nearly free.
 */
#ifndef ORACTL_TARGET_SYMBOL_H
#define ORACTL_TARGET_SYMBOL_H

#include <stddef.h>

#include "target/binary.h"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_RESOLVER, /* an IFUNC: runs once, to choose an implementation */
	SYMBOL_DATA, /* in a process it is at value + process_load_bias() */
	SYMBOL_ABSOLUTE, /* at value in every process */
	SYMBOL_THREAD_LOCAL, /* see symbol_thread_offset() */
	SYMBOL_IMPORT, /* used here, defined elsewhere */
};

struct symbol {
	const char *name; /* as in the table; lives as long as the binary */
	uint64_t value;
	uint64_t size; /* 0 if unknown */
	enum symbol_kind kind;
};

/* Whether the file defines the name, as anything. Cheap. */
bool symbol_defined(struct binary *binary, const char *name);

/* Those definitions, perhaps none; free() the array. */
size_t symbol_definitions(struct binary *binary, const char *name, struct symbol **definitions);

/* The symbols of function_find_entries(), for a caller without processes; free() the array. */
int symbol_find_functions(struct binary *binary, const char *pattern, size_t limit,
			  struct symbol **symbols, size_t *count);

/* Fails with advice for a @name that is no function: near matches, or the library that has it. */
int symbol_fail_no_function(struct binary *binary, const char *name);

/* The size of the function that starts at @address, or 0. */
uint64_t symbol_get_size_at(struct binary *binary, uint64_t address);

/* A variable: SYMBOL_DATA, SYMBOL_ABSOLUTE or SYMBOL_THREAD_LOCAL. An ambiguous name fails. */
int symbol_find_data(struct binary *binary, const char *name, struct symbol *variable);

/* A thread-local variable's (negative) distance from fsbase. Fixed only in a main program. */
int symbol_thread_offset(const struct binary *binary, const struct symbol *variable,
			 int64_t *offset);

/* How many bytes below fsbase hold a main program's thread-local variables; perhaps 0. */
uint64_t symbol_thread_block_size(const struct binary *binary);

/*
 * Visits a superset of the symbols that @pattern can stand for, with or without their clone suffix,
 * mangled or not; some more than once. @visit returns whether the symbol matches.
 */
typedef bool symbol_visitor(const struct symbol *symbol, void *context);
void symbol_for_each_candidate(struct binary *binary, const char *pattern, symbol_visitor *visit,
			       void *context);

#endif
