// SPDX-License-Identifier: GPL-2.0
#include "commands/command.h"
#include "commands/options.h"
#include "commands/restore_lines.h"
#include "report/listing.h"
#include "util/alloc.h"
#include "util/units.h"

#define DEFAULT_INTERVAL_NS (10 * NS_PER_SECOND)
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)

enum {
	OPTION_CHECK = 0x100,
	OPTION_WATCH,
	OPTION_INTERVAL,
};

struct arguments {
	const char *file;
	bool check, watch;
	uint64_t interval_ns;
	enum format format;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->format;
		return 0;
	case OPTION_CHECK:
		arguments->check = true;
		return 0;
	case OPTION_WATCH:
		arguments->watch = true;
		return 0;
	case OPTION_INTERVAL:
		arguments->interval_ns = option_duration(state, "--interval", arg);
		if (arguments->interval_ns < SHORTEST_INTERVAL_NS)
			argp_error(state, "--interval: '%s' is shorter than 100 ms", arg);
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->file)
			return ARGP_ERR_UNKNOWN;
		arguments->file = arg;
		return 0;
	case ARGP_KEY_END:
		if (arguments->check && arguments->watch)
			argp_error(state, "give --check or --watch, not both");
		if (arguments->interval_ns && !arguments->watch)
			argp_error(state, "--interval is for --watch");
		if (arguments->format && !arguments->check)
			argp_error(state, "--format is for --check");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "check", OPTION_CHECK, NULL, 0, "Only check the options of each line, and list them", 0 },
	{ "watch", OPTION_WATCH, NULL, 0, "Keep the probes in place, and remove them at the end",
	  0 },
	{ "interval", OPTION_INTERVAL, "SECONDS", 0, "Look for changes this often (default: 10)",
	  0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = (const struct argp_child[]){ { &format_argp, 0, "For --check:", 1 }, { 0 } },
	.args_doc = "[FILE]",
	.doc = "Add the probes of FILE, or of " PROBES_CONF
	       ". Each line holds the arguments of one "
	       "add-probe, with quotes as in a shell; # starts a comment. A line that fails does not "
	       "stop the others.\v"
	       "With --watch, which oratrace.service runs, a probe is attached when its instance "
	       "starts, and again, from zero, when it should cover a new or relinked binary. One that "
	       "is deleted stays away. SIGHUP reads the file again and brings it back.\n\n"
	       "Examples:\n"
	       "  oractl restore --check\n"
	       "  oractl restore night-batch.conf\n"
	       "  systemctl enable --now oratrace",
};

static void list(const struct restored_lines *lines, enum format format)
{
	static const struct listing_column columns[] = {
		{ "line", "line", true },
		{ "name", "name", false },
		{ "arguments", "arguments", false },
	};
	struct listing *listing =
		listing_begin(stdout, format, "probes", columns, ARRAY_SIZE(columns));

	array_for_each(line, lines->items, lines->count) {
		char *text __free = conf_line_text(line->line);

		if (line->fault)
			continue;
		listing_number(listing, line->line->number);
		listing_text(listing, line->probe.name);
		listing_text(listing, text);
	}
	listing_end(listing);
}

static int add_all(struct restored_lines *lines)
{
	struct client *client __client = client_open();

	if (!client)
		return -1;
	array_for_each(line, lines->items, lines->count)
		if (!line->fault && !restored_line_renew(lines, line, ""))
			lines->faults++;
	return 0;
}

int command_restore(int argc, char **argv)
{
	struct restored_lines lines __attribute__((cleanup(restored_lines_free))) = { 0 };
	struct arguments arguments = { 0 };

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (restored_lines_read(arguments.file ?: PROBES_CONF, &lines))
		return -1;
	if (arguments.watch)
		return restore_watch(&lines, arguments.interval_ns ?: DEFAULT_INTERVAL_NS);
	if (arguments.check)
		list(&lines, arguments.format);
	else if (add_all(&lines))
		return -1;
	if (!lines.faults)
		return 0;
	return fail("%zu of the %zu probe%s in %s failed", lines.faults, lines.count,
		    plural(lines.count), lines.path);
}
