// SPDX-License-Identifier: GPL-2.0
#include "commands/stack_run.h"

#include <string.h>
#include <unistd.h>

#include "client/read.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "probe/catalog.h"
#include "probe/launch.h"
#include "report/interval.h"
#include "report/remarks.h"
#include "stacks/copies.h"
#include "stacks/fold.h"
#include "stacks/keys.h"
#include "trace/stream.h"

#define CUT_PERCENT_WORTH_TELLING 5
#define CHORES_PER_STATUS 10
#define MOST_STACKS_KEPT 50000
#define SHARE_OF_MEMORY 8

enum {
	OPTION_FREQUENCY = 0x100,
	OPTION_FRAME_POINTERS,
};

struct run {
	const struct stack_options *options;
	struct profile_output *output;
	struct stream stream;
	struct copies copies;
	uint64_t ended; /* on the module's clock */
	unsigned int chores;
	bool has_failed;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct stack_options *options = state->input;
	struct request *request = &options->request;
	void *inputs[] = { request, request, request, &options->timing };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_FREQUENCY:
		if (probe_timer_rate(arg, &options->wanted.hz))
			argp_error(state, "--frequency: %s", error_text());
		return 0;
	case OPTION_FRAME_POINTERS:
		options->wanted.frame_pointers = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ "frequency", OPTION_FREQUENCY, "HZ", 0, "Samples a second on each CPU (99; up to 5000)",
	  0 },
	{ "frame-pointers", OPTION_FRAME_POINTERS, NULL, 0,
	  "Only follow frame pointers: cheapest, but code without them is cut", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &process_argp },
	{ .argp = &where_argp },
	{ .argp = &by_argp },
	{ .argp = &duration_argp },
	{ 0 },
};

const struct argp stack_argp = { .options = own_options, .parser = parse, .children = children };

static void run_free(struct run *run)
{
	copies_free(&run->copies);
	stream_close(&run->stream);
}

static int drain(struct run *run, bool is_last)
{
	uint32_t epoch = run->stream.probe.status.epoch;
	const struct ot_event *event;
	unsigned int cpu;

	if (stream_poll(&run->stream, is_last))
		return -1;
	if (run->stream.probe.status.epoch != epoch) {
		copies_free(&run->copies);
		probe_spaces_forget(&run->stream.spaces);
	}
	probe_spaces_poll(&run->stream.spaces);
	while ((event = ring_next(run->stream.ring, &cpu)))
		if (event->time >= run->stream.probe.status.since)
			copies_add(&run->copies, &run->stream.spaces, &run->stream.probe, event);
	return 0;
}

static bool keep_draining(void *context)
{
	struct run *run = context;

	if (++run->chores % CHORES_PER_STATUS && ring_is_empty(run->stream.ring))
		probe_spaces_poll(&run->stream.spaces);
	else
		run->has_failed = drain(run, false);
	return !run->has_failed;
}

/* The threads that are off the CPU now come a ringful at a time. */
static int finish(struct run *run)
{
	struct client *client = run->stream.client;
	int more = run->options->wanted.off_cpu;

	if (client_refresh(client))
		return -1;
	run->ended = client->module.now;
	while (more > 0) {
		more = client_conclude(client, run->stream.probe.id);
		if (more <= 0)
			break;
		usleep(STREAM_POLL_NS / NS_PER_US);
		if (drain(run, false))
			return -1;
	}
	return more ?: drain(run, true);
}

static int read_totals(struct run *run, struct report *totals)
{
	struct client *client = run->stream.client;
	const struct report_text in_user_mode = no_kernel_stack();
	struct report_probe *probe;
	int found;

	totals->time_ns = clock_ns(CLOCK_REALTIME);
	found = client_read_probe(client, run->stream.probe.id, totals);
	if (found <= 0)
		return found ? -1 : fail("the probe is gone: another oractl deleted it");
	probe = totals->probes;
	probe->info.status.state = run->stream.probe.status.state;
	if (run->ended)
		probe->elapsed_ns = run->ended - probe->info.status.since;
	report_set_text(probe, &in_user_mode);
	copies_append(&run->copies, probe);
	return live_read_labels(client, probe);
}

