// SPDX-License-Identifier: GPL-2.0
#include "target/function.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "target/demangle.h"
#include "target/ifunc.h"
#include "target/image.h"
#include "target/instruction.h"
#include "util/alloc.h"
#include "util/prefix.h"

#define MAX_THUNK_SIZE 9 /* endbr64 and jmp */
#define MAX_VARIANT_WRAPPER_SIZE 64
#define MAX_COMPARED_FUNCTIONS 8192 /* more than a probe can have; bounds a quadratic search */
#define RUST_HASH_DIGITS 16

struct search {
	const char *pattern;
	bool is_glob;
	struct function_set literal_matches, glob_matches;
};

void function_set_free(struct function_set *functions)
{
	array_for_each(function, functions->items, functions->count)
		free(function->name);
	free(functions->items);
}

/* A Rust name ends in "::h" and a hash, which @pattern may omit. */
static bool equals_without_hash(const char *pattern, const char *name)
{
	const char *rest = starts_with(name, pattern) ? name + strlen(pattern) : NULL;

	if (rest && starts_with(rest, "::h") &&
	    strspn(rest + 3, "0123456789abcdef") == RUST_HASH_DIGITS)
		rest += 3 + RUST_HASH_DIGITS;
	return rest && !*rest;
}

/* The set that a symbol with the name @name belongs in, or NULL. */
static struct function_set *match_name(struct search *search, const char *name)
{
	if (equals_without_hash(search->pattern, name))
		return &search->literal_matches;
	return search->is_glob && name_matches(search->pattern, name) ? &search->glob_matches :
									NULL;
}

static bool collect_match(const struct symbol *symbol, void *context)
{
	struct search *search = context;
	char *plain __free = table_plain_name(symbol->name);
	struct clone_suffix suffix = name_parse_clone_suffix(plain);
	char *base __free = xstrndup(plain, suffix.base_length);
	char *source __free = name_is_mangled(search->pattern) ? xstrdup(base) : demangle_cxx(base);
	struct function_set *set = NULL;
	const char *name = source;

	if (symbol->kind != SYMBOL_FUNCTION && symbol->kind != SYMBOL_RESOLVER)
		return false;
	if (!(suffix.flags & CLONE_COLD))
		set = match_name(search, source) ?: match_name(search, base);
	if (!set) {
		set = match_name(search, plain) ?: match_name(search, symbol->name);
		if (!set || (set == &search->glob_matches && suffix.flags & CLONE_COLD))
			return false;
		name = plain;
		suffix.flags = 0;
	}
	*array_push(set->items, set->count) =
		(struct function){ *symbol, xstrdup(name), suffix.flags, NULL };
	return true;
}

void function_list_matches(struct binary *binary, const char *pattern,
			   struct function_set *functions)
{
	bool is_glob = name_is_glob(pattern);
	/* The symbol table checks the version. */
	char *unversioned __free = xstrndup(pattern, strcspn(pattern, is_glob ? "" : "@"));
	struct search search = { .pattern = unversioned, .is_glob = is_glob };

	symbol_for_each_candidate(binary, pattern, collect_match, &search);
	search.glob_matches.is_glob = is_glob;
	*functions = search.literal_matches.count ? search.literal_matches : search.glob_matches;
	if (search.literal_matches.count)
		function_set_free(&search.glob_matches);
}

static void resolve_ifuncs(const struct target *target, struct function_set *functions)
{
	for (size_t i = 0, match_count = functions->count; i < match_count; i++) {
		const struct function ifunc = functions->items[i];
		struct symbol *implementations __free = NULL;
		size_t count;

		if (ifunc.symbol.kind != SYMBOL_RESOLVER)
			continue;
		count = ifunc_find_implementations(target, &ifunc.symbol, &implementations);
		for (size_t k = 0; k < count; k++) {
			struct function *function =
				k ? array_push(functions->items, functions->count) :
				    &functions->items[i];

			function->symbol = implementations[k];
			function->name = k ? xstrdup(ifunc.name) : ifunc.name;
			function->shared_with = ifunc_find_sharer(target->binary, &ifunc.symbol,
								  implementations[k].value);
		}
	}
}

/* Whether the mangled names are variants of one constructor or destructor, as D0 and D2 are. */
static bool is_outer_variant(const char *outer, const char *inner)
{
	size_t index = 0;

	while (outer[index] && outer[index] == inner[index])
		index++;
	return index && strchr("CD", outer[index - 1]) && isdigit((unsigned char)outer[index]) &&
	       outer[index] < inner[index] && !strcmp(outer + index + 1, inner + index + 1);
}

