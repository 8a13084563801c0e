/* SPDX-License-Identifier: GPL-2.0 */
/* All that is needed to read the sessions of one binary: its layout, and its events. */
#ifndef ORACTL_ORACLE_SURVEY_H
#define ORACTL_ORACLE_SURVEY_H

#include "oracle/layout.h"

#define EVENT_NAME_SIZE 72

/* It owns no memory, so a child process can fill it in. */
struct survey {
	bool is_foreign; /* the binary is not Oracle's */
	bool is_final; /* another survey would find the same */
	bool has_layout, has_events;
	char problem[2 * OT_MESSAGE_SIZE]; /* why it lacks one of those */
	struct layout layout;
	struct surveyed_event {
		char name[EVENT_NAME_SIZE];
		bool is_idle;
	} events[MAX_EVENTS];
};

/*
 * Fills a zeroed survey, by the processes of that user which run the same file as @pid. It reads
 * their memory, and may probe for about a second if that does not settle the layout.
 */
void survey_binary(pid_t pid, struct file_id file, uid_t uid, bool may_probe,
		   struct survey *survey);

#endif
