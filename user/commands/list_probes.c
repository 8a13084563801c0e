// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "client/client.h"
#include "commands/command.h"
#include "commands/options.h"
#include "oratrace/names.h"
#include "report/listing.h"
#include "report/model.h"
#include "util/alloc.h"
#include "util/units.h"

#define COST_SAMPLE_US 200000

enum {
	OPTION_SITES = 0x100,
};

struct request {
	enum format format;
	bool sites;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	(void)arg;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &request->format;
	else if (key == OPTION_SITES)
		request->sites = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "sites", OPTION_SITES, NULL, 0, "List each place where a probe is attached", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = (const struct argp_child[]){ { .argp = &format_argp }, { 0 } },
	.doc = "List the probes. The cost is a probe's estimated share of all the host's CPUs at "
	       "this moment. The owner is the running command that holds the probe, if any.\v"
	       "Examples:\n"
	       "  oractl list-probes\n"
	       "  oractl list-probes --sites --format csv",
};

static const struct listing_column probe_columns[] = {
	{ "name", "name", false },    { "state", "state", false },
	{ "sites", "sites", true },   { "hits", "hits", true },
	{ "lost", "lost", true },     { "cost_percent", "cost", true },
	{ "memory", "memory", true }, { "owner", "owner", true },
	{ "reason", NULL, false },    { "description", "description", false },
};

static const struct listing_column site_columns[] = {
	{ "probe", "probe", false }, { "source", "source", false }, { "name", "name", false },
	{ "at", "at", false },	     { "state", "state", false },   { "offset", "offset", true },
	{ "file", "file", false },
};

static void list_probe(struct listing *listing, const struct ot_probe_info *probe, double percent)
{
	const struct ot_probe_status *status = &probe->status;
	char *cost __free = xasprintf("%.4f", percent);
	char *readable_cost __free = xasprintf("%.2f%%", percent);
	struct shown owner = show_integer(status->owner);

	listing_text(listing, probe->spec.name);
	listing_text(listing, ot_state_name(status->state));
	listing_number(listing, status->nr_sites);
	listing_number(listing, status->hits);
	listing_number(listing, status_lost(status));
	listing_quantity(listing, cost, readable_cost);
	listing_quantity(listing, show_integer(status->memory).text,
			 show_bytes(status->memory).text);
	if (status->owner)
		listing_quantity(listing, owner.text, owner.text);
	else
		listing_text(listing, NULL);
	listing_text(listing, status->state == OT_STATE_ACTIVE ? NULL : status->reason);
	listing_text(listing, probe->spec.description);
}

/* The probes are read a second time, to see what they cost in between. */
static int list_probes(struct client *client, struct listing *listing,
		       const struct ot_probe_info *probes, size_t count)
{
	uint64_t began = client->module.now;

	if (count)
		usleep(COST_SAMPLE_US);
	array_for_each(earlier, probes, count) {
		struct ot_probe_info probe;
		double host_ns, cost_ns;

		if (client_probe_info(client, earlier->id, &probe) || client_refresh(client)) {
			if (errno == ENOENT)
				continue;
			return -1;
		}
		host_ns = (double)(client->module.now - began) *
			  (double)sysconf(_SC_NPROCESSORS_ONLN);
		/* The estimate can shrink, when the traps are calibrated anew. */
		cost_ns = (double)(int64_t)(probe.status.cost_ns - earlier->status.cost_ns);
		list_probe(listing, &probe, cost_ns > 0 ? 100 * cost_ns / host_ns : 0);
	}
	return 0;
}

static void list_site(struct listing *listing, const char *probe, const struct ot_site_info *site)
{
	static const char *const sources[OT_SOURCES] = {
		[OT_SOURCE_UPROBE] = "uprobe",
		[OT_SOURCE_KPROBE] = "kprobe",
		[OT_SOURCE_SYSCALL] = "syscall",
		[OT_SOURCE_TRACEPOINT] = "tracepoint",
		[OT_SOURCE_BLOCK_REQUEST] = "request",
		[OT_SOURCE_BLOCK_BIO] = "bio",
		[OT_SOURCE_AIO] = "aio",
		[OT_SOURCE_URING] = "uring",
		[OT_SOURCE_TIMER] = "timer",
		[OT_SOURCE_OFF_CPU] = "offcpu",
	};
	bool in_file = site->source == OT_SOURCE_UPROBE;
	char *offset __free = xasprintf("0x%llx", site->offset);

	listing_text(listing, probe);
	listing_text(listing, sources[site->source]);
	listing_text(listing, site->name);
	listing_text(listing, site->paired ? "entry+exit" : "entry");
	listing_text(listing, site->armed ? "armed" : "disarmed");
	listing_text(listing, in_file ? offset : NULL);
	listing_text(listing, in_file ? site->file : NULL);
}

static int list_sites(struct client *client, struct listing *listing,
		      const struct ot_probe_info *probes, size_t count)
{
	array_for_each(probe, probes, count)
		for (uint32_t i = 0; i < probe->status.nr_sites; i++) {
			struct ot_site_info site;

			if (!client_site_info(client, probe->id, i, &site))
				list_site(listing, probe->spec.name, &site);
			else if (errno != ENOENT)
				return -1;
		}
	return 0;
}

int command_list_probes(int argc, char **argv)
{
	struct ot_probe_info *probes __free = NULL;
	struct client *client __client = NULL;
	struct request request = { 0 };
	struct listing *listing;
	size_t count;
	int result;

	argp_parse(&argp, argc, argv, 0, NULL, &request);
	client = client_open_to_read();
	if (!client || client_list_probes(client, &probes, &count))
		return -1;
	if (!count)
		notice(NO_PROBES);
	if (request.sites) {
		listing = listing_begin(stdout, request.format, "sites", site_columns,
					ARRAY_SIZE(site_columns));
		result = list_sites(client, listing, probes, count);
	} else {
		listing = listing_begin(stdout, request.format, "probes", probe_columns,
					ARRAY_SIZE(probe_columns));
		result = list_probes(client, listing, probes, count);
	}
	listing_end(listing);
	return result;
}
