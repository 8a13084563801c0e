// SPDX-License-Identifier: GPL-2.0
/* /proc/oratrace: for people with cat. Programs should use oractl. */
#include "proc.h"

#include <linux/capability.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "access.h"
#include "clock.h"
#include "device.h"
#include "listeners.h"
#include "site.h"

#define MAX_LISTED_SITES 64

static struct proc_dir_entry *directory;

static bool privileged(const struct seq_file *out)
{
	return file_ns_capable(out->file, &init_user_ns, CAP_SYS_ADMIN);
}

/* The mode keeps other users out; this keeps out a root that lacks the capability. */
static bool may_read(const struct seq_file *out)
{
	return ot_is_reader() || privileged(out);
}

/* The position is a probe's id, so a listing stays in step while probes come and go. */
static void *first_probe(struct seq_file *out, loff_t *position)
{
	struct ot_probe *probe;

	if (!may_read(out))
		return ERR_PTR(-EPERM);
	probe = *position < U32_MAX ? ot_probe_get_next_visible(*position, privileged(out)) : NULL;
	if (probe)
		*position = probe->spec.id;
	return probe;
}

static void *next_probe(struct seq_file *out, void *probe, loff_t *position)
{
	ot_probe_put(probe);
	++*position;
	return first_probe(out, position);
}

static void stop_probes(struct seq_file *out, void *probe)
{
	if (!IS_ERR_OR_NULL(probe))
		ot_probe_put(probe);
}

static void show_status(struct seq_file *out, struct ot_probe *probe,
			const struct ot_probe_status *status)
{
	seq_printf(out, "%s: %s, %llu hits in %llu s\n", probe->spec.name,
		   ot_state_name(status->state), status->hits, status->elapsed_ns / NSEC_PER_SEC);
	if (status->reason[0]) {
		seq_puts(out, "  ");
		ot_proc_text(out, status->reason, strlen(status->reason));
		seq_putc(out, '\n');
	}
	if (status->paused_ns)
		seq_printf(out, "  nothing was counted for %llu ms while it was paused\n",
			   status->paused_ns / NSEC_PER_MSEC);
	for (unsigned int loss = 0; loss < OT_LOSSES; loss++)
		if (status->lost[loss])
			seq_printf(out, "  lost %llu %s: %s\n", status->lost[loss],
				   ot_loss_words(loss)->name, ot_loss_words(loss)->meaning);
}

static int show_histograms(struct seq_file *out, void *probe)
{
	struct ot_probe_status status;
	int error;

	ot_probe_status(probe, &status);
	if (status.state == OT_STATE_STARTING)
		return 0;
	show_status(out, probe, &status);
	error = ot_proc_tables(out, probe);
	seq_putc(out, '\n');
	return error;
}

static void show_site(struct seq_file *out, const struct ot_site_info *site)
{
	seq_printf(out, "  %s", ot_sources[site->source]->name);
	if (site->name[0])
		seq_putc(out, ' ');
	ot_proc_text(out, site->name, strlen(site->name));
	if (site->file[0]) {
		seq_printf(out, " at %#llx in ", site->offset);
		ot_proc_text(out, site->file, strlen(site->file));
	}
	seq_printf(out, "%s%s\n", site->paired ? ", entry and exit" : "",
		   site->armed ? "" : ", not armed");
}

static int show_probe(struct seq_file *out, void *data)
{
	struct ot_site_info *site = kzalloc(sizeof(*site), GFP_KERNEL);
	struct ot_probe *probe = data;
	struct ot_probe_status status;

	if (!site)
		return -ENOMEM;
	ot_probe_status(probe, &status);
	show_status(out, probe, &status);
	seq_printf(out, "  cost %llu ms of CPU, %llu KiB", status.cost_ns / NSEC_PER_MSEC,
		   status.memory >> 10);
	if (probe->spec.pid)
		seq_printf(out, ", for pid %d", probe->spec.pid);
	if (status.owner)
		seq_printf(out, ", goes when pid %d ends", status.owner);
	seq_putc(out, '\n');
	for (; site->index < MAX_LISTED_SITES && !ot_site_describe(probe, site); site->index++)
		show_site(out, site);
	if (status.nr_sites > MAX_LISTED_SITES)
		seq_printf(out, "  and %u more: oractl list-probes --sites\n",
			   status.nr_sites - MAX_LISTED_SITES);
	kfree(site);
	return 0;
}

