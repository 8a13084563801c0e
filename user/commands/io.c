// SPDX-License-Identifier: GPL-2.0
/* oractl io: one probe for each layer that an I/O can pass. */
#include <string.h>

#include "client/ring.h"
#include "commands/command.h"
#include "commands/io_report.h"
#include "commands/live.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "oracle/plan.h"
#include "pending/pending.h"
#include "probe/attach.h"
#include "util/alloc.h"
#include "util/units.h"

#define RING_SIZE (512 << 10) /* for each CPU: 5,000 outliers between two looks */
#define KERNEL_THREADS \
	"kworker and other kernel threads act for others: writeback shows as the flusher, a kworker, and not as the process that wrote"
#define KERNEL_THREADS_LEFT_OUT \
	"left out: what kernel threads do for these processes, such as writeback and journal writes"

enum {
	OPTION_BY = 0x100,
	OPTION_LAYER,
	OPTION_WHERE,
	OPTION_OUTLIERS,
	OPTION_HISTOGRAMS,
};

/* Where a layer's I/O in flight is found. */
enum pending_source {
	PENDING_NOWHERE,
	PENDING_IN_THREADS,
	PENDING_IN_CONTEXTS,
	PENDING_ON_VOLUMES,
	PENDING_ON_DISKS,
};

static const struct layer {
	const char *name, *preset, *heading;
	enum pending_source pending;
	bool is_block;
	bool is_optional; /* a kernel may lack it */
} layers[] = {
	{ .name = "sync",
	  .preset = "syncio",
	  .heading = "sync: pread, pwrite and fsync, from call to return",
	  .pending = PENDING_IN_THREADS },
	{ .name = "aio",
	  .preset = "aio",
	  .heading = "aio: libaio, from submission to reaping",
	  .pending = PENDING_IN_CONTEXTS },
	{ .name = "uring",
	  .preset = "uring",
	  .heading = "uring: io_uring, from submission to completion",
	  .is_optional = true },
	{ .name = "volume",
	  .preset = "volumeio",
	  .heading = "volume: LVM and md, from submission to completion",
	  .pending = PENDING_ON_VOLUMES,
	  .is_block = true },
	{ .name = "disk",
	  .preset = "diskio",
	  .heading = "disk: requests, in the kernel's queue and then in the device",
	  .pending = PENDING_ON_DISKS,
	  .is_block = true },
};

#define LAYERS ARRAY_SIZE(layers)

/* In the order of their columns. */
enum key {
	KEY_INSTANCE,
	KEY_PROCESS,
	KEY_DEVICE,
	KEY_OP,
	KEY_SIZE,
	KEYS
};

static const char *const key_names[KEYS] = { "instance", "process", "device", "op", "size" };

struct watch {
	struct request request;
	struct live live;
	unsigned int keys, layers; /* a bit for each that was named */
	bool histograms;
	uint32_t probes[LAYERS];
	const struct layer *layer_of[LAYERS]; /* beside .probes */
	struct ring *ring;
	struct outlier_writer outliers;
	struct blocked_threads *blocked;
	struct stalled_devices stalled;
};

static int find_key(const char *word)
{
	for (int key = 0; key < KEYS; key++)
		if (!strcasecmp(word, key_names[key]))
			return key;
	return fail("--by: '%s' is not one of device, size, process, instance and op", word);
}

static int find_layer(const char *word)
{
	array_for_each(layer, layers, LAYERS)
		if (!strcasecmp(word, layer->name) || !strcasecmp(word, layer->preset))
			return (int)(layer - layers);
	return fail("--layer: '%s' is not one of sync, aio, uring, volume and disk", word);
}

