// SPDX-License-Identifier: GPL-2.0
#include "record/added.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "record/own.h"
#include "stacks/keys.h"
#include "util/alloc.h"

/* Of all the probes together. Each is kept in memory, and compared at every reading. */
#define MOST_ROWS 5000

struct added_probe {
	struct watch watch;
	struct probe_spaces spaces;
	uint32_t epoch;
	bool is_left_out; /* until it is reset */
};

static void probe_free(struct added_probe *probe)
{
	report_free(&probe->watch.totals);
	probe_spaces_free(&probe->spaces);
}

void added_free(struct added_probes *added)
{
	array_for_each(probe, added->probes, added->count)
		probe_free(probe);
	free(added->probes);
	added->probes = NULL;
	added->count = added->listed_at = 0;
}

/* Moves what is known of the probe out of the list. */
static struct added_probe take_known(struct added_probes *added, const struct ot_probe_info *info)
{
	struct added_probe taken = {
		.watch = { .client = added->client, .probe = info->id },
		.spaces = { .client = added->client, .probe = info->id, .is_unattended = true },
		.epoch = info->status.epoch,
	};

	array_for_each(probe, added->probes, added->count) {
		if (probe->watch.probe == info->id && probe->epoch == info->status.epoch) {
			taken = *probe;
			*probe = (struct added_probe){ 0 };
		}
	}
	return taken;
}

static void leave_out(struct added_probes *added, struct added_probe *probe, const char *name,
		      const char *reason)
{
	queue_tell(added->queue, "recorder", name, "%s is not being recorded: %s", name, reason);
	report_free(&probe->watch.totals);
	probe->is_left_out = true;
}

static bool counts_blocks(const struct ot_probe_spec *spec)
{
	array_for_each(table, spec->table, spec->nr_tables)
		if (table->kind == OT_TABLE_BLOCKS)
			return true;
	return false;
}

static bool has_own_name(const struct added_probes *added, const char *name)
{
	for (int kind = 0; kind < OWN_KINDS; kind++)
		if (added->own & 1U << kind && !strcmp(name, own_names[kind]))
			return true;
	return false;
}

static void read_probe(struct added_probes *added, struct added_probe *probe,
		       const struct ot_probe_info *info)
{
	const char *name = info->spec.name;
	bool has_past = !probe->watch.totals.nr_probes &&
			(!added->listed_at || info->status.since < added->listed_at);
	struct report_probe *interval;
	struct entry *reading;

	/* Only on standard error: to the reader group a private probe does not exist. */
	if (!(info->spec.flags & OT_PROBE_SHARED) && !added->includes_private) {
		notice("%s is not recorded, since it can show traced memory; --probes all,private "
		       "records it for everyone who can read the recordings",
		       name);
		probe->is_left_out = true;
		return;
	}
	if (counts_blocks(&info->spec)) {
		leave_out(added, probe, name, "counts of single blocks take too long to read");
		return;
	}
	reading = entry_new(ENTRY_READING);
	interval = watch_read(&probe->watch, &reading->interval);
	if (!interval) {
		if (errno == E2BIG)
			leave_out(added, probe, name,
				  "the added probes have too many rows; after oractl reset it "
				  "is recorded again");
	} else if (!has_past) {
		probe_rename(interval, name, has_own_name(added, name) ? " (added)" : "");
		stack_keys_name_with(&probe->spaces, interval);
		probe_spaces_collect(&probe->spaces);
		reading->at = probe->watch.read_at_ns;
		queue_push(added->queue, reading);
		return;
	}
	entry_free(reading);
}

void added_read(struct added_probes *added)
{
	uint64_t now = added->client->module.now;
	struct ot_probe_info *infos __free = NULL;
	struct added_probe *probes = NULL;
	size_t nr_infos, count = 0, rows = 0;

	if (client_list_probes(added->client, &infos, &nr_infos))
		return;
	array_for_each(info, infos, nr_infos) {
		struct added_probe *probe;

		if (info->status.owner)
			continue;
		probe = array_push(probes, count);
		*probe = take_known(added, info);
		added->client->most_rows = MAX(MOST_ROWS - rows, 1);
		if (!probe->is_left_out)
			read_probe(added, probe, info);
		array_for_each(totals, probe->watch.totals.probes, probe->watch.totals.nr_probes) {
			rows = MIN(rows + probe_count_rows(totals), MOST_ROWS);
			probe->epoch = totals->info.status.epoch;
		}
	}
	added_free(added);
	added->probes = probes;
	added->count = count;
	added->listed_at = now;
}
