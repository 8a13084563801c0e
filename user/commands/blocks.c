// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cache/probe.h"
#include "cache/summary.h"
#include "client/read.h"
#include "client/ring.h"
#include "commands/command.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "probe/attach.h"
#include "util/units.h"

#define POLL_NS (20 * NS_PER_MS)
#define RING_SIZE (4 << 20) /* 52,000 reads */
#define GREATEST_BLOCK_SIZE 32768

enum {
	OPTION_BLOCK_SIZE = 0x100,
	OPTION_TOP,
	OPTION_FINE,
};

struct arguments {
	struct request request;
	struct timing timing;
	struct report_options options;
	uint32_t block_size;
};

static uint32_t parse_block_size(struct argp_state *state, const char *text)
{
	uint64_t size = 0;

	if (parse_bytes(text, &size) || size < LRU_UNIT || size > GREATEST_BLOCK_SIZE ||
	    size & (size - 1))
		argp_error(state, "--block-size: '%s' is not one of 2k, 4k, 8k, 16k and 32k", text);
	return size;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	void *inputs[] = { &arguments->request, &arguments->request, &arguments->timing,
			   &arguments->options.format };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_BLOCK_SIZE:
		arguments->block_size = parse_block_size(state, arg);
		return 0;
	case OPTION_TOP:
		arguments->options.top = option_top(state, arg);
		return 0;
	case OPTION_FINE:
		arguments->options.fine = true;
		return 0;
	case ARGP_KEY_ARG:
		argp_error(state, "'%s': blocks reports once, after --duration or on Ctrl-C", arg);
		return EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "top", OPTION_TOP, "N|all", 0,
	  "Show N files, objects, processes and hot blocks (default: 10 in text)", 0 },
	{ "fine", OPTION_FINE, NULL, 0, "Advise on 16 sizes for each power of two, not 2", 0 },
	{ "block-size", OPTION_BLOCK_SIZE, "SIZE", 0,
	  "Take every block to be this large (default: as its header says, else 8k)", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 1 },
	{ &where_argp, 0, "Which reads:", 2 },
	{ &duration_argp, 0, "The report:", 3 },
	{ &format_argp, 0, NULL, 4 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.doc = "Find out which blocks Oracle reads from storage again and again, and how many of "
	       "those reads a further cache of each size would absorb. The report comes after "
	       "--duration, or on Ctrl-C.\v"
	       "--where may use file, rdba, data_object, buffered and the session's fields.\n\n"
	       "Examples:\n"
	       "  oractl blocks --duration 30m\n"
	       "  oractl blocks --instance orcl --where 'file == 7' --format csv",
};

/* On a server with many CPUs the rings must leave the module's memory to the block table. */
static uint32_t ring_size(const struct ot_module_info *module)
{
	uint64_t size = RING_SIZE;

	while (size > OT_RING_MIN_SIZE && size * module->cpus > module->memory_limit / 8)
		size /= 2;
	return size;
}

static int drain(struct ring *ring, struct reads *reads, bool is_last)
{
	const struct ot_event *event;
	unsigned int cpu;

	if (ring_poll(ring, is_last))
		return -1;
	while ((event = ring_next(ring, &cpu))) {
		struct block_read read = block_read_of(event);

		reads_add(reads, &read);
	}
	return 0;
}

static int follow(const struct live *live, struct ring *ring, struct reads *reads,
		  struct report *report)
{
	struct timing timing = { .interval_ns = POLL_NS, .duration_ns = live->timing.duration_ns };
	struct pacer pacer;

	pacer_start(&pacer, &timing, 0);
	while (pacer_wait(&pacer))
		if (drain(ring, reads, false))
			return -1;
	if (live_read_own(live, true, report))
		return -1;
	if (report->probes->info.status.epoch)
		return fail(
			"another oractl reset the probe, so its counts and its events disagree");
	return drain(ring, reads, true);
}

int command_blocks(int argc, char **argv)
{
	struct blocks_summary summary __attribute__((cleanup(blocks_summary_free))) = { 0 };
	struct reads reads __attribute__((cleanup(reads_free))) = { 0 };
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct arguments arguments = { .request.what = "blocks" };
	struct client *client __client = NULL;
	struct ring *ring __ring = NULL;
	struct report report __report = { 0 };
	struct block_source source;
	struct live live;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (plan_block_reads(&arguments.request, &plan, &summary.tells_buffered))
		return -1;
	client = client_open();
	ring = client ? ring_open(client, ring_size(&client->module)) : NULL;
	if (!ring || plan_attach(&plan, client))
		return -1;
	announce_plan(&plan, &arguments.request, &arguments.timing);
	live = (struct live){ .client = client,
			      .probes = &plan.spec.id,
			      .nr_probes = 1,
			      .timing = arguments.timing };
	reads = reads_begin(arguments.block_size);
	if (follow(&live, ring, &reads, &report))
		return -1;
	summary.probe = report.probes;
	summary.options = arguments.options;
	source = client_block_source(client);
	if (blocks_summarize(&summary, &reads, &source))
		return -1;
	blocks_summary_write(stdout, &summary);
	return 0;
}
