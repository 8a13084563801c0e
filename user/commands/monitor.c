// SPDX-License-Identifier: GPL-2.0
/* oractl monitor: prints the module's notices as they come. */
#include <string.h>

#include "client/notices.h"
#include "commands/command.h"
#include "commands/live.h"
#include "commands/probe_options.h"
#include "oracle/events.h"
#include "oracle/plan.h"
#include "probe/attach.h"
#include "report/listing.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

#define NAMING_PAUSE (10 * NS_PER_SECOND)

enum {
	OPTION_IO = 0x100,
	OPTION_WAITS,
};

struct monitor {
	struct request request;
	struct timing timing;
	enum format format;
	uint64_t io_ns, waits_ns;
	struct client *client; /* only with probes of its own, since it keeps the module loaded */
	struct ot_probe_spec waits;
	uint64_t naming_due;
	struct notices *notices;
	int result;
};

static const struct listing_column csv_columns[] = {
	{ .name = "time" }, { .name = "kind" },	      { .name = "probe" }, { .name = "pid" },
	{ .name = "comm" }, { .name = "latency_ns" }, { .name = "count" }, { .name = "message" },
};

static void check_arguments(struct argp_state *state, const struct monitor *monitor)
{
	const struct request *request = &monitor->request;

	if (!monitor->waits_ns && (request->by_count || request->binary))
		argp_error(state, "--by and --binary are for --waits, which is not given");
	if (!monitor->waits_ns && !monitor->io_ns && (request->pid || request->instance))
		argp_error(state, "--pid and --instance are for --io and --waits; give one");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct monitor *monitor = state->input;
	void *inputs[] = { &monitor->request, &monitor->request, &monitor->timing,
			   &monitor->format };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_IO:
		monitor->io_ns = option_duration(state, "--io", arg);
		return 0;
	case OPTION_WAITS:
		monitor->waits_ns = option_duration(state, "--waits", arg);
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, monitor);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "io", OPTION_IO, "DURATION", 0, "Tell of each block I/O that takes longer, such as 20ms",
	  0 },
	{ "waits", OPTION_WAITS, "DURATION", 0,
	  "Tell of each Oracle wait that takes longer, unless it is idle", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Whose I/O and waits (default: everyone's):", 1 },
	{ &by_argp, 0, "What more to tell of a wait, such as session or sql:", 2 },
	{ &duration_argp, 0, "The output:", 3 },
	{ &format_argp, 0, NULL, 4 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.doc = "Print the module's notices until Ctrl-C: probes added, removed, throttled and resumed, "
	       "tables that are full, and events above a threshold.\v"
	       "--io and --waits last as long as this command. For a threshold that stays, give "
	       "add-probe --notify.\n\n"
	       "Examples:\n"
	       "  oractl monitor\n"
	       "  oractl monitor --io 20ms --waits 1s --by session\n"
	       "  oractl monitor --format json | logger -t oratrace",
};

static void write_text(const struct notice *notice)
{
	char *message __free = escape_terminal(notice->message, strlen(notice->message));

	printf("%s.%03llu  %-8s  %-14s  %s\n",
	       show_local("%F %T", notice->time / NS_PER_SECOND).text,
	       notice->time % NS_PER_SECOND / NS_PER_MS, notice_kind_name(notice->kind),
	       *notice->probe ? notice->probe : "-", message);
}

static void write_json(const struct notice *notice)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_integer(&json, "format", JSON_FORMAT_VERSION);
	json_string(&json, "time", show_time(notice->time).text);
	json_string(&json, "kind", notice_kind_name(notice->kind));
	json_string(&json, "probe", *notice->probe ? notice->probe : NULL);
	if (notice->pid) {
		json_integer(&json, "pid", notice->pid);
		json_string(&json, "comm", notice->comm);
	}
	if (notice->count)
		json_integer(&json, "count", notice->count);
	if (notice->kind == OT_NOTICE_SLOW) {
		json_integer(&json, "latency_ns", notice->latency_ns);
		json_begin_object(&json, "key");
		array_for_each(key, notice->keys, notice->nr_keys)
			json_string(&json, key->name, key->value);
		json_end_object(&json);
	}
	json_string(&json, "message", notice->message);
	json_end_object(&json);
}

static void write_csv(const struct notice *notice)
{
	struct listing *listing =
		listing_continue_csv(stdout, csv_columns, ARRAY_SIZE(csv_columns));

	listing_text(listing, show_time(notice->time).text);
	listing_text(listing, notice_kind_name(notice->kind));
	listing_text(listing, notice->probe);
	listing_unless_zero(listing, notice->pid);
	listing_text(listing, notice->comm);
	listing_unless_zero(listing, notice->latency_ns);
	listing_unless_zero(listing, notice->count);
	listing_text(listing, notice->message);
	listing_end(listing);
}

/* An instance that has started since has no names yet, and so its idle waits count as slow. */
static void name_new_events(struct monitor *monitor, const struct notice *notice)
{
	if (!monitor->client || notice->kind != OT_NOTICE_SLOW ||
	    strcmp(notice->probe, monitor->waits.name) != 0 ||
	    clock_ns(CLOCK_MONOTONIC) < monitor->naming_due)
		return;
	array_for_each(key, notice->keys, notice->nr_keys)
		if (!strcmp(key->name, "event"))
			return;
	events_label_probe(monitor->client, &monitor->waits);
	monitor->naming_due = clock_ns(CLOCK_MONOTONIC) + NAMING_PAUSE;
}

static bool write_new_notices(void *context)
{
	struct monitor *monitor = context;
	struct notice notice;

	while ((monitor->result = notices_next(monitor->notices, &notice)) > 0) {
		name_new_events(monitor, &notice);
		if (monitor->format == FORMAT_JSON)
			write_json(&notice);
		else if (monitor->format == FORMAT_CSV)
			write_csv(&notice);
		else
			write_text(&notice);
		if (notice.kind == OT_NOTICE_UNLOADED) {
			monitor->result = fail("%s, so there are no more notices", notice.message);
			break;
		}
	}
	return !monitor->result;
}

/* Only what is slow goes into the probe's table, which nobody reads. */
static int watch(struct monitor *monitor, struct request request, const char *what, uint64_t ns)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	char *where __free = xasprintf("latency > %s", show_integer(ns).text);

	request.what = what;
	request.where = where;
	request.notify_ns = ns;
	if (plan_request(&request, &plan))
		return -1;
	snprintf(plan.spec.description, sizeof(plan.spec.description), "%s longer than %s", what,
		 show_duration(ns).text);
	monitor->client = monitor->client ?: client_open();
	if (!monitor->client || plan_attach(&plan, monitor->client))
		return -1;
	if (!strcmp(what, "waits"))
		monitor->waits = plan.spec;
	return 0;
}

