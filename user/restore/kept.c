// SPDX-License-Identifier: GPL-2.0
#include "restore/kept.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "oracle/events.h"
#include "oracle/plan.h"
#include "oracle/profile.h"
#include "probe/attach.h"
#include "util/alloc.h"
#include "util/prefix.h"
#include "util/units.h"

#define DESCRIPTION_LEAD "restored: "
#define DIGEST_SIZE sizeof("...0123456789abcdef")
#define SETTLING_SECONDS 2

int kept_describe(struct kept_probe *kept, const struct request *request, const char *text)
{
	const size_t size = sizeof(kept->description);
	struct ot_probe_spec spec = { 0 };

	if (request_describe(request, &spec))
		return -1;
	memcpy(kept->name, spec.name, sizeof(kept->name));
	/* Two long lines must differ in what is left of them. */
	if ((size_t)snprintf(kept->description, size, DESCRIPTION_LEAD "%s", text) >= size)
		snprintf(kept->description + size - DIGEST_SIZE, DIGEST_SIZE, "...%016llx",
			 ot_text_id(text, strlen(text), 0));
	return 0;
}

bool kept_find(const struct kept_probe *kept, struct client *client, struct ot_probe_info *info)
{
	return !client_find_probe(client, kept->name, info) &&
	       !strcmp(info->spec.description, kept->description);
}

static uint64_t mark_of_file(const struct binary *binary)
{
	struct stat status = { 0 };
	uint64_t mark = ot_hash_mix(ot_hash_mix(1, binary->id.device), binary->id.inode);

	fstat(binary->fd, &status);
	mark = ot_hash_mix(ot_hash_mix(mark, status.st_size), status.st_mtim.tv_sec);
	return ot_hash_mix(mark, status.st_mtim.tv_nsec);
}

static bool has_mark(const struct kept_probe *kept, uint64_t wanted)
{
	array_for_each(mark, kept->marks, kept->mark_count)
		if (*mark == wanted)
			return true;
	return false;
}

static void add_mark(struct kept_probe *kept, uint64_t mark)
{
	if (kept->mark_count < MAX_MARKS && !has_mark(kept, mark))
		kept->marks[kept->mark_count++] = mark;
}

/* Sites in the kernel have no file, but their programs may hold a binary's session layout. */
static void take_marks(struct kept_probe *kept, const struct plan *plan)
{
	uint64_t programs = 0;

	kept->mark_count = 0;
	array_for_each(site, plan->sites, plan->site_count) {
		if (site->target) {
			add_mark(kept, mark_of_file(site->target->binary));
			continue;
		}
		array_for_each(program, site->programs, OT_PHASES)
			programs += ot_text_id((const char *)program->insns,
					       program->count * sizeof(struct ot_insn), 0);
	}
	add_mark(kept, plan->spec.flags & OT_PROBE_GROUPED_ONLY ? programs : 0);
}

static bool covers(const struct kept_probe *kept, const struct kept_probe *wanted)
{
	array_for_each(mark, wanted->marks, wanted->mark_count)
		if (!has_mark(kept, *mark))
			return false;
	return true;
}

/* A linker may still be writing a file that nothing runs yet. */
static int check_settled(const struct plan *plan)
{
	array_for_each(target, plan->targets.items, plan->targets.count) {
		time_t now = time(NULL);
		struct stat status;

		if (!target->pid_count && !fstat(target->binary->fd, &status) &&
		    status.st_mtime <= now && status.st_mtime > now - SETTLING_SECONDS)
			return fail("%s has only just been written", target->binary->path);
	}
	return 0;
}

static int replace(struct kept_probe *kept, struct plan *plan, struct client *client)
{
	char *summary __free = NULL;
	struct ot_probe_info old;

	if (check_settled(plan))
		return -1;
	kept->attached = false;
	if (!client_find_probe(client, kept->name, &old)) {
		if (!starts_with(old.spec.description, DESCRIPTION_LEAD))
			return fail(
				"a probe named '%s' was added by hand; delete it, or give this one another --name",
				kept->name);
		if (client_delete(client, old.id))
			return -1;
		notice("%s starts again from zero, after %s hits", kept->name,
		       show_count(old.status.hits).text);
	}
	memcpy(plan->spec.description, kept->description, sizeof(kept->description));
	if (plan_attach(plan, client))
		return -1;
	kept->attached = true;
	take_marks(kept, plan);
	summary = plan_summary(plan);
	notice("%s is attached to %s", kept->name, summary);
	return 0;
}

int kept_renew(struct kept_probe *kept, const struct request *request)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct client *client __client = client_open();
	struct kept_probe wanted = { 0 };
	struct ot_probe_info present;
	bool is_stale;

	if (!client || plan_request(request, &plan))
		return -1;
	/* If it was deleted during plan_request(), the caller's next check reports the deletion. */
	if (!kept_find(kept, client, &present))
		return kept->attached ? 0 : replace(kept, &plan, client);
	is_stale = present.status.state == OT_STATE_STALE;
	/* One that an earlier run left is taken to cover what it should. */
	if (!kept->mark_count && !is_stale)
		take_marks(kept, &plan);
	take_marks(&wanted, &plan);
	if (!covers(kept, &wanted))
		return replace(kept, &plan, client);
	kept->attached = true;
	events_label_probe(client, &present.spec);
	if (is_stale && request->binary)
		return fail("no new file has taken the place of %s yet", request->binary);
	return 0;
}

int running_instances_mark(uint64_t *mark)
{
	struct targets running __attribute__((cleanup(targets_free))) = { 0 };
	struct instance *instances __free = NULL;
	size_t count;

	if (profiles_load() || oracle_find_running(&running))
		return -1;
	count = instances_find(running.items, running.count, &instances);
	*mark = 0;
	array_for_each(instance, instances, count)
		*mark += ot_hash_mix(mark_of_file(instance->target->binary), instance->id);
	return 0;
}
