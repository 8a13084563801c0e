// SPDX-License-Identifier: GPL-2.0
#include "oracle/spool_profile.h"

#include <ctype.h>
#include <string.h>

#include "oracle/events.h"
#include "oracle/pointer.h"
#include "util/alloc.h"
#include "util/file.h"

#define BINARY_IN_HOME "/bin/oracle"
#define USUAL_POINTER "ksupga_ + 24"
#define LONGEST_HOME_IN_NAME 100
#define OTHER_DATABASE "is it from another Oracle home? Nothing was written"

static bool is_like(const struct profile *profile, const struct spool *spool)
{
	for (int column = 0; column < SESSION_COLUMNS; column++)
		if (profile->offsets[column].kind == OFFSET_FIXED && spool->offsets[column] &&
		    profile->offsets[column].value != spool->offsets[column])
			return false;
	return profile->is_built_in && profile->offsets[KSUSESQH].kind && spool->offsets[KSUSESQH];
}

/* The import takes the place of a known version's profile, and must not lose what that knows. */
static const struct profile *find_like(const struct spool *spool)
{
	array_for_each(profile, profiles.items, profiles.count)
		if (is_like(profile, spool))
			return profile;
	return NULL;
}

static void put_glob(FILE *out, const char *key, const char *text)
{
	fprintf(out, "%s = ", key);
	for (; *text; text++)
		fprintf(out, "%s%c", strchr("*?[\\#'\"", *text) ? "\\" : "", *text);
	putc('\n', out);
}

static void put_function(FILE *out, const struct profile_function *function)
{
	fprintf(out, "\n[%s]\n", function->name);
	array_for_each(value, function->values, function->value_count)
		fprintf(out, "%s = %s\n", value->name, value->expression);
	if (function->check)
		fprintf(out, "check = %s\n", function->check);
	if (function->blocks)
		fprintf(out, "blocks = %s\n", function->blocks);
	for (size_t i = 0; function->by[i]; i++)
		fprintf(out, "%s%s%s", i ? ", " : "by = ", function->by[i],
			function->by[i + 1] ? "" : "\n");
}

static void put_events(FILE *out, const struct spool *spool)
{
	fputs("\n[idle]\n", out);
	array_for_each(event, spool->events, MAX_EVENTS)
		if (event->is_idle)
			put_glob(out, "event", event->name);
	fputs("\n[events]\n", out);
	array_for_each(event, spool->events, MAX_EVENTS) {
		const char *quote = strpbrk(event->name, "#'") ? "\"" : "";

		if (*event->name)
			fprintf(out, "%td = %s%s%s\n", event - spool->events, quote, event->name,
				quote);
	}
}

static char *profile_text(const struct spool *spool, const char *home, const char *pointer)
{
	const struct profile *like = find_like(spool);
	char *text;
	size_t size;
	FILE *out = checked_allocation(open_memstream(&text, &size));

	if (home) {
		fputs("# Imported by oractl layout.\n\n[profile]\n", out);
		put_glob(out, "home", home);
	} else {
		fputs("# Not checked. An import finds the pointer, and names the home.\n", out);
	}
	fprintf(out, "\n[session]\npointer = %s\n", pointer);
	for (int column = 0; column < SESSION_COLUMNS; column++) {
		const char *name = session_column_names[column];

		if (spool->offsets[column])
			fprintf(out, "%s = %d\n", name, spool->offsets[column]);
		else if (like && like->offsets[column].kind == OFFSET_FIXED)
			fprintf(out, "# As in profile %s:\n%s = %d\n", like->name, name,
				like->offsets[column].value);
	}
	for (size_t i = 0; like && i < like->function_count; i++)
		put_function(out, &like->functions[i]);
	if (spool->event_count)
		put_events(out, spool);
	return checked_allocation(fclose(out) ? NULL : text);
}