/* Every sample is in the picture, or is counted among the others. */
static void account_for_samples(const struct run *run, const struct ot_probe_status *status,
				struct flame *flame)
{
	const struct request *request = &run->options->request;
	uint64_t lost = status_lost(status);

	if (lost)
		flame_add(flame, (uint32_t[]){ flame_frame(flame, FRAME_LOST, FRAME_KEY) }, 1,
			  (struct weight){ .total = lost });
	flame->has_others = request->pid || request->command || request->instance || request->where;
	flame->others = status->passed;
	if (request->where && status->hits > flame->total)
		flame->others += status->hits - flame->total;
}

static const char *title_of(const struct stack_request *wanted)
{
	if (!wanted->off_cpu)
		return "On CPU";
	return wanted->hz ? "On and off CPU" : "Off CPU";
}

static int write_flame(struct run *run, const struct report *report)
{
	const struct stack_request *wanted = &run->options->wanted;
	const struct report_probe *probe = report->probes;
	struct flame flame __flame = {
		.unit = wanted->off_cpu ? FLAME_NS : FLAME_SAMPLES,
		.title = title_of(wanted),
		.period_ns = wanted->hz ? NS_PER_SECOND / wanted->hz : 0,
		.start_ns = report->time_ns - probe->elapsed_ns,
		.elapsed_ns = probe_get_covered_ns(probe),
	};
	uint64_t cut = stacks_fold(&run->stream.spaces, probe, &flame);

	if (!wanted->off_cpu)
		account_for_samples(run, &probe->info.status, &flame);
	remark_on_status(NULL, &probe->info);
	if (cut && cut >= flame.total / 100 * CUT_PERCENT_WORTH_TELLING)
		notice("%.0f%% of the weight is in stacks that lack their outer end, under " FRAME_CUT,
		       100.0 * (double)cut / (double)flame.total);
	return profile_output_write(run->output, &flame);
}

static int write_histograms(struct run *run, struct report *report)
{
	struct report_writer writer __report_writer = {
		.out = run->output->out,
		.options = { .format = run->output->format, .top = run->output->top },
	};

	if (profile_output_begin(run->output))
		return -1;
	stack_keys_name_with(&run->stream.spaces, report->probes);
	report_write(&writer, report);
	return profile_output_end(run->output);
}

/*
 * Stacks are too many to keep for ever. The next interval begins at the reset, so its rates are
 * right although the moment since the last reading is in no interval.
 */
static int shed_old_stacks(struct run *run, const struct report_probe *probe)
{
	struct client *client = run->stream.client;

	if (probe->nr_texts < MOST_STACKS_KEPT &&
	    probe->info.status.memory < client->module.memory_limit / SHARE_OF_MEMORY)
		return 0;
	return client_reset(client, probe->info.id);
}

static int follow(struct run *run, pid_t child)
{
	struct report before __report = { 0 };
	struct pacer pacer;

	pacer_start(&pacer, &run->options->timing, child);
	pacer.chore = keep_draining;
	pacer.chore_context = run;
	for (bool is_last = false; !is_last;) {
		struct report totals __report = { 0 }, interval __report = { 0 };
		struct report older = before;

		is_last = !pacer_wait(&pacer);
		if (run->has_failed || (is_last ? finish(run) : drain(run, false)) ||
		    read_totals(run, &totals))
			return -1;
		if (run->options->histograms)
			return write_histograms(run, &totals);
		if (pacer.timing.interval_ns)
			report_interval(&before, &totals, &interval);
		if (write_flame(run, interval.is_interval ? &interval : &totals) ||
		    (!is_last && shed_old_stacks(run, totals.probes)))
			return -1;
		before = totals;
		totals = older;
	}
	return 0;
}

int run_stacks(const struct stack_options *options, struct profile_output *output)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct run run
		__attribute__((cleanup(run_free))) = { .options = options, .output = output };
	char **command = options->request.command;
	pid_t child = 0;
	int result;

	if (stacks_plan(&options->wanted, &options->request, &plan) ||
	    stream_open(&run.stream, &plan))
		return -1;
	announce_plan(&plan, &options->request, &options->timing);
	if (command)
		child = launch_command(command, output->format && !output->path);
	if (child < 0)
		return -1;
	result = follow(&run, child);
	if (command)
		launch_finish(command, child);
	return result;
}
