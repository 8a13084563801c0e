// SPDX-License-Identifier: GPL-2.0
#include "oracle/names.h"

#include <stdlib.h>
#include <string.h>

#include "oracle/owner.h"
#include "util/alloc.h"

static int64_t get_instance_text_id(const char *sid)
{
	return (int64_t)ot_group_of_name(sid, strlen(sid));
}

const struct definition instance_definition = {
	.name = "instance",
	.when = WHEN_ENTRY,
	.operand = { OT_THREAD, OT_THREAD_GROUP, UINT64_MAX },
	.shown.type = OT_COLUMN_TEXT,
	.text_id = get_instance_text_id,
	.text_id_mask = OT_GROUP_NAME_MASK,
};

static const struct presentation event_id_shown = {
	.type = OT_COLUMN_UNSIGNED,
	.flags = OT_COLUMN_QUALIFIED,
	.label_set = LABEL_SET_EVENTS,
	.label_name = "event",
	.greatest = MAX_EVENTS - 1,
};

static const struct session_field {
	const char *name;
	enum session_column column;
	const char *reader;
	enum ot_column_type type;
} session_fields[] = {
	{ "sid", KSUSENUM, "u16", OT_COLUMN_UNSIGNED },
	{ "serial", KSUSESER, "u16", OT_COLUMN_UNSIGNED },
	{ "container", CON_ID, "u16", OT_COLUMN_UNSIGNED },
	{ "user", KSUUDLNA, "str", OT_COLUMN_TEXT },
	{ "sql_hash", KSUSESQH, "u32", OT_COLUMN_UNSIGNED },
	{ "sql_id", SQL_ID_HIGH, "u32", OT_COLUMN_BASE32 },
	{ "object", KSUSEOBJ, "s32", OT_COLUMN_SIGNED },
	{ "p1", KSUSEP1, "u64", OT_COLUMN_UNSIGNED },
	{ "p2", KSUSEP2, "u64", OT_COLUMN_UNSIGNED },
	{ "p3", KSUSEP3, "u64", OT_COLUMN_UNSIGNED },
};

void oracle_names_free(struct oracle_names *names)
{
	array_for_each(text, names->texts, names->text_count)
		free(*text);
	free(names->texts);
	free(names->definitions);
	event_names_free(&names->events);
	*names = (struct oracle_names){ 0 };
}

void oracle_name_instances(struct ot_probe_spec *spec)
{
	memcpy(spec->group_rule, profiles.rules, sizeof(spec->group_rule));
	spec->nr_group_rules = profiles.rule_count;
	oracle_set_group_access(spec);
}

static bool is_one_version(const struct profile *profile)
{
	return profile->pointer_count && !profile->home;
}

const struct profile_function *oracle_describe(const struct binary *binary, const char *function)
{
	const struct layout *layout = layout_of(binary);

	array_for_each(profile, profiles.items, profiles.count) {
		const struct profile_function *found = profile_find_function(profile, function);

		if (found && (is_one_version(profile) ? layout && layout->profile == profile :
							profile_is_for(profile, binary->path)))
			return found;
	}
	return NULL;
}

bool oracle_all_describe(const struct targets *targets, const char *function, const char *value)
{
	array_for_each(target, targets->items, targets->count) {
		const struct profile_function *described =
			oracle_describe(target->binary, function);

		if (!described || !profile_find_value(described, value))
			return false;
	}
	return true;
}

bool oracle_function_needs_layout(const struct binary *binary, const char *function)
{
	array_for_each(profile, profiles.items, profiles.count) {
		if (!profile_find_function(profile, function))
			continue;
		if (is_one_version(profile))
			return true;
		if (profile_is_for(profile, binary->path))
			return false;
	}
	return false;
}

void names_add(struct oracle_names *names, const struct definition *definitions, size_t count)
{
	array_for_each(definition, definitions, count)
		*array_push(names->definitions, names->count) = *definition;
}

/* Takes the text. */
static struct definition *define(struct oracle_names *names, const char *name,
				 enum definition_kind kind, char *text)
{
	struct definition *definition = array_push(names->definitions, names->count);

	*array_push(names->texts, names->text_count) = text;
	*definition = (struct definition){ .name = name, .kind = kind, .text = text };
	return definition;
}

/* Instances that share a binary number their events alike, so any one can be asked. */
static void define_event(struct oracle_names *names, const struct target *target, bool texts)
{
	struct instance *instances __free = NULL;
	struct definition *event;

	if (!texts || !instances_find(target, 1, &instances) ||
	    event_names_read(instances, &names->events)) {
		define(names, "event", DEFINED_AS_UNAVAILABLE,
		       xstrdup("no running instance gives the names of its events; use event_id"));
		return;
	}
	event = define(names, "event", DEFINED_AS_EXPRESSION, xstrdup("event_id"));
	event->shown = event_id_shown;
	event->shown.type = OT_COLUMN_NAMED;
	event->shown.label_name = NULL;
	event->names = names->events.items;
	event->name_count = names->events.count;
}

