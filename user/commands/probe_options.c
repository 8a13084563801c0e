// SPDX-License-Identifier: GPL-2.0
#include "commands/probe_options.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "commands/options.h"
#include "util/alloc.h"

enum {
	OPTION_BINARY = 0x100,
	OPTION_PID,
	OPTION_INSTANCE,
	OPTION_FORCE,
	OPTION_WHERE,
	OPTION_BY,
	OPTION_LATENCY,
	OPTION_UNTIL,
	OPTION_COUNT,
	OPTION_HIST,
	OPTION_LINEAR,
	OPTION_SUM,
};

void take_command(int *argc, char **argv, struct request *request)
{
	for (int i = 1; i < *argc; i++) {
		if (!strcmp(argv[i], "--")) {
			request->command = &argv[i + 1];
			*argc = i;
		}
	}
}

void take_what(struct argp_state *state, struct request *request, const char *word)
{
	if (request->what)
		argp_error(
			state,
			"'%s' is one word too many: put globs and expressions in quotes, and -- before a command",
			word);
	request->what = word;
}

static char *trimmed(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* A second one would silently replace the first. */
static void set_once(struct argp_state *state, const char *option, const char **value, char *arg)
{
	if (*value)
		argp_error(state, "%s is given twice", option);
	*value = trimmed(arg);
	if (!**value)
		argp_error(state, "%s is empty", option);
}

char *next_expression(char **list)
{
	char *first = *list, *end = first + expression_length(first);

	*list = *end ? end + 1 : NULL;
	*end = '\0';
	return trimmed(first);
}

static void set_pid(struct argp_state *state, struct request *request, const char *arg)
{
	uint64_t pid = option_count(state, "--pid", arg);

	if (request->pid)
		argp_error(state, "--pid is given twice");
	if (pid > INT_MAX)
		argp_error(state, "--pid: '%s' is too large for a process id", arg);
	request->pid = (pid_t)pid;
}

static error_t parse_file(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_BINARY)
		set_once(state, "--binary", &request->binary, arg);
	else if (key == OPTION_PID)
		set_pid(state, request, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

#define BINARY_OPTION(flags)                                       \
	{                                                          \
		"binary",                                          \
		OPTION_BINARY,                                     \
		"FILE",                                            \
		flags,                                             \
		"A program or library: a path, a command or libc", \
		0                                                  \
	}
#define PID_OPTION { "pid", OPTION_PID, "PID", 0, "Only this process, with all its threads", 0 }

static const struct argp_option file_options[] = { BINARY_OPTION(0), PID_OPTION, { 0 } };

/* --binary is still parsed, so that the plan's error can name the alternatives. */
static const struct argp_option pid_options[] = { BINARY_OPTION(OPTION_HIDDEN), PID_OPTION, { 0 } };

static const struct argp pid_argp = { .options = pid_options, .parser = parse_file };
const struct argp file_argp = { .options = file_options, .parser = parse_file };

static error_t parse_target(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = request;
		return 0;
	case OPTION_INSTANCE:
		set_once(state, "--instance", &request->instance, arg);
		return 0;
	case OPTION_FORCE:
		request->force = true;
		return 0;
	case ARGP_KEY_END:
		if (request->command && !*request->command)
			argp_error(state, "a command must follow --");
		if (request->command && request->pid)
			argp_error(state, "give --pid or a command, not both");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option target_options[] = {
	{ "instance", OPTION_INSTANCE, "SID", 0, "Only this Oracle instance", 0 },
	{ "force", OPTION_FORCE, NULL, 0, "Attach even if it could harm or stall the program", 0 },
	{ 0 },
};

const struct argp target_argp = {
	.options = target_options,
	.children = (const struct argp_child[]){ { .argp = &file_argp }, { 0 } },
	.parser = parse_target,
};

const struct argp process_argp = {
	.options = target_options,
	.children = (const struct argp_child[]){ { .argp = &pid_argp }, { 0 } },
	.parser = parse_target,
};

static void add_keys(struct argp_state *state, struct request *request, char *list)
{
	while (list) {
		const char *key = next_expression(&list);

		if (!*key)
			argp_error(state, "--by has an empty expression");
		if (request->by_count == ARRAY_SIZE(request->by))
			argp_error(state, "--by takes at most %d keys, or %d values of an event",
				   OT_MAX_COLUMNS, QUERY_MAX_KEYS);
		else
			request->by[request->by_count++] = key;
	}
}

static error_t parse_event(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_WHERE:
		set_once(state, "--where", &request->where, arg);
		return 0;
	case OPTION_BY:
		add_keys(state, request, arg);
		return 0;
	case OPTION_LATENCY:
		request->latency = true;
		return 0;
	case OPTION_UNTIL:
		set_once(state, "--until", &request->until, arg);
		return 0;
	case OPTION_COUNT:
		request->count = option_count(state, "--count", arg);
		if (request->count > INT64_MAX)
			argp_error(state, "--count: '%s' is too large", arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option where_options[] = {
	{ "where", OPTION_WHERE, "EXPR", 0, "Only the events for which EXPR is not 0", 0 },
	{ 0 },
};

static const struct argp_option by_options[] = {
	{ "by", OPTION_BY, "EXPR,...", 0, "Tell events apart by these values", 0 },
	{ 0 },
};

static const struct argp_option latency_options[] = {
	{ "latency", OPTION_LATENCY, NULL, 0, "Time each call, from entry to return", 0 },
	{ 0 },
};

const struct argp where_argp = { .options = where_options, .parser = parse_event };
const struct argp by_argp = { .options = by_options, .parser = parse_event };
const struct argp latency_argp = { .options = latency_options, .parser = parse_event };

static error_t parse_all_events(int key, char *arg, struct argp_state *state)
{
	if (key != ARGP_KEY_INIT)
		return parse_event(key, arg, state);
	for (size_t i = 0; event_argp.children[i].argp; i++)
		state->child_inputs[i] = state->input;
	return 0;
}

static const struct argp_option event_options[] = {
	{ "until", OPTION_UNTIL, "WHAT", 0, "Time up to this other probe in the same thread", 0 },
	{ "count", OPTION_COUNT, "N", 0, "Take only the first N events", 0 },
	{ 0 },
};

static const struct argp_child event_children[] = {
	{ .argp = &where_argp },
	{ .argp = &by_argp },
	{ .argp = &latency_argp },
	{ 0 },
};

const struct argp event_argp = {
	.options = event_options,
	.parser = parse_all_events,
	.children = event_children,
};

static int parse_linear(char *list, struct linear_scale *linear)
{
	int64_t to, span, end;
	int64_t *parts[] = { &linear->from, &to, &linear->step };
	size_t count = 0;

	for (; list && count < ARRAY_SIZE(parts); count++)
		if (expression_constant(next_expression(&list), parts[count]))
			return -1;
	if (list || count < ARRAY_SIZE(parts))
		return fail("write FROM,TO,STEP, as in 0,100,10 or 0,20ms,1ms");
	if (to <= linear->from || linear->step <= 0)
		return fail("TO must be above FROM, and STEP above 0");
	if (__builtin_sub_overflow(to, linear->from, &span) ||
	    (span - 1) / linear->step >= OT_MAX_LINEAR_BUCKETS)
		return fail("that makes more than %d buckets; take a larger STEP",
			    OT_MAX_LINEAR_BUCKETS);
	linear->buckets = (span - 1) / linear->step + 1;
	if (__builtin_mul_overflow(linear->step, linear->buckets, &span) ||
	    __builtin_add_overflow(linear->from, span, &end))
		return fail("the last bucket ends beyond 64 bits");
	return 0;
}

static error_t parse_table(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_HIST:
		set_once(state, "--hist", &request->hist, arg);
		return 0;
	case OPTION_SUM:
		set_once(state, "--sum", &request->sum, arg);
		return 0;
	case OPTION_LINEAR:
		if (parse_linear(arg, &request->linear))
			argp_error(state, "--linear: %s", error_text());
		return 0;
	case ARGP_KEY_END:
		if (!!request->hist + !!request->sum + request->latency > 1)
			argp_error(
				state,
				"give one of --latency, --hist and --sum; an expression can use latency by name");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option table_options[] = {
	{ "hist", OPTION_HIST, "EXPR", 0, "Keep a histogram of EXPR", 0 },
	{ "linear", OPTION_LINEAR, "FROM,TO,STEP", 0, "Give the histogram equal buckets", 0 },
	{ "sum", OPTION_SUM, "EXPR", 0, "Keep the sum, least and greatest of EXPR", 0 },
	{ 0 },
};

const struct argp table_argp = { .options = table_options, .parser = parse_table };
