// SPDX-License-Identifier: GPL-2.0
/* The loop of restore --watch. It plans a probe only when something has changed, or had failed. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "commands/restore_lines.h"
#include "util/alloc.h"
#include "util/stderr_relay.h"
#include "util/subprocess.h"
#include "util/units.h"

#define LONGEST_DELAY_NS (300 * NS_PER_SECOND)
#define AT_ONCE 1

struct watch {
	struct restored_lines *lines;
	struct client *client;
	uint64_t interval_ns;
	uint64_t instances; /* as last seen */
	bool instances_changed; /* at the last look */
};

static void try_at_once(struct restored_line *line)
{
	line->due_ns = AT_ONCE;
	line->delay_ns = 0;
}

static int mark_instances(void *mark)
{
	return running_instances_mark(mark);
}

/* This lags by one look, since a new instance has no sessions or event names yet. */
static bool instances_have_changed(struct watch *watch)
{
	static const struct subprocess_task task = { .run = mark_instances,
						     .state_size = sizeof(watch->instances),
						     .timeout_seconds = RESTORE_TIMEOUT_SECONDS };
	uint64_t before = watch->instances;
	bool had_changed = watch->instances_changed;
	char *said __free = NULL;

	/* What makes this fail is told by the lines that it concerns. */
	subprocess_run(&task, &watch->instances, &said);
	watch->instances_changed = watch->instances != before;
	return had_changed;
}

/* Deleting a probe is how one frees its files, so it must not come back by itself. */
static void check_probe(const struct watch *watch, struct restored_line *line)
{
	struct ot_probe_info info;

	if (!kept_find(&line->probe, watch->client, &info)) {
		line->probe.attached = false;
		line->was_deleted = true;
		notice("%s was deleted, and stays away until the next reload", line->probe.name);
		return;
	}
	if (info.status.state == OT_STATE_STALE && info.id != line->stale_id) {
		line->stale_id = info.id;
		try_at_once(line);
	}
}

static void look(struct watch *watch)
{
	bool changed = instances_have_changed(watch);

	array_for_each(line, watch->lines->items, watch->lines->count) {
		if (line->probe.attached)
			check_probe(watch, line);
		if (changed)
			try_at_once(line);
		if (line->fault || line->was_deleted || !line->due_ns ||
		    line->due_ns > clock_ns(CLOCK_MONOTONIC))
			continue;
		line->due_ns = 0;
		if (restored_line_renew(watch->lines, line, "\nit will be tried again"))
			continue;
		line->delay_ns = MIN(line->delay_ns ? 2 * line->delay_ns : watch->interval_ns,
				     LONGEST_DELAY_NS);
		line->due_ns = clock_ns(CLOCK_MONOTONIC) + line->delay_ns;
	}
}

static void remove_probe(const struct watch *watch, const struct restored_line *line)
{
	struct ot_probe_info info;

	if (line->fault || !kept_find(&line->probe, watch->client, &info))
		return;
	if (client_delete(watch->client, info.id))
		notice("%s: %s", line->probe.name, error_text());
	else
		notice("%s is removed", line->probe.name);
}

static struct restored_line *find_same(const struct restored_lines *lines,
				       const struct restored_line *wanted)
{
	array_for_each(line, lines->items, lines->count)
		if (!line->fault && !strcmp(line->probe.description, wanted->probe.description))
			return line;
	return NULL;
}

static void start(struct restored_lines *lines)
{
	array_for_each(line, lines->items, lines->count)
		try_at_once(line);
}

/* A probe whose line is the same keeps its counts. */
static void reload(struct watch *watch)
{
	struct restored_lines fresh;

	if (restored_lines_read(watch->lines->path, &fresh)) {
		notice("%s\nthe probes stay as they were", error_text());
		restored_lines_free(&fresh);
		return;
	}
	array_for_each(old, watch->lines->items, watch->lines->count) {
		struct restored_line *same = old->fault ? NULL : find_same(&fresh, old);

		if (!same) {
			remove_probe(watch, old);
			continue;
		}
		same->probe = old->probe;
		same->probe.attached = false;
	}
	restored_lines_free(watch->lines);
	*watch->lines = fresh;
	start(watch->lines);
}

int restore_watch(struct restored_lines *lines, uint64_t interval_ns)
{
	const struct timespec interval = { (time_t)(interval_ns / NS_PER_SECOND),
					   (long)(interval_ns % NS_PER_SECOND) };
	struct client *client __client = client_open();
	struct watch watch = { .lines = lines, .client = client, .interval_ns = interval_ns };
	sigset_t signals;
	int received = 0;

	if (!client || stderr_relay_start())
		return -1;
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	start(lines);
	while (received != SIGINT && received != SIGTERM) {
		if (received == SIGHUP)
			reload(&watch);
		look(&watch);
		received = sigtimedwait(&signals, NULL, &interval);
	}
	array_for_each(line, lines->items, lines->count)
		remove_probe(&watch, line);
	return 0;
}