static int show_stats(struct seq_file *out, void *unused)
{
	static const char *const trap_names[OT_TRAPS] = {
		[OT_TRAP_UPROBE] = "uprobe",
		[OT_TRAP_UPROBE_NOP] = "uprobe_nop",
		[OT_TRAP_UPROBE_STEPPED] = "uprobe_stepped",
		[OT_TRAP_URETPROBE] = "uretprobe",
		[OT_TRAP_KPROBE] = "kprobe",
		[OT_TRAP_KRETPROBE] = "kretprobe",
		[OT_TRAP_TRACEPOINT] = "tracepoint",
	};
	u64 probes = 0, throttled = 0, hits = 0, lost = 0, cost_ns = 0;
	struct ot_probe_status status;
	struct ot_module_info info;

	if (!may_read(out))
		return -EPERM;
	ot_for_each_probe(probe) {
		ot_probe_status(probe, &status);
		probes++;
		throttled += status.state == OT_STATE_THROTTLED;
		hits += status.hits;
		cost_ns += status.cost_ns;
		for (unsigned int loss = 0; loss < OT_LOSSES; loss++)
			lost += status.lost[loss];
	}
	ot_module_info(&info);
	seq_printf(out, "version %s\nabi %u\nclock %s\n", info.version, info.abi_version,
		   READ_ONCE(ot_tsc_factor) ? "tsc" : "kernel");
	seq_printf(out, "probes %llu\nthrottled %llu\nhits %llu\nlost %llu\n", probes, throttled,
		   hits, lost);
	seq_printf(out, "cost_ns %llu\ncpu_budget_percent %u\n", cost_ns, info.cpu_budget);
	seq_printf(out, "memory_bytes %llu\nmemory_limit_bytes %llu\n", info.memory_used,
		   info.memory_limit);
	seq_printf(out, "notices_over_rate %llu\nnotices_missed %llu\n", ot_notices_over_rate(),
		   ot_listeners_missed());
	for (unsigned int trap = 0; trap < OT_TRAPS; trap++)
		seq_printf(out, "%s_ns %u %s\n", trap_names[trap], info.trap_ns[trap],
			   info.calibrated & BIT(trap) ? "measured" : "assumed");
	return 0;
}

static const struct seq_operations histograms = {
	.start = first_probe, .next = next_probe, .stop = stop_probes, .show = show_histograms
};

static const struct seq_operations probes = {
	.start = first_probe, .next = next_probe, .stop = stop_probes, .show = show_probe
};

static bool give_to_readers(struct proc_dir_entry *entry)
{
	if (entry)
		proc_set_user(entry, GLOBAL_ROOT_UID, ot_reader_group());
	return entry;
}

int ot_proc_init(void)
{
	umode_t mode = ot_reader_gid ? 0440 : 0400;

	directory = proc_mkdir(OT_DEVICE_NAME, NULL);
	if (directory &&
	    give_to_readers(proc_create_seq("histograms", mode, directory, &histograms)) &&
	    give_to_readers(proc_create_seq("probes", mode, directory, &probes)) &&
	    give_to_readers(proc_create_single("stats", mode, directory, show_stats)) &&
	    proc_create(".control", 0600, directory, &ot_loose_operations))
		return 0;
	ot_proc_exit();
	return -ENOMEM;
}

void ot_proc_exit(void)
{
	proc_remove(directory);
}
