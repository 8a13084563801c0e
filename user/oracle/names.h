/* SPDX-License-Identifier: GPL-2.0 */
/* The names that Oracle adds to expressions: instance, a function's arguments, session fields. */
#ifndef ORACTL_ORACLE_NAMES_H
#define ORACTL_ORACLE_NAMES_H

#include "oracle/events.h"
#include "oracle/layout.h"

/* The first definition of a name counts. Zero it first. */
struct oracle_names {
	struct definition *definitions;
	size_t count;
	char **texts;
	size_t text_count;
	struct event_names events;
};

void oracle_names_free(struct oracle_names *names);
#define __oracle_names __attribute__((cleanup(oracle_names_free)))

extern const struct definition instance_definition;

/* Has the module name each process's instance. */
void oracle_name_instances(struct ot_probe_spec *spec);

/*
 * By the first profile that describes the function: the site's for this home, that of the
 * binary's layout if it was found, the common one. NULL if none does.
 */
const struct profile_function *oracle_describe(const struct binary *binary, const char *function);

/* Whether the function has that value in each of the binaries. */
bool oracle_all_describe(const struct targets *targets, const char *function, const char *value);

/* Whether it is described only by profiles of single versions. */
bool oracle_function_needs_layout(const struct binary *binary, const char *function);

void names_add(struct oracle_names *names, const struct definition *definitions, size_t count);

/* With @event_texts, event can be compared with the names that the target's instances have. */
void names_add_function(struct oracle_names *names, const struct profile_function *function,
			const struct target *target, bool event_texts);

/* The layout may be NULL. What it lacks is defined as unavailable, with the remedy. */
void names_add_session(struct oracle_names *names, const struct layout *layout);

/* The event_id of a session that is in no wait. */
#define NOT_WAITING (MAX_EVENTS - 1)

/* After the session's: sql, and event_id and event for the wait that it is in. */
void names_add_activity(struct oracle_names *names, const struct layout *layout,
			const struct target *target, bool event_texts);

/* The session's names, in turn; NULL past the last. */
const char *session_field_name(size_t index);
bool layout_has_field(const struct layout *layout, const char *name);

/* Those that it has, or lacks, with blanks between; NULL for none. Allocated. */
char *layout_list_fields(const struct layout *layout, bool present);

#endif
