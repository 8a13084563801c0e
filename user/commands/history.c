// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "commands/command.h"
#include "commands/history_views.h"
#include "commands/options.h"
#include "commands/thread_options.h"
#include "history/calendar.h"
#include "history/instances.h"
#include "history/period.h"
#include "history/profile.h"
#include "history/series.h"
#include "util/alloc.h"

#define MOST_INTERVALS 100000
#define COMMIT_LAG_MS 10000 /* what a running recorder has not written yet is no gap */
#define MAX_CLOCK_SKEW_MS 60000 /* a file that begins later than this is dated in the future */
#define FORMAT_LATENCY_MAP PROFILE_FORMATS

enum {
	OPTION_FROM = 0x100,
	OPTION_TO,
	OPTION_DURATION,
	OPTION_INTERVAL,
	OPTION_HOST,
	OPTION_SHOW,
	OPTION_FORMAT,
	OPTION_PROBE,
	OPTION_KEY,
	OPTION_FINE,
	OPTION_IDLE,
};

#define TABLES ((1 << FORMATS) - 1)
#define FLAMES (1 << FORMAT_FOLDED | 1 << FORMAT_PPROF | 1 << FORMAT_HTML)

enum {
	TAKES_PROBE = 0x1,
	TAKES_KEY = 0x2,
	TAKES_FINE = 0x4,
	TAKES_IDLE = 0x8,
	TAKES_FRAMES = 0x10, /* --plan and --plain */
	TAKES_FRAME_TABLES = 0x20, /* --stacks and --inside */
	TAKES_TOP = 0x40, /* in its tables, or in its one format */
};

/* Without --show, the first that has the format is taken. */
static const struct view {
	const char *name;
	unsigned int formats;
	int (*write)(struct history *history);
	uint32_t groups_by, selects_by;
	unsigned int takes;
	int64_t interval_unit_ms; /* 0 if it takes no --interval */
} views[] = {
	{ "threads", TABLES, history_threads, ALL_THREAD_COLUMNS, ALL_THREAD_COLUMNS, TAKES_TOP,
	  1000 },
	{ "incident", 1 << FORMAT_HTML, history_incident, ALL_THREAD_COLUMNS, ALL_THREAD_COLUMNS,
	  TAKES_PROBE | TAKES_KEY | TAKES_FRAMES | TAKES_TOP, 0 },
	{ "profile", TABLES | FLAMES, history_cpu_stacks, PROCESS_COLUMNS, PROCESS_COLUMNS,
	  TAKES_FRAMES | TAKES_FRAME_TABLES | TAKES_TOP, STORE_PERIOD_MS },
	{ "threads", FLAMES, history_thread_stacks, ALL_THREAD_COLUMNS, ALL_THREAD_COLUMNS, 0, 0 },
	{ "histograms", TABLES, history_histograms, 0, SERIES_COLUMNS,
	  TAKES_PROBE | TAKES_KEY | TAKES_FINE | TAKES_IDLE | TAKES_TOP, STORE_PERIOD_MS },
	{ "histograms", 1 << FORMAT_LATENCY_MAP, history_latency_map, 0, SERIES_COLUMNS,
	  TAKES_PROBE | TAKES_KEY | TAKES_IDLE, STORE_PERIOD_MS },
	{ "notices", TABLES, history_notice_list, 0, COLUMN_BIT(THREAD_PID),
	  TAKES_PROBE | TAKES_TOP, 0 },
	{ "gaps", TABLES, history_gap_list, 0, 0, 0, 0 },
};

struct arguments {
	struct history history;
	const char *from, *to, *show;
	uint64_t duration_ms;
	bool is_latency_map;
	char **paths;
	size_t nr_paths;
};

static void choose_format(const struct argp_state *state, const char *name)
{
	struct arguments *arguments = state->input;

	arguments->is_latency_map = !strcasecmp(name, "pylatencymap");
	if (!profile_output_choose(&arguments->history.output, name) && !arguments->is_latency_map)
		argp_error(
			state,
			"--format: '%s' is not one of text, json, csv, html, folded, pprof and pylatencymap",
			name);
}