char *spool_preview(const struct spool *spool)
{
	return profile_text(spool, NULL, USUAL_POINTER);
}

static char *home_of(const char *binary)
{
	size_t length = strlen(binary), home = length - strlen(BINARY_IN_HOME);

	return xstrndup(binary, home && home < length && !strcmp(binary + home, BINARY_IN_HOME) ?
					home :
					length);
}

/* The home's owner chose its path, so it must read back as just that. */
static int parse_draft(const struct spool *spool, const char *binary, const char *home,
		       struct profile *draft)
{
	char *text __free = profile_text(spool, home, USUAL_POINTER);
	FILE *file = checked_allocation(fmemopen(text, strlen(text), "r"));
	bool is_usable = !strpbrk(home, "\r\n;") && !profile_parse(file, "the import", draft) &&
			 profile_is_for(draft, binary);

	fclose(file);
	return is_usable ?
		       0 :
		       fail("a profile cannot name the home %s: its path is too long or too odd",
			    home);
}

static int check_events(const struct spool *spool, const struct target *target)
{
	struct event_names names __attribute__((cleanup(event_names_free))) = { 0 };
	struct instance *instances __free = NULL;

	/* Where they cannot be read, the imported names are all there is. */
	if (!instances_find(target, 1, &instances) || event_names_read_live(instances, &names))
		return 0;
	array_for_each(live, names.items, names.count) {
		const char *listed = spool->events[live->value].name;

		if (*listed && strcasecmp(listed, live->text) != 0)
			return fail(
				"event %d is '%s' in the spool, but '%s' in %s: " OTHER_DATABASE,
				(int)live->value, listed, live->text, instances->sid);
	}
	return 0;
}

/* The hash tells homes apart that differ only in what is left out of the name. */
static char *path_for(const char *home)
{
	char *name __free = xstrndup(home, LONGEST_HOME_IN_NAME);

	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter) && *letter != '.')
			*letter = '-';
	return xasprintf("%s/imported%s-%08x.ini", profile_folder(), name,
			 (uint32_t)(ot_text_id(home, strlen(home), 0) >> 32));
}

static void mention_rivals(const char *binary, const char *path)
{
	array_for_each(profile, profiles.items, profiles.count)
		if (!profile->is_built_in && profile->pointer_count &&
		    profile_is_for(profile, binary) && strcmp(profile->name, path) < 0)
			notice("%s comes first, and is used in its place as long as it holds",
			       profile->name);
}

int spool_import(const struct spool *spool, const struct target *target, uint64_t group,
		 char **path)
{
	struct profile draft __attribute__((cleanup(profile_free))) = { 0 };
	char *pointer __free = NULL, *text __free = NULL, *kept __free = NULL;
	const char *binary = target->binary->path;
	char *home __free = home_of(binary);
	struct layout layout;
	int found;

	if (parse_draft(spool, binary, home, &draft))
		return -1;
	found = pointer_find(&draft, target, group, &layout);
	if (found < 0)
		return -1;
	if (!found)
		return fail(
			"no session in %s has its live wait where the spool says, at KSUSEOPC %d and KSUSETIM %d: " OTHER_DATABASE,
			binary, spool->offsets[KSUSEOPC], spool->offsets[KSUSETIM]);
	for (int column = 0; column < SESSION_COLUMNS; column++)
		if (spool->offsets[column] && layout.offsets[column] == NO_OFFSET)
			return fail(
				"live sessions have no %s at %d, where the spool says: " OTHER_DATABASE,
				session_column_names[column], spool->offsets[column]);
	if (check_events(spool, target))
		return -1;
	pointer = pointer_text(target->binary, &layout.slot);
	text = profile_text(spool, home, pointer);
	*path = path_for(home);
	if (file_replace(*path, text, &kept))
		return -1;
	if (kept)
		notice("the earlier file is kept as %s; copy over what you added to it", kept);
	mention_rivals(binary, *path);
	return 0;
}
