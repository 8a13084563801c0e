// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "client/read.h"
#include "commands/command.h"
#include "commands/export.h"
#include "commands/live.h"
#include "util/alloc.h"
#include "util/units.h"

enum {
	OPTION_BLOCKS = 0x100,
	OPTION_FORMAT,
};

struct request {
	struct client *client;
	const char *name;
	bool blocks, is_prometheus;
	struct metrics_options metrics;
	struct report_options options;
	struct timing timing;
};

static bool looks_like_interval(const char *word)
{
	uint64_t ns;

	return !word[strspn(word, "0123456789.,")] || !parse_duration(word, &ns);
}

static void check_prometheus(struct argp_state *state, struct request *request, bool repeats)
{
	const struct metrics_options *metrics = &request->metrics;

	if (!request->is_prometheus && (metrics->rows || metrics->nr_included))
		argp_error(state, "--rows and --include are for --format prometheus");
	if (request->is_prometheus && repeats)
		argp_error(state,
			   "Prometheus takes totals; oractl export writes them at intervals");
	if (request->is_prometheus &&
	    (request->options.top || request->options.fine || request->blocks))
		argp_error(state, "Prometheus needs the same series each time, so it takes --rows, "
				  "and no --top, --fine or --blocks");
	request->metrics.idle = request->options.idle;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;
	bool repeats = request->timing.interval_ns || request->timing.duration_ns;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->options;
		state->child_inputs[1] = &request->timing;
		state->child_inputs[2] = &request->timing;
		state->child_inputs[3] = &request->metrics;
		return 0;
	case OPTION_FORMAT:
		request->is_prometheus = !strcasecmp(arg, "prometheus");
		if (request->is_prometheus)
			return 0;
		return option_format(state, arg, "text, json, csv and prometheus",
				     &request->options.format);
	case OPTION_BLOCKS:
		request->blocks = true;
		return 0;
	case ARGP_KEY_ARG:
		if (request->name || request->timing.interval_ns || looks_like_interval(arg))
			return ARGP_ERR_UNKNOWN;
		request->name = arg;
		return 0;
	case ARGP_KEY_END:
		check_prometheus(state, request, repeats);
		if (request->blocks && !request->name)
			argp_error(state, "--blocks needs a probe's name, such as kcbzvb");
		if (request->blocks && (repeats || request->options.top))
			argp_error(state, "--blocks lists the totals of all blocks, so it takes "
					  "no INTERVAL, --duration or --top");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "blocks", OPTION_BLOCKS, NULL, 0, "List how often each single block was read", 0 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (default), json, csv or prometheus", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &rows_argp },
	{ .argp = &interval_argp },
	{ .argp = &duration_argp },
	{ &metrics_argp, 0, "For --format prometheus:", 1 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[NAME] [INTERVAL [COUNT]]",
	.doc = "Show what the probes have counted since they were added or reset, or what each "
	       "INTERVAL adds from now on.\v"
	       "Examples:\n"
	       "  oractl report                     the totals of every probe\n"
	       "  oractl report waits --top 5       the five events that took longest\n"
	       "  oractl report blockio 1 60        each second, for a minute\n"
	       "  oractl report --duration 30       the next 30 seconds, as one interval\n"
	       "  oractl report --format json 10    a line of JSON every 10 seconds\n"
	       "  oractl report kcbzvb --blocks --format csv >blocks.csv",
};

/* Probes are found anew each time, so that one which is added again carries on. */
static int read_totals(const void *context, bool is_last, struct report *totals)
{
	const struct request *request = context;
	struct ot_probe_info *probes __free = NULL;
	size_t count;

	(void)is_last;
	totals->time_ns = clock_ns(CLOCK_REALTIME);
	if (client_list_probes(request->client, &probes, &count))
		return -1;
	array_for_each(probe, probes, count)
		if ((!request->name || !strcmp(request->name, probe->spec.name)) &&
		    live_read_probe(request->client, probe->id, totals) < 0)
			return -1;
	if (!totals->nr_probes && request->name)
		notice("the probe '%s' has been deleted", request->name);
	else if (!totals->nr_probes)
		notice(NO_PROBES);
	return 0;
}

static int write_totals(const struct request *request, const struct report *totals)
{
	struct report_writer writer __report_writer = { .out = stdout,
							.options = request->options };
	struct block_source source = client_block_source(request->client);

	if (request->name && !totals->nr_probes)
		return fail("there is nothing to report");
	if (request->blocks)
		return report_write_blocks(&writer, totals, &source);
	report_write(&writer, totals);
	return 0;
}

int command_report(int argc, char **argv)
{
	struct report totals __report = { 0 };
	struct client *client __client = NULL;
	struct request request = { 0 };
	struct ot_probe_info named;
	struct pacer pacer;

	argp_parse(&argp, argc, argv, 0, NULL, &request);
	request.client = client = client_open_to_read();
	if (!client || (request.name && client_find_probe(client, request.name, &named)))
		return -1;
	if (request.is_prometheus)
		return export_once(client, request.name, &request.metrics);
	if (!request.timing.interval_ns)
		request.timing.interval_ns = request.timing.duration_ns;
	if (read_totals(&request, false, &totals))
		return -1;
	if (!request.timing.interval_ns)
		return write_totals(&request, &totals);
	pacer_start(&pacer, &request.timing, 0);
	return live_follow(&pacer, &request.options, &totals, read_totals, &request);
}