static int64_t option_ms(const struct argp_state *state, const char *what, const char *text)
{
	return (int64_t)howmany(option_duration(state, what, text), NS_PER_MS);
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct history *history = &arguments->history;
	struct inquiry *inquiry = &history->inquiry;
	void *inputs[] = { &inquiry->selection, &inquiry->by, &history->output };

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case ARGP_KEY_ARGS:
		arguments->paths = state->argv + state->next;
		arguments->nr_paths = state->argc - state->next;
		return 0;
	case OPTION_FROM:
		arguments->from = arg;
		return 0;
	case OPTION_TO:
		arguments->to = arg;
		return 0;
	case OPTION_DURATION:
		arguments->duration_ms = option_ms(state, "--duration", arg);
		return 0;
	case OPTION_INTERVAL:
		history->interval_ms = option_ms(state, "--interval", arg);
		return 0;
	case OPTION_HOST:
		inquiry->archive.wanted_host = arg;
		return 0;
	case OPTION_SHOW:
		arguments->show = arg;
		return 0;
	case OPTION_FORMAT:
		choose_format(state, arg);
		return 0;
	case OPTION_PROBE:
		inquiry->probe = arg;
		return 0;
	case OPTION_KEY:
		if (inquiry_add_key(inquiry, arg))
			argp_error(state, "--key: %s", error_text());
		return 0;
	case OPTION_FINE:
		history->fine = true;
		return 0;
	case OPTION_IDLE:
		history->idle = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "When (default: the last hour that was recorded):", 1 },
	{ "from", OPTION_FROM, "TIME", 0, "The start; 'start' is that of the recordings", 0 },
	{ "to", OPTION_TO, "TIME", 0, "The end; +10m counts from the start", 0 },
	{ "duration", OPTION_DURATION, "LENGTH", 0, "In place of either: 90s, 10m, 1h30m", 0 },
	{ "interval", OPTION_INTERVAL, "LENGTH", 0, "A report for each part of this length", 0 },
	{ "host", OPTION_HOST, "NAME", 0, "Whose recordings, if there are several hosts'", 0 },
	{ NULL, 0, NULL, 0, "Which histograms:", 4 },
	{ "probe", OPTION_PROBE, "GLOB", 0, "Only this probe's, such as waits or blockio", 0 },
	{ "key", OPTION_KEY, "NAME=GLOB", 0, "Only the rows with such a key", 0 },
	{ "idle", OPTION_IDLE, NULL, 0, "Those of idle wait events too", 0 },
	{ NULL, 0, NULL, 0, "The report:", 5 },
	{ "show", OPTION_SHOW, "WHAT", 0,
	  "threads (default), histograms, profile, notices, gaps, or incident for all in a page",
	  0 },
	{ "format", OPTION_FORMAT, "FORMAT", 0,
	  "text (default), json or csv; html for the incident report; folded or pprof for the "
	  "profile; pylatencymap for histograms",
	  0 },
	{ "fine", OPTION_FINE, NULL, 0, "Draw 16 bars of a histogram for each power of two", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &thread_selection_argp, 0, "Which threads:", 2 },
	{ &thread_by_argp, 0, NULL, 6 },
	{ &profile_output_without_format_argp, 0, NULL, 7 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[FOLDER|FILE...]",
	.doc = "Report on what oractl record has recorded, by default in " STORE_DEFAULT_FOLDER
	       ". It needs neither root nor the module.\v"
	       "A TIME is local unless it has a zone: 03:10, 'yesterday 03:10', '2 hours ago', -2h, "
	       "'2030-01-31 03:10', 2030-01-31T02:10Z, '31-JAN-30 03.10.00 AM' or @1896055800.\n\n"
	       "Examples:\n"
	       "  oractl history --from 03:00 --to 03:30 --by wait,sql\n"
	       "  oractl history --from 03:00 --to 03:30 -o incident.html\n"
	       "  oractl history --from -2h --interval 5m --by wait --top 3\n"
	       "  oractl history --show histograms --match 'event=log file sync'\n"
	       "  oractl history copied/ --from start --show gaps",
};

/* In any letter case, and in the singular too. */
static bool is_named(const struct view *view, const char *name)
{
	return strlen(name) + 1 >= strlen(view->name) &&
	       !strncasecmp(view->name, name, strlen(name));
}