/* Whether a branch from @outer to @inner continues a call, as opposed to starting another. */
static bool may_forward(const struct function *outer, const struct function *inner)
{
	char *outer_name __free = table_plain_name(outer->symbol.name);
	char *inner_name __free = table_plain_name(inner->symbol.name);

	if (inner->clone_flags & CLONE_PART)
		return false;
	/* Two versions of one symbol. */
	if (!strcmp(outer_name, inner_name))
		return true;
	if (starts_with(inner_name, outer_name) && inner_name[strlen(outer_name)] == '.')
		return outer->symbol.size <= MAX_THUNK_SIZE;
	return name_is_mangled(outer_name) && is_outer_variant(outer_name, inner_name) &&
	       outer->symbol.size <= MAX_VARIANT_WRAPPER_SIZE;
}

static bool forwards_to(const struct binary *binary, const struct function *outer,
			const struct function *inner)
{
	size_t size = 0;
	const uint8_t *code = image_bytes_at(binary->image, outer->symbol.value, PF_X, &size);

	return outer->symbol.value != inner->symbol.value && may_forward(outer, inner) &&
	       instruction_has_branch(code, MIN(size, outer->symbol.size),
				      inner->symbol.value - outer->symbol.value);
}

static int compare_names(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* An entry that passes its calls on to another entry of the same name would count them twice. */
static void remove_forwarders(const struct binary *binary, struct function_set *functions)
{
	struct function *items = functions->items;
	size_t count = functions->count, kept = 0;

	qsort(items, count, sizeof(*items), compare_names);
	for (size_t i = 0; i < count; i++) {
		bool is_forwarder = false;

		for (size_t k = kept; k-- && !compare_names(&items[i], &items[k]);)
			is_forwarder |= forwards_to(binary, &items[i], &items[k]);
		for (size_t k = i + 1; k < count && !compare_names(&items[i], &items[k]); k++)
			is_forwarder |= forwards_to(binary, &items[i], &items[k]);
		if (is_forwarder)
			free(items[i].name);
		else
			items[kept++] = items[i];
	}
	functions->count = kept;
}

/* Of several names for one address, the public one has the fewest leading underscores. */
static int compare_addresses(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return (a->symbol.value > b->symbol.value) - (a->symbol.value < b->symbol.value) ?:
		       (int)strspn(a->name, "_") - (int)strspn(b->name, "_")		 ?:
		       strcmp(a->name, b->name);
}

static void remove_aliases(struct function_set *functions)
{
	struct function *items = functions->items;
	size_t kept = 0;

	qsort(items, functions->count, sizeof(*items), compare_addresses);
	array_for_each(function, items, functions->count) {
		struct function *previous = kept ? &items[kept - 1] : NULL;

		if (previous && previous->symbol.value == function->symbol.value) {
			previous->shared_with = previous->shared_with ?: function->shared_with;
			free(function->name);
		} else {
			items[kept++] = *function;
		}
	}
	functions->count = kept;
}

int function_find_entries(const struct target *target, const char *pattern, size_t limit,
			  struct function_set *functions)
{
	struct binary *binary = target->binary;

	function_list_matches(binary, pattern, functions);
	if (!functions->count && functions->is_glob)
		return fail("no function in %s matches %s", binary->path, pattern);
	if (!functions->count)
		return symbol_fail_no_function(binary, pattern);
	resolve_ifuncs(target, functions);
	remove_aliases(functions);
	if (functions->count <= MAX_COMPARED_FUNCTIONS)
		remove_forwarders(binary, functions);
	if (functions->count > limit)
		return fail("%s matches %zu functions in %s, and the limit is %zu; narrow it",
			    pattern, functions->count, binary->path, limit);
	qsort(functions->items, functions->count, sizeof(*functions->items), compare_addresses);
	array_for_each(function, functions->items, functions->count)
		if (function->symbol.kind == SYMBOL_RESOLVER && !functions->is_glob)
			return ifunc_fail_unresolved(binary, function->name);
	return 0;
}

int symbol_find_functions(struct binary *binary, const char *pattern, size_t limit,
			  struct symbol **symbols, size_t *count)
{
	struct function_set functions __function_set = { 0 };

	if (function_find_entries(&(struct target){ .binary = binary }, pattern, limit, &functions))
		return -1;
	*symbols = xcalloc(functions.count, sizeof(**symbols));
	*count = functions.count;
	for (size_t i = 0; i < functions.count; i++)
		(*symbols)[i] = functions.items[i].symbol;
	return 0;
}
