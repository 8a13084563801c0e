// SPDX-License-Identifier: GPL-2.0
/*
 * Two background processes spend their lives in waits that everyone knows. A layout under which
 * both of their sessions show those waits is confirmed without a probe.
 */
#include "oracle/survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/client.h"
#include "oracle/events.h"
#include "oracle/session.h"
#include "target/proc.h"
#include "target/process.h"
#include "target/thread.h"
#include "util/alloc.h"

#define LOOKS 8
#define LOOK_PAUSE_US 30000

static const struct role {
	const char *infix, *event;
} roles[] = {
	{ "_pmon_", "pmon timer" },
	{ "_dbw0_", "rdbms ipc message" },
};

/* The samples lack their slot and record. */
struct witnesses {
	struct wait_sample items[ARRAY_SIZE(roles)];
	size_t count;
};

static void find_processes(struct target *target, uid_t uid)
{
	DIR *proc = opendir("/proc");
	size_t named = 0;
	pid_t pid;

	if (!proc)
		return;
	while ((pid = proc_next(proc))) {
		char *directory __free = xasprintf("/proc/%d", pid);
		char *link __free = xasprintf("%s/exe", directory);
		struct file_id file;
		struct stat status;
		char *argv0;

		if (stat(directory, &status) || status.st_uid != uid ||
		    !proc_file_id(AT_FDCWD, link, &file) ||
		    !file_id_equal(file, target->binary->id) || !(argv0 = process_argv0(pid)))
			continue;
		*array_push(target->pids, target->pid_count) = pid;
		*array_push(target->argv0s, named) = argv0;
	}
	closedir(proc);
}

static int read_events(const struct targets *targets, struct survey *survey)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(targets->items, targets->count, &instances);
	struct event_names names = { 0 };

	error_record("no instance runs %s", targets->items->binary->path);
	for (size_t i = 0; i < count && !survey->has_events; i++)
		survey->has_events = !event_names_read(&instances[i], &names);
	array_for_each(name, names.items, names.count) {
		struct surveyed_event *event = &survey->events[name->value];

		snprintf(event->name, sizeof(event->name), "%s", name->text);
		event->is_idle = event_is_idle(name->text);
	}
	event_names_free(&names);
	return survey->has_events ? 0 : -1;
}

static uint32_t event_named(const struct survey *survey, const char *name)
{
	for (uint32_t id = 1; id < MAX_EVENTS; id++)
		if (!strcmp(survey->events[id].name, name))
			return id;
	return 0;
}

static bool find_witnesses(const struct target *target, const struct survey *survey,
			   struct witnesses *witnesses)
{
	array_for_each(role, roles, ARRAY_SIZE(roles)) {
		struct wait_sample *witness = &witnesses->items[witnesses->count];
		size_t at = 0;

		while (at < target->pid_count && !strstr(target->argv0s[at], role->infix))
			at++;
		if (at == target->pid_count)
			return false;
		witness->instance = witnesses->count++; /* the two may be of different ones */
		witness->pid = target->pids[at];
		witness->fsbase = thread_fsbase(witness->pid, thread_landmark(witness->pid));
		witness->event = event_named(survey, role->event);
	}
	return true;
}

static void hear_witnesses(struct sampling *sampling, void *context)
{
	const struct witnesses *witnesses = context;

	for (unsigned int slot = 0; slot < sampling->slot_count; slot++) {
		array_for_each(witness, witnesses->items, witnesses->count) {
			struct wait_sample *sample =
				array_push(sampling->samples, sampling->sample_count);

			*sample = *witness;
			sample->slot = slot;
			sample->session = session_address(sample->pid, sample->fsbase,
							  &sampling->slots[slot]);
			/* Memory may end sooner, and then the rest stays zero. */
			process_try_read(sample->pid, sample->session, sample->record,
					 sizeof(sample->record));
		}
	}
}

/* A witness may be at work just now, so it takes a few looks to give up. */
static bool confirm_by_witnesses(const struct target *target, struct survey *survey)
{
	struct witnesses *witnesses __free = xcalloc(1, sizeof(*witnesses));

	if (!find_witnesses(target, survey, witnesses))
		return false;
	for (int look = 0; look < LOOKS; look++) {
		struct sampling sampling = { .target = target };
		bool holds = layout_confirm(&sampling, hear_witnesses, witnesses, &survey->layout);

		free(sampling.samples);
		if (holds && survey->layout.never_failed)
			return true;
		usleep(LOOK_PAUSE_US);
	}
	return false;
}

static int confirm_by_probes(const struct targets *targets, struct survey *survey)
{
	const struct layout *layout;

	if (layouts_find(targets, 0, false))
		return -1;
	layout = layout_of(targets->items->binary);
	survey->is_final = layout->was_sampled;
	if (!layout->profile)
		return fail("%s", layout->why_not);
	survey->layout = *layout;
	return 0;
}

static int find_layout(const struct targets *targets, bool may_probe, struct survey *survey)
{
	if (survey->has_events && confirm_by_witnesses(targets->items, survey))
		return 0;
	if (may_probe && client_is_offered())
		return confirm_by_probes(targets, survey);
	return fail(
		"no known session layout shows pmon and dbw0 in their usual waits in %s; sample with the module, which can check more layouts, or see oractl layout --help",
		targets->items->binary->path);
}

static int open_target(pid_t pid, struct file_id file, struct targets *targets)
{
	char *link __free = xasprintf("/proc/%d/exe", pid);
	struct binary *binary = binary_open(link, pid);

	if (!binary)
		return -1;
	array_push(targets->items, targets->count)->binary = binary;
	return file_id_equal(binary->id, file) ? 0 : fail("process %d has ended", pid);
}

static void note_problem(struct survey *survey)
{
	snprintf(survey->problem, sizeof(survey->problem), "%s", error_text());
}

void survey_binary(pid_t pid, struct file_id file, uid_t uid, bool may_probe, struct survey *survey)
{
	struct targets targets __attribute__((cleanup(targets_free))) = { 0 };

	if (open_target(pid, file, &targets)) {
		note_problem(survey);
		return;
	}
	if (!binary_is_oracle(targets.items->binary)) {
		survey->is_foreign = survey->is_final = true;
		return;
	}
	find_processes(targets.items, uid);
	if (read_events(&targets, survey))
		note_problem(survey);
	survey->has_layout = !find_layout(&targets, may_probe, survey);
	if (!survey->has_layout)
		note_problem(survey);
	/* A layout that took a probe is kept even without names, so that no probe is set again. */
	survey->is_final |= survey->has_layout;
}
