// SPDX-License-Identifier: GPL-2.0
#include "oracle/events.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "oracle/profile.h"
#include "target/process.h"
#include "target/symbol.h"
#include "util/alloc.h"
#include "util/index.h"

/* ksledt_ points to an array of slots, each of which starts with its name's address. */
#define SLOT_SIZE 56
#define NAME_SIZE 72
#define EVENT_OF_EVERY_VERSION "db file sequential read"

void event_names_free(struct event_names *names)
{
	array_for_each(name, names->items, names->count)
		free((char *)name->text);
	free(names->items);
	*names = (struct event_names){ 0 };
}

static void add_name(struct event_names *names, unsigned int id, const char *text)
{
	*array_push(names->items, names->count) = (struct named_value){ id, xstrdup(text) };
}

static int read_variable(const struct instance *instance, pid_t pid, const char *name, void *value,
			 size_t size)
{
	struct binary *binary = instance->target->binary;
	struct symbol symbol;
	uint64_t bias = 0;

	if (symbol_find_data(binary, name, &symbol) ||
	    (symbol.kind == SYMBOL_DATA && process_load_bias(pid, binary, &bias)))
		return -1;
	return process_read(pid, symbol.value + bias, value, size);
}

static bool is_printable(const char *text)
{
	for (const char *letter = text; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			return false;
	return *text;
}

/* Without a count, the table ends at the first slot that holds no name. */
static int read_table(const struct instance *instance, pid_t pid, struct event_names *names)
{
	bool is_event_table = false;
	uint64_t table, address;
	char name[NAME_SIZE];
	uint32_t count;

	if (read_variable(instance, pid, "ksledt_", &table, sizeof(table)))
		return -1;
	if (!symbol_defined(instance->target->binary, "ksledt_size") ||
	    read_variable(instance, pid, "ksledt_size", &count, sizeof(count)) ||
	    count > MAX_EVENTS)
		count = 0;
	for (uint32_t id = 0; id < (count ?: MAX_EVENTS); id++) {
		if (!process_read(pid, table + (uint64_t)id * SLOT_SIZE, &address,
				  sizeof(address)) &&
		    !process_read_string(pid, address, name, sizeof(name)) && is_printable(name)) {
			add_name(names, id, name);
			is_event_table |= !strcmp(name, EVENT_OF_EVERY_VERSION);
		} else if (!count) {
			break;
		}
	}
	if (is_event_table)
		return 0;
	event_names_free(names);
	return fail("ksledt_ does not lead to a table of events in the known shape");
}

int event_names_read_live(const struct instance *instance, struct event_names *names)
{
	*names = (struct event_names){ 0 };
	for (size_t i = 0; i < instance->pid_count; i++)
		if (!read_table(instance, instance->pids[i], names))
			return 0;
	return -1;
}

int event_names_read(const struct instance *instance, struct event_names *names)
{
	if (!event_names_read_live(instance, names))
		return 0;
	array_for_each(profile, profiles.items, profiles.count) {
		if (!profile->event_count ||
		    !profile_is_for(profile, instance->target->binary->path))
			continue;
		array_for_each(event, profile->events, profile->event_count)
			add_name(names, event->id, event->name);
		return 0;
	}
	return fail("the events of %s have numbers but no names: %s; oractl layout can import them",
		    instance->sid, error_text());
}

bool event_is_idle(const char *name)
{
	array_for_each(profile, profiles.items, profiles.count) {
		array_for_each(pattern, profile->idle, profile->idle_count) {
			/* Most differ in the first letter, and there are 2,000 names to try. */
			if ((**pattern == *name || strchr("*?[\\", **pattern)) &&
			    !fnmatch(*pattern, name, 0))
				return true;
		}
	}
	return false;
}

void events_label_plan(struct plan *plan)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(plan->targets.items, plan->targets.count, &instances);
	struct index labelled __index = { 0 };

	array_for_each(instance, instances, count) {
		uint64_t qualifier = ot_group_qualifier(instance->id);
		struct event_names names = { 0 };
		size_t cursor = 0, unused;

		if (!ot_group_matches(plan->spec.group, instance->id) ||
		    index_next(&labelled, qualifier, &cursor, &unused))
			continue;
		if (event_names_read(instance, &names))
			notice("%s", error_text());
		else
			index_add(&labelled, qualifier, 0);
		array_for_each(name, names.items, names.count)
			plan_label(plan, ot_label_id(LABEL_SET_EVENTS, qualifier, name->value),
				   name->text, event_is_idle(name->text) ? OT_TEXT_HIDDEN : 0);
		event_names_free(&names);
	}
}

static bool has_events(const struct ot_probe_spec *spec)
{
	for (unsigned int table = 0; table < spec->nr_tables; table++)
		for (unsigned int column = 0; column < spec->table[table].nr_columns; column++)
			if (spec->table[table].column[column].label_set == LABEL_SET_EVENTS)
				return true;
	return false;
}

bool events_label_running(struct client *client, const struct ot_probe_spec *spec)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { .spec.group = spec->group };

	if (profiles_load() || oracle_find_running(&plan.targets))
		return false;
	events_label_plan(&plan);
	/* At the memory limit the rows keep their numbers. */
	array_for_each(label, plan.labels, plan.label_count)
		if (client_add_label(client, spec->id, label->id, label->text, label->length,
				     label->flags))
			break;
	return true;
}

bool events_label_probe(struct client *client, const struct ot_probe_spec *spec)
{
	return !client->is_reader && has_events(spec) && events_label_running(client, spec);
}