static int follow(struct monitor *monitor)
{
	struct request io = { .pid = monitor->request.pid, .instance = monitor->request.instance };
	struct pacer pacer;

	if ((monitor->waits_ns && watch(monitor, monitor->request, "waits", monitor->waits_ns)) ||
	    (monitor->io_ns && watch(monitor, io, "blockio", monitor->io_ns)))
		return -1;
	if (monitor->format == FORMAT_CSV)
		listing_end(listing_begin(stdout, FORMAT_CSV, NULL, csv_columns,
					  ARRAY_SIZE(csv_columns)));
	pacer_start(&pacer, &monitor->timing, 0);
	pacer.chore = write_new_notices;
	pacer.chore_context = monitor;
	notice("listening%s", monitor->timing.duration_ns ? "" : " until Ctrl-C");
	pacer_wait(&pacer);
	/* A probe that goes sends what it still had. */
	client_close(&monitor->client);
	if (!monitor->result)
		write_new_notices(monitor);
	return monitor->result;
}

int command_monitor(int argc, char **argv)
{
	struct monitor monitor = { 0 };
	int result;

	argp_parse(&argp, argc, argv, 0, NULL, &monitor);
	monitor.notices = notices_open();
	result = monitor.notices ? follow(&monitor) : -1;
	client_close(&monitor.client);
	notices_close(&monitor.notices);
	return result;
}
