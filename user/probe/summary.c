// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/plan.h"
#include "util/alloc.h"

#define NAMES_SHOWN 4

static const char *const kernel_places[OT_SOURCES] = {
	[OT_SOURCE_KPROBE] = "in the kernel",
	[OT_SOURCE_SYSCALL] = "among the system calls",
	[OT_SOURCE_TRACEPOINT] = "among the tracepoints",
	[OT_SOURCE_BLOCK_REQUEST] = "of all disks",
	[OT_SOURCE_BLOCK_BIO] = "of all volumes",
	[OT_SOURCE_AIO] = "of libaio",
	[OT_SOURCE_URING] = "of io_uring",
	[OT_SOURCE_TIMER] = "on every CPU",
	[OT_SOURCE_OFF_CPU] = "in the scheduler",
};

static void append(char **text, char *more)
{
	char *earlier = *text;

	*text = xasprintf("%s%s", earlier, more);
	free(earlier);
	free(more);
}

static char *describe_file(const struct plan *plan, const struct target *target)
{
	const char *path = target->binary->path;
	const char *state = target->binary->deleted ? " (replaced)" : "";

	if (plan->spec.flags & OT_PROBE_DESCENDANTS)
		return xasprintf("in %s", path);
	if (plan->spec.pid)
		return xasprintf("in %s%s", path, state);
	return xasprintf("in %s%s, used by %zu process%s", path, state, target->pid_count,
			 target->pid_count == 1 ? "" : "es");
}

static void describe_group(char **text, const struct plan *plan, const struct target *target,
			   enum ot_source_kind source)
{
	char *names __free = xstrdup("");
	const char *previous = "";
	size_t sites = 0, named = 0;

	array_for_each(site, plan->sites, plan->site_count) {
		if (site->target != target || site->spec.source != source ||
		    site->spec.flags & OT_SITE_STANDBY)
			continue;
		sites++;
		if (strcmp(site->spec.name, previous) != 0 && named++ < NAMES_SHOWN)
			append(&names, xasprintf("%s%s", *names ? ", " : "", site->spec.name));
		previous = site->spec.name;
	}
	if (!sites)
		return;
	append(text, xstrdup(**text ? "; " : ""));
	if (named > NAMES_SHOWN)
		append(text, xasprintf("%zu sites ", sites));
	else
		append(text, sites > named ? xasprintf("%s (%zu sites) ", names, sites) :
					     xasprintf("%s ", names));
	append(text, target ? describe_file(plan, target) : xstrdup(kernel_places[source]));
}

char *plan_summary(const struct plan *plan)
{
	char *text = xstrdup("");

	array_for_each(target, plan->targets.items, plan->targets.count)
		describe_group(&text, plan, target, OT_SOURCE_UPROBE);
	for (int source = 0; source < OT_SOURCES; source++)
		describe_group(&text, plan, NULL, source);
	if (plan->spec.pid && !(plan->spec.flags & OT_PROBE_DESCENDANTS))
		append(&text, xasprintf(", for process %d", plan->spec.pid));
	return text;
}