static int choose_view(struct arguments *arguments, const struct view **chosen)
{
	struct profile_output *output = &arguments->history.output;
	bool is_known = false;

	if (arguments->show && !strcasecmp(arguments->show, "incident") && !output->has_format)
		output->format = FORMAT_HTML;
	array_for_each(view, views, ARRAY_SIZE(views)) {
		if (arguments->show && !is_named(view, arguments->show))
			continue;
		is_known = true;
		*chosen = view;
		if (view->formats >>
			    (arguments->is_latency_map ? FORMAT_LATENCY_MAP : output->format) &
		    1)
			return 0;
	}
	if (is_known)
		return fail_usage("--show %s has no such format; oractl history --help says which",
				  arguments->show);
	return fail_usage(
		"--show: '%s' is not one of threads, histograms, profile, notices, gaps and incident",
		arguments->show);
}

static int check_columns(const struct view *view, const char *verb, uint32_t asked, uint32_t known)
{
	char *refused __free = column_mask_names(asked & ~known);
	char *allowed __free = column_mask_names(known);

	if (!*refused)
		return 0;
	return fail_usage("--show %s cannot %s by %s%s%s", view->name, verb, refused,
			  known ? ", only by " : "", allowed);
}

/* An option that was ignored would pass for one that was applied. */
static int check_options(const struct history *history, const struct view *view)
{
	const struct profile_output *output = &history->output;
	const struct inquiry *inquiry = &history->inquiry;
	bool is_table = output->format < FORMATS;
	const struct {
		const char *name;
		bool is_given, is_taken;
	} given[] = {
		{ "probe", inquiry->probe, view->takes & TAKES_PROBE },
		{ "key", inquiry->nr_keys, view->takes & TAKES_KEY },
		{ "fine", history->fine, view->takes & TAKES_FINE },
		{ "idle", history->idle, view->takes & TAKES_IDLE },
		{ "plan", output->plan, view->takes & TAKES_FRAMES },
		{ "plain", output->plain, view->takes & TAKES_FRAMES },
		{ "stacks", output->by_stack, view->takes & TAKES_FRAME_TABLES },
		{ "inside", output->inside, view->takes & TAKES_FRAME_TABLES && is_table },
		{ "top", output->top,
		  view->takes & TAKES_TOP && (is_table || !(view->formats & TABLES)) },
		{ "interval", history->interval_ms,
		  view->interval_unit_ms && profile_output_repeats(output) },
	};

	array_for_each(option, given, ARRAY_SIZE(given))
		if (option->is_given && !option->is_taken)
			return fail_usage("--%s does not apply to --show %s in this format",
					  option->name, view->name);
	if (history->interval_ms && history->interval_ms % view->interval_unit_ms)
		return fail_usage("--interval: for --show %s it is a multiple of %s", view->name,
				  show_length(view->interval_unit_ms).text);
	return check_columns(view, "select", inquiry_columns(inquiry), view->selects_by) ?:
		       check_columns(view, "group",
				     inquiry->by.is_default ? 0 : column_list_mask(&inquiry->by),
				     view->groups_by);
}

static bool is_from_start(const struct arguments *arguments)
{
	return arguments->from && !strcasecmp(arguments->from, "start");
}

/* A file that cannot be read is missing from the extent, but may belong to an open end. */
static int select_files(struct arguments *arguments, bool has_end)
{
	struct inquiry *inquiry = &arguments->history.inquiry;

	return archive_select(
		&inquiry->archive,
		(struct period){ is_from_start(arguments) ? 0 : inquiry->period.from_ms,
				 has_end ? inquiry->period.to_ms : INT64_MAX });
}

/* An end that was typed stays, up to the present. One that was not is that of the recordings. */
static int find_period(struct arguments *arguments, struct period extent, int64_t now_ms)
{
	struct inquiry *inquiry = &arguments->history.inquiry;
	struct period *period = &inquiry->period;
	char *start __free = xasprintf("@%" PRId64, extent.from_ms / 1000);
	bool is_typed = arguments->to || (arguments->from && !is_from_start(arguments));
	bool has_end = arguments->to || (arguments->from && arguments->duration_ms);
	bool is_running = now_ms - extent.to_ms < COMMIT_LAG_MS;

	if (period_parse(is_from_start(arguments) ? start : arguments->from, arguments->to,
			 arguments->duration_ms, is_typed ? now_ms : extent.to_ms, period))
		return -EXIT_USAGE;
	if (select_files(arguments, has_end))
		return -1;
	if (period->from_ms >= extent.to_ms || period->to_ms <= extent.from_ms) {
		char *asked __free = period_text(*period), *recorded __free = period_text(extent);

		return fail("nothing was recorded from %s\nthe recordings go from %s", asked,
			    recorded);
	}
	if (!arguments->from)
		period->from_ms = MAX(period->from_ms, extent.from_ms);
	period->to_ms = MIN(period->to_ms, has_end && !is_running ? now_ms : extent.to_ms);
	if (is_typed && !has_end && !is_running)
		inquiry_remark(inquiry, "nothing has been recorded since %s",
			       show_local("%F %T %Z", extent.to_ms / 1000).text);
	return 0;
}