static unsigned int parse_set(const struct argp_state *state, char *list,
			      int (*find)(const char *word))
{
	char *word = strtok_r(list, ", ", &list) ?: "";
	unsigned int set = 0;

	for (; word; word = strtok_r(NULL, ", ", &list)) {
		int member = find(word);

		if (member < 0)
			argp_error(state, "%s", error_text());
		else
			set |= 1U << member;
	}
	return set;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct watch *watch = state->input;
	struct live *live = &watch->live;
	void *inputs[] = { &watch->request, &live->timing, &live->options, &live->timing };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_BY:
		watch->keys |= parse_set(state, arg, find_key);
		return 0;
	case OPTION_LAYER:
		watch->layers |= parse_set(state, arg, find_layer);
		return 0;
	case OPTION_WHERE:
		if (watch->request.where)
			argp_error(state, "--where is given twice");
		watch->request.where = arg;
		return 0;
	case OPTION_OUTLIERS:
		watch->request.io.outlier_ns = option_duration(state, "--outliers", arg);
		return 0;
	case OPTION_HISTOGRAMS:
		watch->histograms = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "by", OPTION_BY, "KEY,...", 0,
	  "Rows by device (default), size, process or instance; reads and writes are always apart",
	  0 },
	{ "layer", OPTION_LAYER, "LAYER,...", 0, "Only these of sync, aio, uring, volume and disk",
	  0 },
	{ "where", OPTION_WHERE, "EXPR", 0, "Only the I/O for which EXPR is not 0", 0 },
	{ "outliers", OPTION_OUTLIERS, "DURATION", 0,
	  "Also list each I/O that takes longer, such as 20ms", 0 },
	{ "histograms", OPTION_HISTOGRAMS, NULL, 0, "Draw a histogram for each row", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &process_argp, 0, "Whose I/O (default: that of the whole host):", 1 },
	{ &duration_argp, 0, "For how long (default: until Ctrl-C):", 2 },
	{ &report_argp, 0, "The report:", 3 },
	{ .argp = &interval_argp },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Show how long I/O takes in each layer: system calls, libaio, io_uring, LVM and md "
	       "volumes, and disks.\v"
	       "Expressions can use device, op, bytes, size, offset, latency, result, pid, comm and "
	       "instance.\n\n"
	       "Examples:\n"
	       "  oractl io 5\n"
	       "  oractl io --instance orcl --by process --duration 30\n"
	       "  oractl io --layer disk --by device,size --where 'device == \"sdb\"'\n"
	       "  oractl io --outliers 20ms",
};

static void choose_keys(struct request *request, unsigned int keys)
{
	keys = (keys ?: 1U << KEY_DEVICE) | 1U << KEY_OP;
	for (int key = 0; key < KEYS; key++) {
		if (!(keys & 1U << key))
			continue;
		if (key == KEY_PROCESS)
			request->by[request->by_count++] = "pid";
		request->by[request->by_count++] = key == KEY_PROCESS ? "comm" : key_names[key];
	}
	request->io.own_keys = request->io.queue_times = true;
}

static const char *note_for(const struct watch *watch, const struct layer *layer)
{
	if (!layer->is_block)
		return "";
	if (watch->request.pid || watch->request.instance)
		return KERNEL_THREADS_LEFT_OUT;
	if (watch->keys & (1U << KEY_PROCESS | 1U << KEY_INSTANCE) || watch->request.io.outlier_ns)
		return KERNEL_THREADS;
	return "";
}

static int attach_layer(struct watch *watch, const struct layer *layer)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct ot_probe_spec *spec = &plan.spec;
	struct live *live = &watch->live;

	watch->request.what = layer->preset;
	watch->request.io.kind = live->nr_probes;
	if (plan_request(&watch->request, &plan))
		return -1;
	snprintf(spec->description, sizeof(spec->description), "%s", layer->heading);
	snprintf(spec->table->note, sizeof(spec->table->note), "%s", note_for(watch, layer));
	live->client = live->client ?: client_open();
	if (!live->client)
		return -1;
	if (watch->request.io.outlier_ns && !watch->ring) {
		watch->ring = ring_open(live->client, RING_SIZE);
		if (!watch->ring)
			return -1;
	}
	if (plan_attach(&plan, live->client))
		return -1;
	end_run_with_process(&plan);
	if (layer->pending == PENDING_IN_THREADS) {
		watch->blocked =
			blocked_threads_open(BLOCKED_IN_FILE_CALL, &watch->request, live->client);
		if (!watch->blocked)
			return -1;
	}
	watch->layer_of[live->nr_probes] = layer;
	watch->probes[live->nr_probes++] = spec->id;
	return 0;
}

