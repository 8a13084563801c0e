// SPDX-License-Identifier: GPL-2.0
#include "oracle/coverage.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "oracle/events.h"
#include "oracle/owner.h"
#include "oracle/profile.h"
#include "util/alloc.h"

/* A label's value is ot_group_binary() of a traced binary, which is never this. */
#define ALL_INSTANCES 0

void coverage_add_target(struct plan *plan, const struct request *request,
			 const struct target *target)
{
	if (request->binary || request->pid || request->command)
		return;
	plan_label(plan, ot_label_id(LABEL_SET_BINARIES, 0, ALL_INSTANCES), "all", 0);
	plan_label(plan, ot_label_id(LABEL_SET_BINARIES, 0, binary_get_group(target->binary)),
		   "traced", 0);
}

static bool has_label(struct client *client, uint32_t probe, uint64_t value)
{
	char bytes[OT_MAX_TEXT];
	struct ot_text_io io = { .probe = probe,
				 .flags = OT_TEXT_LABEL,
				 .id = ot_label_id(LABEL_SET_BINARIES, 0, value),
				 .buffer = (uintptr_t)bytes };

	return client_read_text(client, &io) > 0;
}

static bool is_missing(struct client *client, const struct ot_probe_spec *spec,
		       const struct oracle_process *pmon)
{
	char *link __free = xasprintf("/proc/%d/exe", pmon->pid);
	char *name __free = oracle_format_instance(pmon->pid, pmon->sid);
	struct stat status;

	/* An unverified process must not add a warning to root's reports. */
	return name && !strcmp(name, pmon->sid) &&
	       ot_group_matches(spec->group & OT_GROUP_NAME_MASK,
				ot_group_of_name(name, strlen(name))) &&
	       !stat(link, &status) &&
	       !has_label(client, spec->id, ot_group_binary(status.st_ino, status.st_size));
}

void coverage_list_missing(struct client *client, const struct ot_probe_spec *spec,
			   char sids[OT_MESSAGE_SIZE])
{
	struct oracle_process *pmons __free = NULL;
	size_t count;

	*sids = '\0';
	if (!spec->nr_group_rules || !has_label(client, spec->id, ALL_INSTANCES) || profiles_load())
		return;
	count = oracle_list_processes(PROCESSES_PMON, &pmons);
	array_for_each(pmon, pmons, count) {
		size_t length = strlen(sids);

		if (!is_missing(client, spec, pmon))
			continue;
		if (length + strlen(pmon->sid) + sizeof(", , ...") > OT_MESSAGE_SIZE) {
			snprintf(sids + length, OT_MESSAGE_SIZE - length, ", ...");
			return;
		}
		snprintf(sids + length, OT_MESSAGE_SIZE - length, "%s%s", length ? ", " : "",
			 pmon->sid);
	}
}
