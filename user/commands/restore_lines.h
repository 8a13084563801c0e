/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of probes.conf, each on its own: whatever fails in one is told, and spares the rest. */
#ifndef ORACTL_COMMANDS_RESTORE_LINES_H
#define ORACTL_COMMANDS_RESTORE_LINES_H

#include "restore/conf.h"
#include "restore/kept.h"

#define RESTORE_TIMEOUT_SECONDS 300 /* of each child process */

struct restored_line {
	const struct conf_line *line;
	struct kept_probe probe;
	char *fault; /* why it is no valid line, or NULL */
	char *said; /* by the last attempt, which is not said twice */
	/* For --watch */
	uint64_t due_ns; /* of the next attempt, or 0 for none */
	uint64_t delay_ns;
	uint32_t stale_id; /* of the last probe that was seen to be stale */
	bool was_deleted;
};

struct restored_lines {
	const char *path;
	struct conf conf;
	struct restored_line *items;
	size_t count, faults;
};

/* Reads and parses them. Give @lines to restored_lines_free() even after a failure. */
int restored_lines_read(const char *path, struct restored_lines *lines);
void restored_lines_free(struct restored_lines *lines);

/* kept_renew(). @advice follows the cause of a failure. Gives whether it went well. */
bool restored_line_renew(const struct restored_lines *lines, struct restored_line *line,
			 const char *advice);

/* restore_watch.c: keeps the probes in place until it is told to stop, and then removes them. */
int restore_watch(struct restored_lines *lines, uint64_t interval_ns);

#endif
