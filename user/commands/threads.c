// SPDX-License-Identifier: GPL-2.0
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "commands/command.h"
#include "commands/live.h"
#include "commands/thread_options.h"
#include "target/process.h"
#include "threads/groups.h"
#include "threads/schedule.h"
#include "util/alloc.h"

#define DEFAULT_HZ 19
#define GREATEST_HZ 1000

enum {
	OPTION_FREQUENCY = 0x100,
	OPTION_TOP,
};

struct arguments {
	struct thread_selection selection;
	struct column_list by;
	struct sampler_options sampling;
	struct timing timing;
	struct groups_report report;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	void *inputs[] = { &arguments->selection, &arguments->sampling.kind,
			   &arguments->by,	  &arguments->timing,
			   &arguments->timing,	  &arguments->report.format };
	uint64_t hz;

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		return 0;
	case OPTION_FREQUENCY:
		hz = option_count(state, "--frequency", arg);
		if (hz > GREATEST_HZ)
			argp_error(state, "--frequency: '%s' is above %d", arg, GREATEST_HZ);
		arguments->sampling.period_ns = NS_PER_SECOND / hz;
		return 0;
	case OPTION_TOP:
		arguments->report.top = option_top(state, arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "frequency", OPTION_FREQUENCY, "HZ", 0, "Samples a second (19; up to 1000)", 0 },
	{ "top", OPTION_TOP, "N|all", 0, "Show N rows (default: 50 in text, else all)", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &thread_selection_argp, 0, "Which threads:", 1 },
	{ &sampler_argp, 0, NULL, 0 },
	{ &thread_by_argp, 0, NULL, 0 },
	{ &duration_argp, 0, NULL, 0 },
	{ &interval_argp, 0, NULL, 0 },
	{ &format_argp, 0, NULL, 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Sample what threads are doing, and rank it by the average number of threads. It needs "
	       "no module and no root, but sees more with them. The report comes every INTERVAL "
	       "seconds, after --duration, or on Ctrl-C.\v"
	       "A thread is active if it is runnable, in uninterruptible sleep, or in a database and "
	       "waiting for something other than work.\n\n"
	       "Examples:\n"
	       "  oractl threads --duration 10\n"
	       "  oractl threads --instance orcl --by sid,db_user,sql,event 5\n"
	       "  oractl threads --state D --by comm,syscall,file,kstack\n"
	       "  oractl threads --pattern postgres --by cmdline,wait",
};

/* A mistyped process or user would only give an empty report. A thread stands for its process. */
static int check_condition(struct thread_condition *condition)
{
	const char *value = condition->value;
	pid_t pid;

	if (condition->is_glob)
		return 0;
	if (condition->column == THREAD_USER && value[strspn(value, "0123456789")] &&
	    !getpwnam(value))
		return fail(
			"there is no user '%s' on this host; for a database user, use --match db_user=NAME",
			value);
	if (condition->column != THREAD_PID)
		return 0;
	pid = process_of_thread((pid_t)MIN(strtoull(value, NULL, 10), INT32_MAX));
	if (pid < 0)
		return -1;
	free(condition->value);
	condition->value = xasprintf("%d", pid);
	return 0;
}

/* Each remark is made once, unless what it says changes. */
static void make_remarks(const struct sampler *sampler, char **made)
{
	char *remarks = sampler_remarks(sampler);
	char *copy __free = xstrdup(remarks ?: "");

	for (char *rest, *line = strtok_r(copy, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		if (!*made || !strstr(*made, line))
			notice("%s", line);
	free(*made);
	*made = remarks;
}

static void write_report(const struct sampler *sampler, struct thread_groups *groups,
			 struct groups_report *report)
{
	report->to_ns = clock_ns(CLOCK_REALTIME);
	report->source = sampler_status(sampler)->source;
	report->hidden = sampler_status(sampler)->hidden;
	groups_write(groups, report);
	report->from_ns = report->to_ns;
	groups_free(groups);
	text_pool_free(groups->texts);
}

static int follow(struct sampler *sampler, struct arguments *arguments)
{
	const struct timing *timing = &arguments->timing;
	struct text_pool texts __text_pool = { 0 };
	struct thread_groups groups __thread_groups = { .texts = &texts, .by = arguments->by };
	struct groups_report *report = &arguments->report;
	uint64_t interval = timing->interval_ns ?: UINT64_MAX, intervals = 0;
	char *remarks __free = NULL;
	struct schedule schedule;
	struct pacer pacer;

	make_remarks(sampler, &remarks);
	report->from_ns = clock_ns(CLOCK_REALTIME);
	pacer_start(&pacer, timing, 0);
	schedule_init(&schedule, arguments->sampling.period_ns, 0);
	for (bool is_last = false; !is_last;) {
		struct thread_snapshot snapshot;
		uint64_t elapsed;

		sampler_stand_by(sampler);
		is_last = !pacer_wait_until(&pacer, schedule.next_sample_ns);
		if (sampler_take(sampler, &texts, &snapshot))
			return -1;
		is_last |= sampler_status(sampler)->have_processes_exited;
		snapshot.weight_ns =
			schedule_advance(&schedule, clock_ns(CLOCK_MONOTONIC) - pacer.started);
		groups_add_snapshot(&groups, &snapshot);
		elapsed = schedule.covered_until_ns + schedule.period_ns / 2;
		is_last |= timing->duration_ns && elapsed >= timing->duration_ns;
		if (!is_last && elapsed / interval == intervals)
			continue;
		intervals = elapsed / interval;
		is_last |= !pacer_wait_until(&pacer, schedule.covered_until_ns);
		write_report(sampler, &groups, report);
		fflush(stdout);
		make_remarks(sampler, &remarks);
		is_last |= report->written == timing->count;
	}
	return 0;
}

int command_threads(int argc, char **argv)
{
	struct arguments arguments = { .sampling.period_ns = NS_PER_SECOND / DEFAULT_HZ,
				       .report.out = stdout };
	struct thread_selection selection __attribute__((cleanup(selection_free))) = { 0 };
	struct sampler_options *sampling = &arguments.sampling;
	struct sampler *sampler __sampler = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	selection = arguments.selection;
	array_for_each(condition, selection.conditions, selection.condition_count)
		if (check_condition(condition))
			return -1;
	if (thread_selection_check_instances(&selection))
		return -1;
	sampling->selection = &selection;
	sampling->columns = column_list_mask(&arguments.by);
	sampling->period_ns = MIN(sampling->period_ns, arguments.timing.interval_ns ?: UINT64_MAX);
	sampling->period_ns = MIN(sampling->period_ns, arguments.timing.duration_ns ?: UINT64_MAX);
	sampler = sampler_open(sampling);
	return sampler ? follow(sampler, &arguments) : -1;
}
