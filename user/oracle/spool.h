/* SPDX-License-Identifier: GPL-2.0 */
/* The SQL*Plus script that asks a database for its session layout, and the spool's parser. */
#ifndef ORACTL_ORACLE_SPOOL_H
#define ORACTL_ORACLE_SPOOL_H

#include "oracle/profile.h"

#define EVENT_NAME_LENGTH 64
#define MAX_SPOOL_LINE 40000 /* above the greatest LINESIZE */

struct spool_event {
	char name[EVENT_NAME_LENGTH + 1]; /* empty if the number is not in use */
	bool is_idle;
};

struct spool {
	int32_t offsets[SESSION_COLUMNS]; /* 0 if it is missing, or not stored in the session */
	struct spool_event events[MAX_EVENTS];
	size_t event_count;
};

void spool_write_script(FILE *out);

/* @spool is zeroed. @path names the file in errors. It takes constant memory. */
int spool_parse(FILE *file, const char *path, struct spool *spool);

#endif