void names_add_function(struct oracle_names *names, const struct profile_function *function,
			const struct target *target, bool event_texts)
{
	array_for_each(value, function->values, function->value_count) {
		struct definition *definition = define(names, value->name, DEFINED_AS_EXPRESSION,
						       xstrdup(value->expression));

		if (!strcasecmp(value->name, "event_id")) {
			definition->shown = event_id_shown;
			define_event(names, target, event_texts);
		}
	}
}

static int32_t offset_of(const struct layout *layout, const struct session_field *field)
{
	const int32_t *offsets = layout->offsets;

	if (field->column == SQL_ID_HIGH && offsets[KSUSESQH] == NO_OFFSET)
		return NO_OFFSET;
	if (field->column == KSUUDLNA && offsets[KSUUDLNA] == NO_OFFSET)
		return offsets[KSUUDNAM];
	return offsets[field->column];
}

/* A process without a session shows zeros and an unreadable user, so its events still count. */
static char *field_expression(const struct session_field *field, int32_t offset)
{
	if (field->column == KSUUDLNA)
		return xasprintf("str(session + %d)", offset);
	if (field->column == SQL_ID_HIGH)
		return xasprintf("session ? u32(session + %d) << 32 | sql_hash : 0", offset);
	return xasprintf("session ? %s(session + %d) : 0", field->reader, offset);
}

static char *why_unavailable(const struct layout *layout, const struct session_field *field)
{
	if (!layout)
		return xstrdup("the session's layout has not been checked for this probe");
	if (!layout->profile)
		return xstrdup(layout->why_not);
	return xasprintf(
		"profile %s has no offset of %s that holds here; see oractl layout --help to import it",
		layout->profile->name, session_column_names[field->column]);
}

void names_add_session(struct oracle_names *names, const struct layout *layout)
{
	bool holds = layout && layout->profile;

	if (holds)
		define(names, "session", DEFINED_AS_EXPRESSION,
		       xasprintf("hex(u64(%s%lld))",
				 layout->slot.is_thread_local ? "fsbase + " : "",
				 (long long)layout->slot.place));
	for (size_t i = 0; i < ARRAY_SIZE(session_fields); i++) {
		const struct session_field *field = &session_fields[i];

		if (holds && offset_of(layout, field) != NO_OFFSET)
			define(names, field->name, DEFINED_AS_EXPRESSION,
			       field_expression(field, offset_of(layout, field)))
				->shown.type = field->type;
		else
			define(names, field->name, DEFINED_AS_UNAVAILABLE,
			       why_unavailable(layout, field));
	}
}

/* A wait's time is 0 until it has ended, and the event is 0 before the first. */
void names_add_activity(struct oracle_names *names, const struct layout *layout,
			const struct target *target, bool event_texts)
{
	define(names, "sql", DEFINED_AS_EXPRESSION,
	       xstrdup(layout_has_field(layout, "sql_id") ? "sql_id" : "sql_hash"));
	if (!layout || !layout->profile) {
		define(names, "event_id", DEFINED_AS_UNAVAILABLE,
		       why_unavailable(layout, session_fields));
		define(names, "event", DEFINED_AS_UNAVAILABLE,
		       why_unavailable(layout, session_fields));
		return;
	}
	define(names, "event_id", DEFINED_AS_EXPRESSION,
	       xasprintf(
		       "session && !u32(session + %1$d) && u16(session + %2$d) ? u16(session + %2$d) : %3$d",
		       layout->offsets[KSUSETIM], layout->offsets[KSUSEOPC], NOT_WAITING))
		->shown = event_id_shown;
	define_event(names, target, event_texts);
}

const char *session_field_name(size_t index)
{
	return index < ARRAY_SIZE(session_fields) ? session_fields[index].name : NULL;
}

bool layout_has_field(const struct layout *layout, const char *name)
{
	for (size_t i = 0; layout && layout->profile && i < ARRAY_SIZE(session_fields); i++)
		if (!strcasecmp(session_fields[i].name, name))
			return offset_of(layout, &session_fields[i]) != NO_OFFSET;
	return false;
}

char *layout_list_fields(const struct layout *layout, bool present)
{
	const char *name;
	char *list = NULL;

	for (size_t i = 0; (name = session_field_name(i)); i++) {
		char *before = list;

		if (layout_has_field(layout, name) != present)
			continue;
		list = xasprintf("%s%s%s", before ?: "", before ? " " : "", name);
		free(before);
	}
	return list;
}
