// SPDX-License-Identifier: GPL-2.0
#include "commands/thread_options.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "commands/options.h"
#include "oracle/owner.h"
#include "oracle/profile.h"
#include "util/alloc.h"

enum {
	OPTION_PID = 0x300,
	OPTION_PATTERN,
	OPTION_USER,
	OPTION_STATE,
	OPTION_INSTANCE,
	OPTION_MATCH,
	OPTION_BY,
	OPTION_SAMPLER,
};

/* Samples hold a user's name where there is one. */
static const char *user_name(const char *typed)
{
	bool is_number = !typed[strspn(typed, "0123456789")];
	const struct passwd *entry = is_number ? getpwuid(strtoul(typed, NULL, 10)) : NULL;

	return entry ? entry->pw_name : typed;
}

static void add_value(const struct argp_state *state, int key, const char *option, const char *word)
{
	struct thread_selection *selection = state->input;
	char *match __free = xasprintf("instance=%s", word);

	if (key == OPTION_PID)
		selection_add_value(selection, THREAD_PID,
				    show_integer(option_count(state, option, word)).text);
	else if (key == OPTION_USER)
		selection_add_value(selection, THREAD_USER, user_name(word));
	else
		selection_add_match(selection, match);
}

static error_t add_values(const struct argp_state *state, int key, const char *option,
			  const char *text)
{
	static const char separators[] = ", \t\r\n";
	char *copy __free = xstrdup(text);
	char *rest, *word = strtok_r(copy, separators, &rest);

	if (!word)
		argp_error(state, "%s: the value is empty", option);
	for (; word; word = strtok_r(NULL, separators, &rest))
		add_value(state, key, option, word);
	return 0;
}

static error_t parse_selection(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case OPTION_PID:
		return add_values(state, key, "--pid", arg);
	case OPTION_USER:
		return add_values(state, key, "--user", arg);
	case OPTION_INSTANCE:
		return add_values(state, key, "--instance", arg);
	case OPTION_PATTERN:
		selection_add_pattern(state->input, arg);
		return 0;
	case OPTION_STATE:
		if (selection_add_states(state->input, arg))
			argp_error(state, "--state: %s", error_text());
		return 0;
	case OPTION_MATCH:
		if (selection_add_match(state->input, arg))
			argp_error(state, "--match: %s", error_text());
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option selection_options[] = {
	{ "pid", OPTION_PID, "PID,...", 0, "Only the threads of these processes", 0 },
	{ "pattern", OPTION_PATTERN, "GLOB", 0, "Only those with this in their comm or cmdline",
	  0 },
	{ "user", OPTION_USER, "USER,...", 0, "Only those of these users of the host", 0 },
	{ "state", OPTION_STATE, "STATE,...", 0,
	  "active (default), all, or states such as R, D and S", 0 },
	{ "instance", OPTION_INSTANCE, "SID,...", 0, "Only those of these Oracle instances", 0 },
	{ "match", OPTION_MATCH, "COLUMN=GLOB", 0, "Only those with such a value in a column", 0 },
	{ 0 },
};

const struct argp thread_selection_argp = { .options = selection_options,
					    .parser = parse_selection };

/* Returns whether a process meets @condition. If not, *@running lists the instances' names. */
static bool find_instance(struct thread_condition *condition, enum process_filter filter,
			  char **running)
{
	const struct thread_selection selection = { .conditions = condition, .condition_count = 1 };
	struct oracle_process *processes __free = NULL;
	size_t count = oracle_list_processes(filter, &processes);

	array_for_each(process, processes, count) {
		char *name __free = oracle_format_instance(process->pid, process->sid);
		char *previous __free = NULL;

		if (name && selection_accepts_value(&selection, THREAD_INSTANCE, name))
			return true;
		if (!name || filter != PROCESSES_PMON)
			continue;
		previous = *running;
		*running = xasprintf("%s%s%s", previous ?: "", previous ? ", " : "", name);
	}
	return false;
}

int thread_selection_check_instances(const struct thread_selection *selection)
{
	array_for_each(condition, selection->conditions, selection->condition_count) {
		char *running __free = NULL;

		if (condition->column != THREAD_INSTANCE || !condition->value)
			continue;
		if (profiles_load())
			return -1;
		/* Servers can outlive their pmon, but reading their argv[0] may block. */
		if (!find_instance(condition, PROCESSES_PMON, &running) &&
		    !find_instance(condition, PROCESSES_ALL, &running))
			return fail("no instance %s is running here%s%s", condition->value,
				    running ? "; these are: " : "", running ?: "");
	}
	return 0;
}

static error_t parse_by(int key, char *arg, struct argp_state *state)
{
	struct column_list *by = state->input;

	if (key == ARGP_KEY_END && !by->count)
		arg = DEFAULT_THREAD_COLUMNS;
	else if (key != OPTION_BY)
		return ARGP_ERR_UNKNOWN;
	by->is_default = key == ARGP_KEY_END;
	if (column_list_parse(by, arg))
		argp_error(state, "--by: %s", error_text());
	return 0;
}

static const struct argp_option by_options[] = {
	{ "by", OPTION_BY, "COLUMN,...", 0,
	  "Group by any of state, user, comm, cmdline, pid, tid, syscall, file, wchan, kstack, wait, "
	  "instance, event, sid, serial, db_user and sql (default: " DEFAULT_THREAD_COLUMNS ")",
	  0 },
	{ 0 },
};

const struct argp thread_by_argp = { .options = by_options, .parser = parse_by };

static error_t parse_sampler(int key, char *arg, struct argp_state *state)
{
	static const char *const names[] = {
		[SAMPLER_AUTO] = "auto",
		[SAMPLER_PROC] = "proc",
		[SAMPLER_MODULE] = "module",
	};
	enum sampler_kind *kind = state->input;

	if (key != OPTION_SAMPLER)
		return ARGP_ERR_UNKNOWN;
	for (*kind = 0; *kind < ARRAY_SIZE(names); ++*kind)
		if (!strcasecmp(arg, names[*kind]))
			return 0;
	argp_error(state, "--sampler: '%s' is not one of auto, proc and module", arg);
	return EINVAL;
}

static const struct argp_option sampler_options[] = {
	{ "sampler", OPTION_SAMPLER, "KIND", 0,
	  "Where thread states come from: module, proc, or auto (default: the module if it can be had)",
	  0 },
	{ 0 },
};

const struct argp sampler_argp = { .options = sampler_options, .parser = parse_sampler };
