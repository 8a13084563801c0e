// SPDX-License-Identifier: GPL-2.0
#include "probe/attach.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "probe/calibrate.h"
#include "probe/point.h"
#include "target/hazard.h"
#include "util/alloc.h"

/* The kernel's own, which it lets out to user space. */
#define ENOTSUPP 524

/* What the bare error numbers of register_kprobe() and uprobe_register() mean, or NULL. */
static const char *kernel_refusal(enum ot_source_kind source, int error)
{
	if (source == OT_SOURCE_UPROBE && (error == ENOTSUPP || error == ENOEXEC))
		return "the kernel cannot put a breakpoint on its instruction; try FUNCTION+OFFSET with a later one";
	if (source == OT_SOURCE_UPROBE && error == EIO)
		return "the kernel cannot set breakpoints in files of this file system";
	if (source != OT_SOURCE_KPROBE)
		return NULL;
	if (error == EINVAL || error == EILSEQ)
		return "the kernel allows no kprobe there: it is code that handles traps, or that was freed after boot";
	if (error == ENOENT)
		return "its module was unloaded";
	if (error == EPERM)
		return "the kernel is locked down against kprobes";
	return NULL;
}

static int add_site(struct client *client, uint32_t probe, const struct plan_site *site)
{
	struct ot_site_spec spec = site->spec;
	int error;

	spec.probe = probe;
	if (spec.source == OT_SOURCE_UPROBE && hazard_filters_see_returns())
		spec.flags |= OT_SITE_TRAP_RETURNS;
	for (int phase = 0; phase < OT_PHASES; phase++) {
		spec.insns[phase] = (uintptr_t)site->programs[phase].insns;
		spec.nr_insns[phase] = site->programs[phase].count;
	}
	if (!client_add_site(client, &spec))
		return 0;
	error = errno;
	if (!spec.error[0] && kernel_refusal(spec.source, error))
		error_record("cannot probe %s: %s", spec.name, kernel_refusal(spec.source, error));
	errno = error;
	return -1;
}

static int add_sites(struct plan *plan, struct client *client)
{
	size_t kept = 0;

	array_for_each(site, plan->sites, plan->site_count) {
		if (!add_site(client, plan->spec.id, site))
			continue;
		/* A lack of memory says nothing about this site, and the rest would fail too. */
		if (!site->optional || errno == ENOMEM || errno == EINTR)
			return -1;
		plan_skip(plan);
		programs_free(site->programs);
	}
	array_for_each(site, plan->sites, plan->site_count)
		if (site->programs[OT_PHASE_ENTRY].count || site->programs[OT_PHASE_EXIT].count)
			plan->sites[kept++] = *site;
	plan->site_count = kept;
	return kept ? 0 : plan_fail_all_skipped(plan, plan->spec.name);
}

static int fill(struct plan *plan, struct client *client)
{
	/* The module now holds the pid's process, which is the planned one if that still runs. */
	if (plan->process.pid && process_get_state(&plan->process) != PROCESS_RUNNING)
		return fail("process %d has exited", plan->process.pid);
	array_for_each(label, plan->labels, plan->label_count)
		if (client_add_label(client, plan->spec.id, label->id, label->text, label->length,
				     label->flags))
			return -1;
	return add_sites(plan, client) ?: client_start(client, plan->spec.id);
}

int plan_install(struct plan *plan, struct client *client)
{
	char *cause __free = NULL;

	if (client_create(client, &plan->spec))
		return -1;
	if (!fill(plan, client))
		return 0;
	cause = xstrdup(error_text());
	client_delete(client, plan->spec.id);
	return fail("%s", cause);
}

/* The note stays with the probe, so every later report of it says what is missing. */
static void write_table_note(struct plan *plan)
{
	const char *reasons = plan->skipped.reasons ?: plan->caveats.reasons;
	size_t count = plan->skipped.count + plan->caveats.count;
	char *note = plan->spec.table[0].note;
	char *lead __free = NULL;

	if (!reasons || !plan->spec.nr_tables || *note)
		return;
	lead = count > 1 ? xasprintf(" (1 of %zu reasons)", count) : xstrdup("");
	snprintf(note, sizeof(plan->spec.table[0].note), "not exact%s: %.*s", lead,
		 (int)strcspn(reasons + 1, "\n"), reasons + 1);
}

int plan_attach(struct plan *plan, struct client *client)
{
	calibrate_for(plan, client);
	for (unsigned int table = 0; table < plan->spec.nr_tables; table++)
		if (plan->latency_tables & 1U << table)
			plan->spec.table[table].own_ns = calibrated_own_ns(plan, &client->module);
	write_table_note(plan);
	if (plan_install(plan, client))
		return -1;
	if (plan->caveats.count)
		notice("the counts are not exact for %zu of the matches:%s", plan->caveats.count,
		       plan->caveats.reasons);
	if (plan->skipped.count)
		notice("%zu of the matches cannot be probed and are left out, such as:%s",
		       plan->skipped.count, plan->skipped.reasons);
	return 0;
}
