/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles: text files that say what registers and offsets mean in an Oracle version. */
#ifndef ORACTL_ORACLE_PROFILE_H
#define ORACTL_ORACLE_PROFILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "oratrace/abi.h"

#define PROFILE_FOLDER "/etc/oratrace/profiles"
#define MAX_SESSION_OFFSET 65535
#define MAX_POINTERS 4
#define MAX_EVENTS 8192

enum session_column {
	KSUSENUM,
	KSUSESER,
	CON_ID,
	KSUUDLNA,
	KSUUDNAM,
	KSUSESQH,
	SQL_ID_HIGH,
	KSUSEOBJ,
	KSUSEOPC,
	KSUSETIM,
	KSUSEP1,
	KSUSEP2,
	KSUSEP3,
	SESSION_COLUMNS
};

extern const char *const session_column_names[SESSION_COLUMNS];

struct profile_offset {
	enum {
		OFFSET_UNKNOWN,
		OFFSET_FIXED,
		OFFSET_FROM_EVENT, /* added to KSUSEOPC's */
		OFFSET_SEARCHED, /* KSUSEOPC alone */
	} kind;
	int32_t value;
};

/* Where a process keeps the address of its session. */
struct profile_pointer {
	char *symbol; /* NULL for fsbase */
	int64_t offset;
};

struct profile_function {
	char *name;
	struct profile_value {
		char *name, *expression;
	} *values;
	size_t value_count;
	char *check, *blocks; /* each may be NULL */
	char *by[OT_MAX_COLUMNS];
};

struct profile_event {
	unsigned int id;
	char *name;
};

struct profile {
	char *name;
	char *home; /* a glob for the binaries that it is for; NULL for all */
	bool is_built_in;
	struct profile_pointer pointers[MAX_POINTERS];
	size_t pointer_count;
	struct profile_offset offsets[SESSION_COLUMNS];
	struct profile_function *functions;
	size_t function_count;
	struct ot_group_rule *rules;
	size_t rule_count;
	char **idle; /* globs */
	size_t idle_count;
	struct profile_event *events; /* for instances whose own table cannot be read */
	size_t event_count;
};

/* @path names it, also in errors. Give the profile to profile_free() even after a failure. */
int profile_parse(FILE *file, const char *path, struct profile *profile);
void profile_free(struct profile *profile);

const struct profile_function *profile_find_function(const struct profile *profile,
						     const char *name);
const char *profile_find_value(const struct profile_function *function, const char *name);
bool profile_is_for(const struct profile *profile, const char *binary_path);

/* The site's, by name, and then those built in. They last as long as the process. */
struct profiles {
	struct profile *items;
	size_t count;
	struct ot_group_rule rules[OT_MAX_GROUP_RULES];
	size_t rule_count;
};

/* $ORATRACE_PROFILES, or else PROFILE_FOLDER. */
const char *profile_folder(void);

/* Reads them the first time. */
int profiles_load(void);
extern struct profiles profiles;

#endif
