// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "commands/command.h"
#include "commands/live.h"
#include "commands/probe_options.h"
#include "commands/run_plan.h"
#include "probe/launch.h"
#include "report/remarks.h"
#include "trace/stream.h"
#include "trace/timeline.h"
#include "trace/writer.h"
#include "util/alloc.h"
#include "util/output.h"

enum {
	OPTION_KIND = 0x100,
	OPTION_MIN_DURATION,
	OPTION_FORMAT,
};

struct arguments {
	struct request request;
	struct timeline timeline;
	struct timing timing;
	enum trace_format format;
};

static enum trace_format parse_format(struct argp_state *state, const char *name)
{
	static const char *const names[TRACE_FORMATS] = {
		[TRACE_TEXT] = "text",
		[TRACE_JSON] = "json",
		[TRACE_CSV] = "csv",
		[TRACE_PERFETTO] = "perfetto",
	};

	for (enum trace_format format = 0; format < TRACE_FORMATS; format++)
		if (!strcasecmp(name, names[format]))
			return format;
	argp_error(state, "--format: '%s' is not one of text, json, csv and perfetto", name);
	return TRACE_TEXT;
}

static void check_arguments(struct argp_state *state, const struct arguments *arguments)
{
	const struct request *request = &arguments->request;

	if (request->what && arguments->timeline.kinds)
		argp_error(state, "--kind picks from Oracle's timeline; give it or %s, not both",
			   request->what);
	if (!request->what &&
	    (request->where || request->by_count || request->latency || request->until))
		argp_error(
			state,
			"--where, --by, --latency and --until need a WHAT, such as waits; the timeline takes --kind and --min-duration");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct request *request = &arguments->request;
	void *inputs[] = { request, request, &arguments->timing };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_KIND:
		if (timeline_parse_kinds(arg, &arguments->timeline.kinds))
			argp_error(state, "--kind: %s", error_text());
		return 0;
	case OPTION_MIN_DURATION:
		arguments->timeline.least_ns = option_duration(state, "--min-duration", arg);
		return 0;
	case OPTION_FORMAT:
		arguments->format = parse_format(state, arg);
		return 0;
	case ARGP_KEY_ARG:
		take_what(state, request, arg);
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, arguments);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "kind", OPTION_KIND, "KIND,...", 0, "Without WHAT: only these of " TIMELINE_KINDS, 2 },
	{ "min-duration", OPTION_MIN_DURATION, "TIME", 0, "Only what lasted this long, as in 10ms",
	  2 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (default), json, csv or perfetto", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 3 },
	{ &event_argp, 0, "Which events of WHAT, and which of their values:", 4 },
	{ &duration_argp, 0, "How long (default: until Ctrl-C):", 5 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[WHAT] [-- COMMAND...]",
	.doc = "Print each event, in time order. Without WHAT, these are Oracle's parses, logical "
	       "reads and waits, with its system calls and block I/O.\v"
	       "WHAT and expressions are those of add-probe. An event shows the --by expressions, "
	       "or else its arguments. One that has a duration is printed when it ends.\n\n"
	       "Examples:\n"
	       "  oractl trace --pid 4242\n"
	       "  oractl trace --kind wait,block --min-duration 20ms\n"
	       "  oractl trace --duration 5 --format perfetto > trace.json\n"
	       "  oractl trace waits --by sid,p1,p2 --where 'event == \"buffer busy waits\"'\n"
	       "  oractl trace syscall:openat --by 'str(arg1)',retval -- ls",
};

static int plan(struct trace *trace, const struct arguments *arguments)
{
	struct request request = arguments->request;
	char *long_enough __free = NULL;

	if (!request.what)
		return timeline_plan(trace, &request, &arguments->timeline);
	if (arguments->timeline.least_ns) {
		long_enough = xasprintf("%s%s%slatency >= %" PRIu64, request.where ? "(" : "",
					request.where ?: "", request.where ? ") && " : "",
					arguments->timeline.least_ns);
		request.where = long_enough;
		request.latency = true;
	}
	return trace_plan_probe(trace, &request);
}

static int print_events(struct stream *stream, struct pacer *pacer, struct trace_writer *writer)
{
	const struct ot_probe_info *probe = &stream->probe;

	for (bool is_last = false; !is_last;) {
		const struct ot_event *event;
		unsigned int cpu;

		is_last = (probe->spec.quota && !probe->status.quota_left) || !pacer_wait(pacer);
		if (stream_poll(stream, is_last))
			return -1;
		while ((event = ring_next(stream->ring, &cpu)))
			writer_event(writer, event, cpu);
		writer_flush(writer);
		if (stream->news)
			writer_note(writer, stream->client->module.now, stream->news);
	}
	return 0;
}

static int follow(const struct trace *trace, struct stream *stream, enum trace_format format,
		  struct pacer *pacer)
{
	struct trace_writer *writer = writer_begin(&(struct trace_output){
		.out = stdout,
		.format = format,
		.kinds = trace->kinds,
		.kind_count = trace->kind_count,
		.texts = stream_texts(stream),
		.started = stream->started,
		.clock = &stream->clock,
	});
	int result = print_events(stream, pacer, writer);
	char *totals __free = writer_end(writer, stream->client->module.now, &stream->probe.status);

	/* What could not be written was not delivered. */
	if (output_flush()) {
		notice("%s", totals);
		remark_on_status(NULL, &stream->probe);
	}
	return result;
}

int command_trace(int argc, char **argv)
{
	struct arguments arguments = { .timing.interval_ns = STREAM_POLL_NS };
	struct trace trace __trace = { 0 };
	struct stream stream __stream = { 0 };
	char **command;
	struct pacer pacer;
	pid_t child = 0;
	int result;

	take_command(&argc, argv, &arguments.request);
	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	command = arguments.request.command;
	if (plan(&trace, &arguments) || stream_open(&stream, &trace.plan))
		return -1;
	announce_plan(&trace.plan, &arguments.request, &arguments.timing);
	if (command)
		child = launch_command(command, arguments.format);
	if (child < 0)
		return -1;
	pacer_start(&pacer, &arguments.timing, child);
	result = follow(&trace, &stream, arguments.format, &pacer);
	if (command)
		launch_finish(command, child);
	return result;
}
