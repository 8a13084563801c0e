// SPDX-License-Identifier: GPL-2.0
#include "compile/scope.h"

#include <stdlib.h>
#include <string.h>

#include "target/names.h"
#include "util/alloc.h"

const struct definition *scope_find(const struct scope *scope, const char *name, size_t length)
{
	for (; scope; scope = scope->outer)
		array_for_each(definition, scope->definitions, scope->count)
			if (!strncasecmp(definition->name, name, length) &&
			    !definition->name[length])
				return definition;
	return NULL;
}

char *scope_advice(const struct scope *scope, const char *unknown)
{
	struct near_names near = { .wanted = unknown };
	char *names __free = xstrdup("");
	char *guess __free = NULL;

	for (const struct scope *level = scope; level; level = level->outer) {
		array_for_each(definition, level->definitions, level->count) {
			const char *name = definition->name;
			char *earlier = names;

			if (definition->kind == DEFINED_AS_UNAVAILABLE ||
			    scope_find(scope, name, strlen(name)) != definition)
				continue;
			near_names_offer(&near, name);
			names = xasprintf("%s%s%s", earlier, *earlier ? ", " : "", name);
			free(earlier);
		}
	}
	guess = near_names_advice(&near);
	return xasprintf("%s The names here are %s", *guess ? guess : ".", names);
}
