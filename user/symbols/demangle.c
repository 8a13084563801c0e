// SPDX-License-Identifier: GPL-2.0
#include "symbols/demangle.h"

#include <string.h>

#include "util/alloc.h"

char *demangle_java(const char *name)
{
	const char *method = strchr(name, ' ');
	size_t length = method ? strcspn(++method, " (") : 0;

	if (length && method[length] == '(' && memchr(method, '.', length))
		return xstrndup(method, length);
	return xstrdup(name);
}
