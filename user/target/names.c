// SPDX-License-Identifier: GPL-2.0
#include "target/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "util/alloc.h"
#include "util/prefix.h"

#define MAX_EDITS 2
#define MIN_FRAGMENT 4

bool name_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool name_matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, 0);
}

bool name_is_cold_part(const char *name)
{
	return name_parse_clone_suffix(name).flags & CLONE_COLD;
}

static const struct clone_kind {
	const char *tag;
	bool needs_number;
	unsigned int flags;
} clone_kinds[] = {
	{ ".constprop", true, CLONE_CHANGED_SIGNATURE },
	{ ".isra", true, CLONE_CHANGED_SIGNATURE },
	{ ".clone", true, CLONE_CHANGED_SIGNATURE },
	{ ".specialized", true, CLONE_CHANGED_SIGNATURE },
	{ ".argprom", false, CLONE_CHANGED_SIGNATURE },
	{ ".argelim", false, CLONE_CHANGED_SIGNATURE },
	{ ".part", true, CLONE_CHANGED_SIGNATURE | CLONE_PART },
	{ ".cold", false, CLONE_COLD },
	{ ".lto_priv", true, 0 },
	{ ".llvm", true, 0 },
	{ ".__uniq", true, 0 },
	{ ".localalias", false, 0 },
};

/* Returns what follows the tag and number that start @text, or NULL if it starts otherwise. */
static const char *skip_clone_tag(const char *text, unsigned int *flags)
{
	array_for_each(kind, clone_kinds, ARRAY_SIZE(clone_kinds)) {
		const char *rest = starts_with(text, kind->tag) ? text + strlen(kind->tag) : NULL;
		size_t digit_count = rest && *rest == '.' ? strspn(rest + 1, "0123456789") : 0;

		if (!rest || (kind->needs_number && !digit_count))
			continue;
		*flags |= kind->flags;
		return digit_count ? rest + 1 + digit_count : rest;
	}
	return NULL;
}

struct clone_suffix name_parse_clone_suffix(const char *name)
{
	/* Go and Rust names have dots of their own. */
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		unsigned int flags = CLONE_SUFFIXED;
		const char *rest = dot;

		while (rest && *rest)
			rest = skip_clone_tag(rest, &flags);
		if (rest)
			return (struct clone_suffix){ dot - name, flags };
	}
	return (struct clone_suffix){ strlen(name), 0 };
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, blind to case. It gives up, with some larger number, above @limit. */
static size_t edit_distance(const char *a, const char *b, size_t b_length, size_t limit)
{
	size_t row[NEAR_MAX_LENGTH + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++, best = row[0];

		for (size_t j = 1; j <= b_length; j++) {
			bool differ =
				tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
			size_t cost = least(diagonal + differ, least(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = cost;
			best = least(best, cost);
		}
		if (best > limit)
			return best;
	}
	return row[b_length];
}

/* Misspellings come first, then the shortest names that contain the wanted one. */
static size_t distance(const char *wanted, const char *name)
{
	size_t wanted_length = strlen(wanted), length = strnlen(name, NEAR_MAX_LENGTH + 1);
	size_t limit = wanted_length < MIN_FRAGMENT ? 1 : MAX_EDITS;

	if (length > NEAR_MAX_LENGTH)
		return SIZE_MAX;
	if (length <= wanted_length + limit && wanted_length <= length + limit) {
		size_t edits = edit_distance(wanted, name, length, limit);

		if (edits <= limit)
			return edits;
	}
	if (wanted_length >= MIN_FRAGMENT && strcasestr(name, wanted))
		return MAX_EDITS + length - wanted_length;
	return SIZE_MAX;
}

void near_names_offer(struct near_names *near, const char *name)
{
	size_t how_far = distance(near->wanted, name), place = 0;

	if (how_far == SIZE_MAX)
		return;
	for (; place < near->count && near->best[place].distance <= how_far; place++)
		if (!strcmp(near->best[place].text, name))
			return;
	if (place == NEAR_NAMES)
		return;
	near->count = least(near->count + 1, NEAR_NAMES);
	memmove(&near->best[place + 1], &near->best[place],
		(near->count - place - 1) * sizeof(near->best[0]));
	near->best[place].distance = how_far;
	memcpy(near->best[place].text, name, strlen(name) + 1);
}

char *near_names_advice(const struct near_names *near)
{
	char *advice = xstrdup("");

	for (size_t i = 0; i < near->count; i++) {
		char *start __free = advice;

		advice = xasprintf("%s%s%s%s", start, i ? ", " : "; did you mean ",
				   near->best[i].text, i + 1 == near->count ? "?" : "");
	}
	return advice;
}