static struct period round_to_seconds(struct period period)
{
	return (struct period){ MAX(period.from_ms, 0) / 1000 * 1000, roundup(period.to_ms, 1000) };
}

static bool is_future_requested(const struct arguments *arguments, int64_t now_ms)
{
	struct period period;

	return (arguments->to || arguments->duration_ms) && !is_from_start(arguments) &&
	       !period_parse(arguments->from, arguments->to, arguments->duration_ms, now_ms,
			     &period) &&
	       period.from_ms > now_ms;
}

/* Files that a wrong clock dated in the future count only on request, or if there is no other. */
static int find_extent(struct arguments *arguments, int64_t now_ms, struct period *extent)
{
	struct inquiry *inquiry = &arguments->history.inquiry;
	int64_t max_start_ms = now_ms + MAX_CLOCK_SKEW_MS;
	struct period past;

	if (archive_extent(&inquiry->archive, INT64_MAX, extent))
		return -1;
	if (extent->to_ms > max_start_ms && !is_future_requested(arguments, now_ms) &&
	    !archive_extent(&inquiry->archive, max_start_ms, &past) && past.to_ms < extent->to_ms) {
		inquiry_remark(inquiry,
			       "some recordings are dated in the future, up to %s; select them "
			       "with --from and --to",
			       show_local("%F %T %Z", howmany(extent->to_ms, 1000)).text);
		*extent = past;
	}
	*extent = round_to_seconds(*extent);
	return 0;
}

static int open_recordings(struct arguments *arguments)
{
	struct history *history = &arguments->history;
	struct inquiry *inquiry = &history->inquiry;
	int64_t now_ms = (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_SECOND * 1000);
	struct period extent;
	int result;

	if (!arguments->nr_paths && archive_add(&inquiry->archive, STORE_DEFAULT_FOLDER))
		return fail("%s\nstart oractl record, or name a folder of recordings",
			    error_text());
	array_for_each(path, arguments->paths, arguments->nr_paths)
		if (archive_add(&inquiry->archive, *path))
			return fail("%s%s", error_text(),
				    arguments->from || arguments->to ?
					    "\na time with a space in it needs quotes" :
					    "");
	if (find_extent(arguments, now_ms, &extent))
		return -1;
	result = find_period(arguments, extent, now_ms);
	if (result)
		return result;
	if (history->interval_ms && inquiry->period.to_ms - inquiry->period.from_ms >
					    (__int128)MOST_INTERVALS * history->interval_ms)
		return fail_usage("--interval: that makes over %s reports",
				  show_count(MOST_INTERVALS).text);
	return 0;
}

static int open_output(struct history *history)
{
	const char *path = history->output.path;

	if (path && archive_has_file(&history->inquiry.archive, path))
		return fail_usage("--output would overwrite %s, which is an input", path);
	return profile_output_open(&history->output);
}

static int run(struct arguments *arguments)
{
	struct history *history = &arguments->history;
	const struct view *view;
	int result = choose_view(arguments, &view) ?: check_options(history, view);

	result = result ?: open_recordings(arguments);
	/* Histograms are selected by their own keys. */
	if (!result && view->groups_by)
		result = instances_check_selection(&history->inquiry);
	result = result ?: open_output(history);
	return result ?: view->write(history) ?: profile_output_commit(&history->output);
}

/* What can be read is shown, and the status still says that some could not. */
static int tell_problems(const struct archive *archive, int result)
{
	array_for_each(problem, archive->problems, archive->nr_problems)
		notice("%s", *problem);
	if (result || !archive->nr_problems)
		return result;
	return fail("the report lacks what could not be read");
}

int command_history(int argc, char **argv)
{
	struct arguments arguments = { .history.output = { .checks_top = true,
							   .defers_commit = true } };
	struct history *history = &arguments.history;
	int result, closed;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	result = run(&arguments);
	closed = profile_output_close(&history->output);
	result = tell_problems(&history->inquiry.archive, result ?: closed);
	inquiry_free(&history->inquiry);
	return result;
}
