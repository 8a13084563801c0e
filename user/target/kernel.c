// SPDX-License-Identifier: GPL-2.0
#include "target/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/prefix.h"

/* The function on a line such as "ffffffff81000000 T name\t[module]", or NULL. */
static const char *code_on(char *line)
{
	char *type = strchr(line, ' '), *name;

	if (!type || !type[1] || !strchr("tTwW", type[1]) || type[2] != ' ')
		return NULL;
	name = type + 3;
	name[strcspn(name, "\t\n")] = '\0';
	if (starts_with(name, "__pfx_") || starts_with(name, "__cfi_"))
		return NULL;
	return name;
}

static int by_name(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static void count_copies(struct kernel_function *functions, size_t count)
{
	qsort(functions, count, sizeof(*functions), by_name);
	for (size_t first = 0, end = 0; first < count;) {
		while (end < count && !by_name(&functions[first], &functions[end]))
			end++;
		for (size_t copies = end - first; first < end; first++)
			functions[first].copies = copies;
	}
}

static const char *next_function(FILE *file, char **line, size_t *capacity)
{
	while (getline(line, capacity, file) > 0) {
		const char *name = code_on(*line);

		if (name && !name_is_cold_part(name))
			return name;
	}
	return NULL;
}

static bool is_match(const char *pattern, bool is_glob, const char *name)
{
	return is_glob ? name_matches(pattern, name) : !strcmp(pattern, name);
}

/* Sets @suffix to the part of @name that @pattern does not cover. */
static bool match_symbol(const char *pattern, bool is_glob, const char *name,
			 struct clone_suffix *suffix)
{
	char *base __free = NULL;

	*suffix = name_parse_clone_suffix(name);
	if (suffix->flags) {
		base = xstrndup(name, suffix->base_length);
		if (is_match(pattern, is_glob, base))
			return true;
		*suffix = (struct clone_suffix){ strlen(name), 0 };
	}
	return is_match(pattern, is_glob, name);
}

int kernel_find_functions(const char *kallsyms, const char *pattern, size_t limit,
			  struct kernel_function **functions, size_t *count)
{
	struct near_names near = { .wanted = pattern };
	struct kernel_function *found = NULL;
	size_t capacity = 0, found_count = 0;
	FILE *file = fopen(kallsyms, "re");
	bool is_glob = name_is_glob(pattern);
	struct clone_suffix suffix;
	char *line __free = NULL;
	const char *name;

	if (!file)
		return fail("cannot read %s: %s", kallsyms, strerror(errno));
	while ((name = next_function(file, &line, &capacity)))
		if (match_symbol(pattern, is_glob, name, &suffix))
			*array_push(found, found_count) =
				(struct kernel_function){ xstrdup(name), suffix, 1,
							  strtoull(line, NULL, 16) };
	if (!found_count && !is_glob && !fseek(file, 0, SEEK_SET))
		while ((name = next_function(file, &line, &capacity)))
			near_names_offer(&near, name);
	fclose(file);
	if (!found_count) {
		char *advice __free = near_names_advice(&near);

		return fail("the kernel has no function %s%s", pattern,
			    *advice ? advice :
				      "; it may be inlined, or in a module that is not loaded");
	}
	count_copies(found, found_count);
	if (found_count > limit) {
		kernel_functions_free(found, found_count);
		return fail("%s matches %zu kernel functions, and the limit is %zu; narrow it",
			    pattern, found_count, limit);
	}
	*functions = found;
	*count = found_count;
	return 0;
}

void kernel_functions_free(struct kernel_function *functions, size_t count)
{
	array_for_each(function, functions, count)
		free(function->name);
	free(functions);
}
