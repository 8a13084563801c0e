// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "commands/command.h"
#include "commands/options.h"
#include "commands/probe_options.h"
#include "oracle/names.h"
#include "oracle/plan.h"
#include "oracle/pointer.h"
#include "oracle/spool_profile.h"
#include "report/listing.h"
#include "util/alloc.h"

enum {
	OPTION_CHECK = 0x100,
	OPTION_DRY_RUN,
};

struct arguments {
	struct request request;
	enum format format;
	const char *file;
	bool check, dry_run;
};

static void check_arguments(struct argp_state *state, const struct arguments *arguments)
{
	if (arguments->check && arguments->file)
		argp_error(state, "--check takes no FILE; --dry-run shows what a FILE holds");
	if (arguments->dry_run && !arguments->file)
		argp_error(state, "--dry-run needs the FILE that SQL*Plus spooled");
	if (arguments->format && !arguments->check)
		argp_error(state, "--format is for --check");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->request;
		state->child_inputs[1] = &arguments->format;
		return 0;
	case OPTION_CHECK:
		arguments->check = true;
		return 0;
	case OPTION_DRY_RUN:
		arguments->dry_run = true;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->file)
			return ARGP_ERR_UNKNOWN;
		arguments->file = arg;
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, arguments);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "check", OPTION_CHECK, NULL, 0, "Say which layout holds for each running binary", 0 },
	{ "dry-run", OPTION_DRY_RUN, NULL, 0, "Only print the profile that FILE gives", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &target_argp, 0, "Where (default: the running Oracle instances):", 1 },
	{ &format_argp, 0, "For --check:", 2 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[FILE]",
	.doc = "Teach oractl where an Oracle version keeps sid, user, sql_hash and the session's "
	       "other fields. Without a FILE it prints a script for SQL*Plus. With the FILE that the "
	       "script spools (- is standard input), it checks that against live waits and writes a "
	       "profile for the Oracle home in " PROFILE_FOLDER ".\v"
	       "Example:\n"
	       "  oractl layout > layout.sql\n"
	       "  sqlplus -S / as sysdba @layout.sql\n"
	       "  sudo oractl layout oratrace_layout.lst",
};

static int check(const struct plan *plan, enum format format)
{
	static const struct listing_column columns[] = {
		{ "binary", "binary", false },	 { "profile", "profile", false },
		{ "pointer", "pointer", false }, { "fields", "fields", false },
		{ "missing", "missing", false },
	};
	struct listing *listing;

	if (layouts_find(&plan->targets, plan->spec.group, true))
		return -1;
	listing = listing_begin(stdout, format, "layouts", columns, ARRAY_SIZE(columns));
	array_for_each(target, plan->targets.items, plan->targets.count) {
		const struct layout *layout = layout_of(target->binary);
		char *pointer __free =
			layout->profile ? pointer_text(target->binary, &layout->slot) : NULL;
		char *fields __free = layout_list_fields(layout, true);
		char *missing __free = layout_list_fields(layout, false);

		listing_text(listing, target->binary->path);
		listing_text(listing, layout->profile ? layout->profile->name : NULL);
		listing_text(listing, pointer);
		listing_text(listing, fields);
		listing_text(listing, missing);
		if (!layout->profile)
			notice("%s", layout->why_not);
	}
	listing_end(listing);
	return 0;
}

static int read_spool(const char *path, struct spool *spool)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	int result;

	if (!file)
		return fail("cannot open %s: %s", path, strerror(errno));
	result = spool_parse(file, file == stdin ? "standard input" : path, spool);
	fclose(file);
	return result;
}

/* Homes of two patch levels may agree on the wait, which is checked, and on nothing else. */
static int import(const struct plan *plan, const struct spool *spool)
{
	const struct target *target = plan->targets.items;
	char *path __free = NULL;

	if (plan->targets.count > 1)
		return fail(
			"%zu Oracle binaries are in use; say which the spool is from, with --instance SID or --pid PID",
			plan->targets.count);
	if (!target->pid_count)
		return fail(
			"no instance runs %s; start one, so that live waits can confirm the layout",
			target->binary->path);
	if (spool_import(spool, target, plan->spec.group, &path))
		return -1;
	notice("the layout holds in %s; it is saved with %zu event names as %s",
	       target->binary->path, spool->event_count, path);
	return 0;
}

int command_layout(int argc, char **argv)
{
	struct plan plan __attribute__((cleanup(plan_free))) = { 0 };
	struct arguments arguments = { .request.what = "Oracle" };
	struct spool *spool __free = xcalloc(1, sizeof(*spool));
	char *preview __free = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (arguments.check)
		return oracle_plan_begin(&arguments.request, &plan) ?:
								      check(&plan, arguments.format);
	if (!arguments.file) {
		spool_write_script(stdout);
		return 0;
	}
	if (read_spool(arguments.file, spool) || profiles_load())
		return -1;
	if (!arguments.dry_run)
		return oracle_plan_begin(&arguments.request, &plan) ?: import(&plan, spool);
	preview = spool_preview(spool);
	fputs(preview, stdout);
	return 0;
}
