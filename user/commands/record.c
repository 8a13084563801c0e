// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>

#include "commands/command.h"
#include "commands/live.h"
#include "probe/catalog.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/stderr_relay.h"

#define DEFAULT_KEEP_MS (14 * 24 * 3600 * 1000ULL)
#define DEFAULT_MAX_BYTES (2ULL << 30)
#define LEAST_KEEP_NS (10 * NS_PER_SECOND)
#define MOST_HZ 1000

enum {
	OPTION_DIR = 0x100,
	OPTION_KEEP,
	OPTION_MAX_SIZE,
	OPTION_MIN_FREE,
	OPTION_CSV,
	OPTION_PROBES,
	OPTION_FREQUENCY,
};

struct arguments {
	struct recorder_options options;
	struct timing timing;
};

static uint64_t option_size(const struct argp_state *state, const char *what, const char *text)
{
	uint64_t bytes = 0;

	if (parse_bytes(text, &bytes))
		argp_error(state, "%s: %s", what, error_text());
	return bytes;
}

static unsigned int probes_named(const struct argp_state *state, const char *word)
{
	for (int kind = 0; kind < OWN_KINDS; kind++)
		if (!strcasecmp(word, own_names[kind]))
			return 1U << kind;
	if (!strcasecmp(word, "added"))
		return RECORD_ADDED;
	if (!strcasecmp(word, "private"))
		return RECORD_ADDED | RECORD_PRIVATE;
	if (!strcasecmp(word, "all"))
		return RECORD_ALL;
	if (strcasecmp(word, "none") != 0)
		argp_error(
			state,
			"--probes: '%s' is not waits, blockio, stacks, added, private, all or none; "
			"'added' records the shared probes from oractl add-probe",
			word);
	return 0;
}

static unsigned int option_probes(const struct argp_state *state, const char *text)
{
	char *copy __free = xstrdup(text), *rest;
	unsigned int probes = 0;

	for (char *word = strtok_r(copy, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
		probes |= probes_named(state, word);
	return probes;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct recorder_options *options = &arguments->options;
	struct store_options *store = &options->store;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->timing;
		return 0;
	case OPTION_DIR:
		if (!*arg)
			argp_error(state, "--dir: the folder's name is empty");
		store->folder = arg;
		return 0;
	case OPTION_KEEP:
		store->keep_ms = option_duration(state, "--keep", arg) / NS_PER_MS;
		/* Elsewhere that is seconds. Here it may mean days, and would delete them. */
		if (!arg[strspn(arg, "0123456789. ")])
			argp_error(state, "--keep needs a unit, as in 14d or 36h");
		if (store->keep_ms < LEAST_KEEP_NS / NS_PER_MS)
			argp_error(state, "--keep is at least 10 seconds");
		return 0;
	case OPTION_MAX_SIZE:
		store->max_bytes = option_size(state, "--max-size", arg);
		if (store->max_bytes < STORE_LEAST_SIZE)
			argp_error(state, "--max-size is at least 4M");
		return 0;
	case OPTION_MIN_FREE:
		store->min_free_bytes = option_size(state, "--min-free", arg);
		store->has_default_floor = false;
		return 0;
	case OPTION_CSV:
		store->csv = true;
		return 0;
	case OPTION_PROBES:
		options->probes = option_probes(state, arg);
		return 0;
	case OPTION_FREQUENCY:
		if (probe_timer_rate(arg, &options->hz) || options->hz > MOST_HZ)
			argp_error(state, "--frequency is a whole number from 1 to %d", MOST_HZ);
		return 0;
	case ARGP_KEY_ARG:
		argp_error(state, "'%s' is no option; a folder is named with --dir", arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "dir", OPTION_DIR, "FOLDER", 0, "Where the recordings go (" STORE_DEFAULT_FOLDER ")", 0 },
	{ "keep", OPTION_KEEP, "TIME", 0, "Delete recordings older than this (14d)", 0 },
	{ "max-size", OPTION_MAX_SIZE, "SIZE", 0, "Delete the oldest beyond this in all (2G)", 0 },
	{ "min-free", OPTION_MIN_FREE, "SIZE", 0,
	  "Leave this free (1G, or a tenth of a smaller filesystem)", 0 },
	{ "csv", OPTION_CSV, NULL, 0, "Write hourly CSV files too", 0 },
	{ "probes", OPTION_PROBES, "LIST", 0,
	  "What to record beside thread samples: waits, blockio, stacks, added; or none (all). "
	  "private adds the probes that can show traced memory",
	  0 },
	{ "frequency", OPTION_FREQUENCY, "HZ", 0, "On-CPU stacks a second on each CPU (1)", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &duration_argp },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.doc = "Record the active threads each second, on-CPU stacks, and histograms of Oracle's "
	       "waits, the disks and the added probes, for oractl history. Without root or the "
	       "module it records thread samples alone.\v"
	       "Examples:\n"
	       "  systemctl enable --now oratrace-record      always, from each boot on\n"
	       "  oractl record --keep 30d --max-size 10G\n"
	       "  oractl record --dir ~/recordings --csv      as any user",
};

int command_record(int argc, char **argv)
{
	struct arguments arguments = {
		.options = { .store = { .folder = STORE_DEFAULT_FOLDER,
					.keep_ms = DEFAULT_KEEP_MS,
					.max_bytes = DEFAULT_MAX_BYTES,
					.has_default_floor = true },
			     .probes = RECORD_ALL,
			     .hz = 1 },
	};
	struct recorder *recorder;
	struct pacer pacer;
	uint64_t due_ns;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	/* Naming stacks keeps each running program open, and the store needs its files too. */
	allow_many_files();
	signal(SIGXFSZ, SIG_IGN); /* a limit on file size is one more full disk */
	pacer_catch_signals();
	recorder = stderr_relay_start() ? NULL : recorder_start(&arguments.options);
	if (!recorder)
		return -1;
	pacer_start(&pacer, &arguments.timing, 0);
	do
		due_ns = recorder_tick(recorder);
	while (pacer_wait_until(&pacer, due_ns - pacer.started));
	return recorder_stop(recorder);
}
