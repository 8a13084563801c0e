// SPDX-License-Identifier: GPL-2.0
/* Reads one profile. */
#include "oracle/profile.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "compile/query.h"
#include "util/alloc.h"
#include "util/settings.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define PREFIX_SEPARATORS " \t,\"'"
#define MAX_POINTER_OFFSET INT32_MAX

const char *const session_column_names[SESSION_COLUMNS] = {
	[KSUSENUM] = "KSUSENUM", [KSUSESER] = "KSUSESER",	[CON_ID] = "CON_ID",
	[KSUUDLNA] = "KSUUDLNA", [KSUUDNAM] = "KSUUDNAM",	[KSUSESQH] = "KSUSESQH",
	[KSUSEOBJ] = "KSUSEOBJ", [SQL_ID_HIGH] = "SQL_ID_HIGH", [KSUSEOPC] = "KSUSEOPC",
	[KSUSETIM] = "KSUSETIM", [KSUSEP1] = "KSUSEP1",		[KSUSEP2] = "KSUSEP2",
	[KSUSEP3] = "KSUSEP3",
};

static int given_twice(const char *key)
{
	return fail("%s is given twice", key);
}

static int set_text(char **place, const char *key, const char *value)
{
	if (*place)
		return given_twice(key);
	*place = xstrdup(value);
	return 0;
}

/* Takes the first item of a list with commas, without the spaces around it. Allocated. */
static char *next_item(const char **list)
{
	const char *item = *list + strspn(*list, " \t");
	size_t length = expression_length(item);
	char *copy;

	*list = item + length + (item[length] == ',');
	while (length && isspace((unsigned char)item[length - 1]))
		length--;
	copy = xstrndup(item, length);
	settings_unquote(copy);
	return copy;
}

/* NAME, NAME + NUMBER, NAME - NUMBER or NUMBER. Gives the name's length, or -1. */
static int parse_sum(const char *text, int64_t limit, int64_t *number)
{
	size_t length = isdigit((unsigned char)*text) ? 0 : strspn(text, NAME_LETTERS);
	const char *rest = text + length + strspn(text + length, " \t");
	char *sum __free = xasprintf("%s%s", length ? "0" : "", rest);

	if ((length && *rest && !strchr("+-", *rest)) || expression_constant(sum, number))
		return fail("'%s' is not a number, or a name plus or minus a number", text);
	if (*number < -limit || *number > limit)
		return fail("the number in '%s' is above %lld", text, (long long)limit);
	return (int)length;
}

static bool starts_with_name(const char *text, int length, const char *name)
{
	return (size_t)length == strlen(name) && !strncasecmp(text, name, length);
}

static int read_pointers(struct profile *profile, const char *list)
{
	while (*list) {
		char *item __free = next_item(&list);
		struct profile_pointer *pointer = &profile->pointers[profile->pointer_count];
		int length;

		if (profile->pointer_count == MAX_POINTERS)
			return fail("a profile has at most %d pointers", MAX_POINTERS);
		length = parse_sum(item, MAX_POINTER_OFFSET, &pointer->offset);
		if (length < 0)
			return -1;
		if (!length)
			return fail("a pointer starts with fsbase or a symbol, not '%s'", item);
		if (!starts_with_name(item, length, "fsbase"))
			pointer->symbol = xstrndup(item, length);
		profile->pointer_count++;
	}
	return 0;
}

static int read_offset(struct profile_offset *offset, bool is_event, const char *value)
{
	int64_t number;
	int length = parse_sum(value, MAX_SESSION_OFFSET, &number);

	if (length < 0)
		return -1;
	offset->value = (int32_t)number;
	if (!length && number >= 0)
		offset->kind = OFFSET_FIXED;
	else if (is_event && !strcasecmp(value, "search"))
		offset->kind = OFFSET_SEARCHED;
	else if (!is_event && starts_with_name(value, length, session_column_names[KSUSEOPC]))
		offset->kind = OFFSET_FROM_EVENT;
	else
		return fail("'%s' is no offset; write a number of bytes, or %s", value,
			    is_event ? "search" : "KSUSEOPC + NUMBER");
	return 0;
}

static int read_session(struct profile *profile, const char *key, const char *value)
{
	char *known __free = xstrdup("pointer");

	if (!strcasecmp(key, "pointer"))
		return profile->pointer_count ? given_twice(key) : read_pointers(profile, value);
	for (int column = 0; column < SESSION_COLUMNS; column++) {
		char *before __free = known;

		known = xasprintf("%s, %s", before, session_column_names[column]);
		if (strcasecmp(key, session_column_names[column]) != 0)
			continue;
		if (profile->offsets[column].kind != OFFSET_UNKNOWN)
			return given_twice(key);
		return read_offset(&profile->offsets[column], column == KSUSEOPC, value);
	}
	return fail("[session] has no %s; it takes %s", key, known);
}

static int read_processes(struct profile *profile, const char *key, const char *value)
{
	bool is_background = !strcasecmp(key, "background");

	if (!is_background && strcasecmp(key, "server") != 0)
		return fail("[processes] has no %s; it takes server and background", key);
	value += strspn(value, "\"'");
	for (size_t length; *value; value += length + strspn(value + length, PREFIX_SEPARATORS)) {
		struct ot_group_rule *rule = array_push(profile->rules, profile->rule_count);

		length = strcspn(value, PREFIX_SEPARATORS);
		if (!length || length >= sizeof(rule->prefix))
			return fail("a prefix has 1 to %zu characters", sizeof(rule->prefix) - 1);
		memcpy(rule->prefix, value, length);
		rule->skip_fields = is_background;
		/* An ASM server appends its client to the SID: oracle+ASM1_asmb_orcl1. */
		rule->single_field_initial = is_background ? '\0' : '+';
	}
	return 0;
}

