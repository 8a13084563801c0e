// SPDX-License-Identifier: GPL-2.0
#include "site.h"

#include <linux/mm.h>
#include <linux/slab.h>

#include "memory.h"
#include "outbox.h"
#include "sources/file.h"

#define FILE_FLAGS (OT_SITE_STEPPED | OT_SITE_SUPERSEDED | OT_SITE_NOP | OT_SITE_TRAP_RETURNS)

const struct ot_source *const ot_sources[OT_SOURCES] = {
	[OT_SOURCE_UPROBE] = &ot_uprobe_source,
	[OT_SOURCE_KPROBE] = &ot_kprobe_source,
	[OT_SOURCE_SYSCALL] = &ot_syscall_source,
	[OT_SOURCE_TRACEPOINT] = &ot_tracepoint_source,
	[OT_SOURCE_BLOCK_REQUEST] = &ot_request_source,
	[OT_SOURCE_BLOCK_BIO] = &ot_bio_source,
	[OT_SOURCE_AIO] = &ot_aio_source,
	[OT_SOURCE_URING] = &ot_uring_source,
	[OT_SOURCE_TIMER] = &ot_timer_source,
	[OT_SOURCE_OFF_CPU] = &ot_offcpu_source,
};

#define for_each_site(site, kind, probe)                           \
	for (unsigned int kind = 0; (kind) < OT_SOURCES; (kind)++) \
		list_for_each_entry(site, &(probe)->sites[kind], link)

int ot_site_refuse(struct ot_site_spec *spec, int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(spec->error, sizeof(spec->error), format, args);
	va_end(args);
	return error;
}

static int check_spec(struct ot_site_spec *spec)
{
	u32 takes, flags = OT_SITE_STANDBY;

	if (spec->source >= OT_SOURCES)
		return ot_site_refuse(spec, -EINVAL, "unknown source");
	takes = ot_sources[spec->source]->takes;
	if (takes & OT_TAKES_FILE)
		flags |= FILE_FLAGS;
	if (spec->flags & ~flags || spec->reserved || !ot_string_valid(spec->name, OT_NAME_SIZE))
		return ot_site_refuse(spec, -EINVAL, "unknown flags, or a name with no end");
	if ((!(takes & OT_TAKES_FILE) && (spec->fd > 0 || spec->semaphore)) ||
	    (!(takes & OT_TAKES_OFFSET) && spec->offset) ||
	    (!(takes & OT_TAKES_MAX_ACTIVE) && spec->max_active))
		return ot_site_refuse(spec, -EINVAL,
				      "a member that this source does not take is set");
	if (!spec->nr_insns[OT_PHASE_ENTRY] && !spec->nr_insns[OT_PHASE_EXIT])
		return ot_site_refuse(spec, -EINVAL, "a site needs an entry or an exit program");
	for (unsigned int phase = 0; phase < OT_PHASES; phase++)
		if (spec->nr_insns[phase] >
		    (ot_sources[spec->source]->offers[phase] ? OT_MAX_INSNS : 0))
			return ot_site_refuse(spec, -EINVAL, "a program is too long for its phase");
	return 0;
}

static int load_program(struct ot_site *site, struct ot_site_spec *spec, enum ot_phase phase,
			const struct ot_insn *insns)
{
	u32 offered = ot_sources[spec->source]->offers[phase];
	struct ot_store *store = &site->probe->store;
	unsigned int count = spec->nr_insns[phase];
	struct ot_step *steps = ot_memory_get(count * sizeof(*steps), &site->memory);

	if (!steps)
		return -ENOMEM;
	site->program[phase] = steps;
	if (!store->ring)
		offered &= ~OT_USES_RING;
	if (!spec->nr_insns[OT_PHASE_EXIT])
		offered &= ~OT_USES_FRAME;
	if (!ot_verify_program(insns, count, store, offered, steps, &site->uses, spec->error))
		return -EINVAL;
	if (site->probe->spec.flags & OT_PROBE_SHARED && ot_program_copies_memory(insns, count))
		return ot_site_refuse(spec, -EINVAL, "a shared probe takes no text and no stack");
	return 0;
}

static void free_site(struct ot_site *site)
{
	for (unsigned int phase = 0; phase < OT_PHASES; phase++)
		kvfree(site->program[phase]);
	kvfree(site);
}

static int provide(struct ot_site *site, const struct ot_source *source)
{
	struct ot_probe *probe = site->probe;

	site->needs_thread = source->in_task || probe->selective || site->uses & OT_USES_THREAD;
	site->has_entry_work = site->program[OT_PHASE_ORIGIN] || site->program[OT_PHASE_ENTRY] ||
			       site->uses & OT_USES_FRAME;
	if (site->needs_thread && ot_probe_need_slots(probe, OT_SLOTS_THREADS))
		return -ENOMEM;
	if (site->uses & OT_USES_TEXT && ot_probe_need_text(probe))
		return -ENOMEM;
	if (site->uses & OT_USES_OUTBOX && ot_outbox_provide(probe))
		return -ENOMEM;
	if (site->uses & OT_USES_STACK) {
		int error = ot_spaces_register_hook(&probe->spaces);

		if (error)
			return error;
	}
	if (!source->in_task && !probe->holds_reserve) {
		probe->holds_reserve = true;
		ot_reserve_hold();
	}
	return 0;
}

static int arm(struct ot_site *site, const struct ot_source *source)
{
	int error;

	if (site->armed || (site->standby && !READ_ONCE(site->probe->store.wake)) ||
	    (site->file && !ot_file_unchanged(site->file)))
		return 0;
	error = source->arm(site);
	site->armed = !error;
	return error;
}

