// SPDX-License-Identifier: GPL-2.0
#include "commands/options.h"

#include <strings.h>

#include "report/writer.h"
#include "util/error.h"
#include "util/units.h"

#define SHORTEST_INTERVAL NS_PER_MS

enum {
	OPTION_FORMAT = 0x100,
	OPTION_TOP,
	OPTION_FINE,
	OPTION_IDLE,
	OPTION_DURATION,
};

uint64_t option_duration(const struct argp_state *state, const char *what, const char *text)
{
	uint64_t ns = 0;

	if (parse_duration(text, &ns))
		argp_error(state, "%s: %s", what, error_text());
	return ns;
}

uint64_t option_count(const struct argp_state *state, const char *what, const char *text)
{
	uint64_t count = 0;

	if (parse_count(text, &count))
		argp_error(state, "%s: %s", what, error_text());
	return count;
}

size_t option_top(const struct argp_state *state, const char *text)
{
	return strcasecmp(text, "all") ? option_count(state, "--top", text) : REPORT_ALL_ROWS;
}

error_t option_format(const struct argp_state *state, const char *text, const char *choices,
		      enum format *format)
{
	static const char *const names[FORMATS] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_JSON] = "json",
		[FORMAT_CSV] = "csv",
	};

	for (*format = 0; *format < FORMATS; ++*format)
		if (!strcasecmp(text, names[*format]))
			return 0;
	argp_error(state, "--format: '%s' is not one of %s", text, choices);
	return EINVAL;
}

static error_t parse_format(int key, char *arg, struct argp_state *state)
{
	if (key != OPTION_FORMAT)
		return ARGP_ERR_UNKNOWN;
	return option_format(state, arg, "text, json and csv", state->input);
}

const struct argp format_argp = {
	.options =
		(const struct argp_option[]){
			{ "format", OPTION_FORMAT, "FORMAT", 0, "text (default), json or csv", 0 },
			{ 0 },
		},
	.parser = parse_format,
};

static error_t parse_rows(int key, char *arg, struct argp_state *state)
{
	struct report_options *options = state->input;

	switch (key) {
	case OPTION_TOP:
		options->top = option_top(state, arg);
		return 0;
	case OPTION_FINE:
		options->fine = true;
		return 0;
	case OPTION_IDLE:
		options->idle = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option rows_options[] = {
	{ "top", OPTION_TOP, "N|all", 0,
	  "Show N rows of each table (default: 50 in text, else all)", 0 },
	{ "fine", OPTION_FINE, NULL, 0, "Draw 16 bars for each power of two", 0 },
	{ "idle", OPTION_IDLE, NULL, 0, "Show idle wait events too", 0 },
	{ 0 },
};

const struct argp rows_argp = { .options = rows_options, .parser = parse_rows };

static error_t parse_report(int key, char *arg, struct argp_state *state)
{
	struct report_options *options = state->input;

	(void)arg;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = &options->format;
	state->child_inputs[1] = options;
	return 0;
}

const struct argp report_argp = {
	.children = (const struct argp_child[]){ { .argp = &format_argp },
						 { .argp = &rows_argp },
						 { 0 } },
	.parser = parse_report,
};

static error_t parse_duration_option(int key, char *arg, struct argp_state *state)
{
	struct timing *timing = state->input;

	if (key != OPTION_DURATION)
		return ARGP_ERR_UNKNOWN;
	timing->duration_ns = option_duration(state, "--duration", arg);
	return 0;
}

const struct argp duration_argp = {
	.options =
		(const struct argp_option[]){
			{ "duration", OPTION_DURATION, "SECONDS", 0,
			  "Stop after this long: 10, 0.5, 90s, 5m, 1h30m", 0 },
			{ 0 },
		},
	.parser = parse_duration_option,
};

static error_t parse_interval(int key, char *arg, struct argp_state *state)
{
	struct timing *timing = state->input;

	if (key != ARGP_KEY_ARG || timing->count)
		return ARGP_ERR_UNKNOWN;
	if (timing->interval_ns)
		timing->count = option_count(state, "COUNT", arg);
	else
		timing->interval_ns = option_duration(state, "INTERVAL", arg);
	if (timing->interval_ns < SHORTEST_INTERVAL)
		argp_error(state, "INTERVAL: '%s' is shorter than 1 ms", arg);
	return 0;
}

const struct argp interval_argp = { .parser = parse_interval };

error_t parse_probe_name(int key, char *arg, struct argp_state *state)
{
	const char **name = state->input;

	if (key != ARGP_KEY_ARG || *name)
		return ARGP_ERR_UNKNOWN;
	*name = arg;
	return 0;
}