static int attach_layers(struct watch *watch)
{
	array_for_each(layer, layers, LAYERS) {
		if (watch->layers && !(watch->layers & 1U << (layer - layers)))
			continue;
		if (!attach_layer(watch, layer))
			continue;
		if (watch->layers || !layer->is_optional)
			return -1;
		notice("the layer %s is left out: %s", layer->name, error_text());
	}
	return 0;
}

static int list_outliers(struct watch *watch, bool is_last)
{
	const struct ot_event *event;
	unsigned int cpu;

	if (wall_clock_sync(&watch->outliers.clock, watch->live.client) ||
	    ring_poll(watch->ring, is_last))
		return -1;
	while ((event = ring_next(watch->ring, &cpu)))
		if (io_write_outlier(&watch->outliers, watch->probes[event->kind],
				     watch->layer_of[event->kind]->name, event))
			return -1;
	return 0;
}

/* What makes it fail, such as a deleted probe, also fails the reading that follows. */
static bool poll_between_reports(void *context)
{
	struct watch *watch = context;

	stalled_devices_poll(&watch->stalled);
	return !watch->ring || !list_outliers(watch, false);
}

static int collect_pending(struct watch *watch, enum pending_source source,
			   struct report_probe *probe)
{
	/* The kernel's counts do not say whose I/O it is. */
	bool is_whole_host = !watch->request.pid && !watch->request.instance;

	if (source == PENDING_NOWHERE)
		return 0;
	if (source == PENDING_IN_THREADS)
		return blocked_threads_collect(watch->blocked, &probe->pending);
	if (pending_io_collect(watch->live.client, probe))
		return -1;
	if (source != PENDING_IN_CONTEXTS)
		pending_io_reconcile(&probe->pending, source == PENDING_ON_DISKS,
				     is_whole_host ? &watch->stalled : NULL);
	return 0;
}

static int read_totals(const void *context, bool is_last, struct report *totals)
{
	struct watch *watch = (struct watch *)context;
	enum format format = watch->live.options.format;

	if (live_read_own(&watch->live, is_last, totals) ||
	    (watch->ring && list_outliers(watch, is_last)))
		return -1;
	for (size_t i = 0; i < totals->nr_probes; i++)
		if (collect_pending(watch, watch->layer_of[i]->pending, &totals->probes[i]))
			return -1;
	/* In text a report comes between the outliers. */
	if (format == FORMAT_TEXT && watch->outliers.has_header) {
		watch->outliers.has_header = false;
		putchar('\n');
	}
	/* Programs get names that are the same in each run. */
	for (size_t i = 0; format != FORMAT_TEXT && i < totals->nr_probes; i++)
		snprintf(totals->probes[i].info.spec.name, OT_NAME_SIZE, "%s",
			 watch->layer_of[i]->name);
	return 0;
}

static int follow(struct watch *watch)
{
	struct report_options *style = &watch->live.options;
	struct report nothing __report = { 0 };
	struct pacer pacer;

	if (style->format == FORMAT_TEXT && !watch->histograms && !style->fine)
		style->write = io_write_sections;
	/* CSV is one rectangle, and the outliers fill it. */
	if (style->format == FORMAT_CSV && watch->ring)
		style->write = io_write_remarks;
	watch->outliers.client = watch->live.client;
	watch->outliers.format = style->format;
	pacer_start(&pacer, &watch->live.timing, 0);
	pacer.chore = poll_between_reports;
	pacer.chore_context = watch;
	notice("watching I/O%s",
	       pacer.timing.duration_ns || pacer.timing.count ? "" : " until Ctrl-C");
	return live_follow(&pacer, style, &nothing, read_totals, watch);
}

int command_io(int argc, char **argv)
{
	struct watch watch = { .live.probes = watch.probes };
	int result;

	argp_parse(&argp, argc, argv, 0, NULL, &watch);
	choose_keys(&watch.request, watch.keys);
	result = attach_layers(&watch) ?: follow(&watch);
	ring_close(&watch.ring);
	blocked_threads_close(&watch.blocked);
	stalled_devices_free(&watch.stalled);
	client_close(&watch.live.client);
	return result;
}