static int add(struct ot_probe *probe, struct ot_site_spec *spec, struct ot_insn *const *insns)
{
	const struct ot_source *source = ot_sources[spec->source];
	struct ot_site *site;
	u64 memory = 0;
	int error = 0;

	site = ot_memory_get(source->site_size, &memory);
	if (!site) {
		ot_memory_refund(memory);
		return -ENOMEM;
	}
	site->probe = probe;
	site->memory = memory;
	site->offset = spec->offset;
	site->standby = spec->flags & OT_SITE_STANDBY;
	memset(site->trap, OT_TRAP_TRACEPOINT, sizeof(site->trap));
	memcpy(site->name, spec->name, strlen(spec->name));
	for (unsigned int phase = 0; !error && phase < OT_PHASES; phase++)
		if (insns[phase])
			error = load_program(site, spec, phase, insns[phase]);
	error = error ?: provide(site, source);
	error = error ?: source->prepare(site, spec);
	if (!error && !probe->paused) {
		ot_status_freeze(probe);
		error = arm(site, source);
		ot_status_thaw(probe);
	}
	if (error) {
		ot_memory_refund(site->memory);
		free_site(site);
		return min(error, 0);
	}
	list_add_tail(&site->link, &probe->sites[spec->source]);
	probe->nr_sites++;
	probe->memory += site->memory;
	return 0;
}

/*
 * A site is armed at once, though it records nothing until the probe starts. So the caller can
 * give up between any two sites, and the governor already sees what they cost.
 */
int ot_site_add(struct ot_probe *probe, const void *owner, struct ot_site_spec *spec)
{
	struct ot_insn *insns[OT_PHASES] = { NULL };
	int error;

	memset(spec->error, 0, sizeof(spec->error));
	error = check_spec(spec);
	/* Before the lock: a page fault must not keep the governor waiting. */
	for (unsigned int phase = 0; !error && phase < OT_PHASES; phase++) {
		void *copy = NULL;

		if (spec->nr_insns[phase])
			copy = vmemdup_user(u64_to_user_ptr(spec->insns[phase]),
					    spec->nr_insns[phase] * sizeof(struct ot_insn));
		error = PTR_ERR_OR_ZERO(copy);
		insns[phase] = error ? NULL : copy;
	}
	if (!error) {
		mutex_lock(&probe->lock);
		if (probe->deleted)
			error = -ENOENT;
		else if (probe->owner != owner || probe->started || probe->stopped)
			error = ot_site_refuse(spec, -EINVAL, "the probe is not being set up here");
		else if (probe->nr_sites == OT_MAX_SITES)
			error = -ENOSPC;
		else
			error = add(probe, spec, insns);
		mutex_unlock(&probe->lock);
	}
	for (unsigned int phase = 0; phase < OT_PHASES; phase++)
		kvfree(insns[phase]);
	return error;
}

int ot_site_describe(struct ot_probe *probe, struct ot_site_info *info)
{
	u32 index = 0, wanted = info->index;
	struct ot_site *site;

	mutex_lock(&probe->lock);
	for_each_site(site, kind, probe) {
		if (index++ != wanted)
			continue;
		memset(info, 0, sizeof(*info));
		info->probe = probe->spec.id;
		info->index = wanted;
		info->source = kind;
		info->armed = site->armed;
		info->paired = ot_site_paired(site);
		info->offset = site->offset;
		memcpy(info->name, site->name, sizeof(info->name));
		if (site->file)
			ot_file_path(site->file, info->file, sizeof(info->file));
	}
	mutex_unlock(&probe->lock);
	return wanted < index ? 0 : -ENOENT;
}

int ot_sites_arm(struct ot_probe *probe)
{
	struct ot_site *site;

	for_each_site(site, kind, probe) {
		int error = arm(site, ot_sources[kind]);

		if (error)
			return error;
	}
	return 0;
}

/* In batches, since each wait for running handlers takes a grace period. */
void ot_sites_disarm(struct ot_probe *probe, const struct ot_file *only)
{
	struct ot_site *site;

	for (unsigned int kind = 0; kind < OT_SOURCES; kind++) {
		bool any = false;

		list_for_each_entry(site, &probe->sites[kind], link) {
			site->leaving = site->armed && (!only || site->file == only);
			site->armed &= !site->leaving;
			any |= site->leaving;
		}
		if (any)
			ot_sources[kind]->disarm(&probe->sites[kind]);
	}
}

void ot_sites_flush(struct ot_probe *probe)
{
	struct ot_site *site;

	for_each_site(site, kind, probe)
		if (site->armed && ot_sources[kind]->flush)
			ot_sources[kind]->flush(site);
}

u64 ot_sites_missed(struct ot_probe *probe)
{
	struct ot_site *site;
	u64 missed = 0;

	for_each_site(site, kind, probe)
		if (ot_sources[kind]->missed)
			missed += ot_sources[kind]->missed(site);
	return missed;
}

/* All are disarmed, so nothing runs their programs, and no uprobe needs their files. */
void ot_sites_free(struct ot_probe *probe)
{
	struct ot_site *site, *next;

	for (unsigned int kind = 0; kind < OT_SOURCES; kind++) {
		list_for_each_entry_safe(site, next, &probe->sites[kind], link)
			free_site(site);
		INIT_LIST_HEAD(&probe->sites[kind]);
	}
	probe->nr_sites = 0;
	ot_files_free(probe);
	if (probe->holds_reserve)
		ot_reserve_release();
	probe->holds_reserve = false;
}