static int read_event(struct profile *profile, const char *key, const char *value)
{
	char *end;
	unsigned long id = strtoul(key, &end, 10);

	if (!isdigit((unsigned char)*key) || *end || id >= MAX_EVENTS)
		return fail("%s is no event number from 0 to %d", key, MAX_EVENTS - 1);
	*array_push(profile->events, profile->event_count) =
		(struct profile_event){ id, xstrdup(value) };
	return 0;
}

static bool is_name(const char *text)
{
	return *text && !isdigit((unsigned char)*text) && !text[strspn(text, NAME_LETTERS)];
}

static int read_keys(struct profile_function *function, const char *list)
{
	if (function->by[0])
		return given_twice("by");
	for (size_t i = 0; *list; i++) {
		/* The instance is always the first key. */
		if (i == OT_MAX_COLUMNS - 1)
			return fail("by takes at most %d keys", OT_MAX_COLUMNS - 1);
		function->by[i] = next_item(&list);
	}
	return 0;
}

static int read_function(struct profile *profile, const char *name, const char *key,
			 const char *value)
{
	struct profile_function *function =
		(struct profile_function *)profile_find_function(profile, name);

	if (!is_name(name))
		return fail("[%s] is neither a function nor a known section", name);
	if (!function) {
		function = array_push(profile->functions, profile->function_count);
		function->name = xstrdup(name);
	}
	if (!strcasecmp(key, "check"))
		return set_text(&function->check, key, value);
	if (!strcasecmp(key, "blocks"))
		return set_text(&function->blocks, key, value);
	if (!strcasecmp(key, "by"))
		return read_keys(function, value);
	if (!is_name(key))
		return fail("'%s' cannot be a name: use letters, digits and _", key);
	if (profile_find_value(function, key))
		return given_twice(key);
	*array_push(function->values, function->value_count) =
		(struct profile_value){ xstrdup(key), xstrdup(value) };
	return 0;
}

static int read_entry(struct profile *profile, const char *section, const char *key,
		      const char *value)
{
	if (!*section)
		return fail("%s comes before the first [section]; a comment starts with #", key);
	if (!*value)
		return fail("%s has no value", key);
	if (!strcasecmp(section, "session"))
		return read_session(profile, key, value);
	if (!strcasecmp(section, "processes"))
		return read_processes(profile, key, value);
	if (!strcasecmp(section, "events"))
		return read_event(profile, key, value);
	if (!strcasecmp(section, "profile"))
		return strcasecmp(key, "home") ? fail("[profile] has no %s; it takes home", key) :
						 set_text(&profile->home, key, value);
	if (strcasecmp(section, "idle") != 0)
		return read_function(profile, section, key, value);
	if (strcasecmp(key, "event") != 0)
		return fail("[idle] has no %s; write event = NAME", key);
	*array_push(profile->idle, profile->idle_count) = xstrdup(value);
	return 0;
}

static int take_entry(void *profile, const char *section, const char *key, const char *value)
{
	char *trimmed __free = next_item(&section);

	if (*section)
		return fail("a section describes one function; give %s one of its own", trimmed);
	return read_entry(profile, trimmed, key, value);
}

static int check_session(const struct profile *profile)
{
	bool any = profile->pointer_count;

	for (int column = 0; column < SESSION_COLUMNS; column++)
		any |= profile->offsets[column].kind != OFFSET_UNKNOWN;
	if (any && (!profile->pointer_count || !profile->offsets[KSUSEOPC].kind ||
		    !profile->offsets[KSUSETIM].kind))
		return fail(
			"[session] needs pointer, KSUSEOPC and KSUSETIM, by which it is checked");
	return 0;
}

int profile_parse(FILE *file, const char *path, struct profile *profile)
{
	*profile = (struct profile){ .name = xstrdup(path) };
	if (settings_read(file, path, take_entry, profile))
		return -1;
	return check_session(profile) ? fail("%s: %s", path, error_text()) : 0;
}

static void free_function(struct profile_function *function)
{
	array_for_each(value, function->values, function->value_count) {
		free(value->name);
		free(value->expression);
	}
	for (size_t i = 0; i < OT_MAX_COLUMNS; i++)
		free(function->by[i]);
	free(function->values);
	free(function->name);
	free(function->check);
	free(function->blocks);
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->pointer_count; i++)
		free(profile->pointers[i].symbol);
	array_for_each(function, profile->functions, profile->function_count)
		free_function(function);
	array_for_each(pattern, profile->idle, profile->idle_count)
		free(*pattern);
	array_for_each(event, profile->events, profile->event_count)
		free(event->name);
	free(profile->functions);
	free(profile->rules);
	free(profile->idle);
	free(profile->events);
	free(profile->home);
	free(profile->name);
}

const struct profile_function *profile_find_function(const struct profile *profile,
						     const char *name)
{
	array_for_each(function, profile->functions, profile->function_count)
		if (!strcasecmp(function->name, name))
			return function;
	return NULL;
}

const char *profile_find_value(const struct profile_function *function, const char *name)
{
	array_for_each(value, function->values, function->value_count)
		if (!strcasecmp(value->name, name))
			return value->expression;
	return NULL;
}

bool profile_is_for(const struct profile *profile, const char *binary_path)
{
	char *home __free = profile->home ? xstrdup(profile->home) : NULL;

	if (!home)
		return true;
	for (size_t length = strlen(home); length && home[length - 1] == '/';)
		home[--length] = '\0';
	return !fnmatch(home, binary_path, FNM_LEADING_DIR);
}
