// SPDX-License-Identifier: GPL-2.0
/* Each Oracle home: whether its functions are found, and whether their profiles hold. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "doctor/homes.h"
#include "oracle/names.h"
#include "oracle/wait_code.h"
#include "target/site.h"
#include "util/alloc.h"

#define IMPORT_LAYOUT "import it from the database: oractl layout --help"
#define WRITE_PROFILE "describe this version in " PROFILE_FOLDER "; see profiles.md in the manual"
#define WHEN_BUSY "run this again while the database is busy"
#define SEE_CAUSE "oractl doctor --names gives the cause"

struct home {
	struct findings *findings;
	struct target *target;
	char *title;
	const char *why_not_live; /* a remedy; NULL if its instances can be probed */
};

static bool has_layout(const struct home *home)
{
	const struct layout *layout = layout_of(home->target->binary);

	return layout && layout->profile;
}

static void examine_instances(const struct home *home)
{
	const struct binary *binary = home->target->binary;
	struct instance *instances __free = NULL;
	size_t count = instances_find(home->target, 1, &instances), unnamed = 0, events = 0;
	char *subject __free = xasprintf("%s events", home->title);

	finding_add(home->findings, binary->deleted ? VERDICT_NOTE : VERDICT_OK, home->title,
		    "probes cover it until its instances are restarted",
		    "instances: %zu, processes: %zu%s", count, home->target->pid_count,
		    binary->deleted ? "; the binary has been replaced since they started" : "");
	finding_name(home->findings, binary->path);
	if (!count)
		return;
	array_for_each(instance, instances, count) {
		struct event_names names;

		unnamed += !!event_names_read(instance, &names);
		events = names.count ?: events;
		event_names_free(&names);
	}
	if (!unnamed)
		finding_add(home->findings, VERDICT_OK, subject, NULL, "%zu names", events);
	else
		finding_add(home->findings, geteuid() ? VERDICT_UNKNOWN : VERDICT_WARNING, subject,
			    geteuid() ? "run this with sudo" : IMPORT_LAYOUT,
			    "the table of names cannot be read in %zu of the instances", unnamed);
}

static void tell_layout(const struct home *home, const char *subject, const struct layout *layout)
{
	char *missing __free = layout_list_fields(layout, false);

	finding_add(home->findings, missing ? VERDICT_NOTE : VERDICT_OK, subject, IMPORT_LAYOUT,
		    "the layout of %s holds%s%s",
		    layout->profile->is_built_in ? layout->profile->name : "a site's profile",
		    missing ? ", but lacks: " : "", missing ?: "");
}

static void examine_session(const struct home *home)
{
	const struct targets one = { .items = home->target, .count = 1 };
	char *subject __free = xasprintf("%s session", home->title);

	if (home->why_not_live) {
		finding_add(home->findings, VERDICT_UNKNOWN, subject, home->why_not_live,
			    "this layout, and those of the functions, are checked on live calls");
	} else if (layouts_find(&one, 0, true)) {
		finding_add(home->findings, VERDICT_PROBLEM, subject, SEE_CAUSE,
			    "waits cannot be probed");
		finding_name(home->findings, error_text());
	} else if (has_layout(home)) {
		tell_layout(home, subject, layout_of(home->target->binary));
	} else if (layout_of(home->target->binary)->was_sampled) {
		finding_add(home->findings, VERDICT_WARNING, subject, IMPORT_LAYOUT,
			    "no known layout holds, so there is no sid, user or sql_id");
	} else {
		finding_add(home->findings, VERDICT_UNKNOWN, subject, WHEN_BUSY,
			    "no wait ended while it was watched");
	}
}

static bool times_waits(const char *function)
{
	return !strcmp(function, WAIT_END_FUNCTION) || !strcmp(function, WAIT_TIME_FUNCTION);
}

static int check_entry(struct binary *binary, const char *function)
{
	struct symbol *symbols __free = NULL;
	struct site site;
	size_t count;

	if (symbol_find_functions(binary, function, OT_MAX_SITES, &symbols, &count))
		return -1;
	array_for_each(symbol, symbols, count)
		if (site_at_entry(binary, symbol, &site))
			return -1;
	return 0;
}

/* Gives whether it remains to be tried on live calls; if not, it has its finding. */
static bool examine_function(const struct home *home, const struct profile_function *function)
{
	enum verdict if_unusable = times_waits(function->name) ? VERDICT_PROBLEM : VERDICT_WARNING;
	char *subject __free = xasprintf("%s %s", home->title, function->name);
	struct binary *binary = home->target->binary;
	struct findings *findings = home->findings;

	if (!symbol_defined(binary, function->name)) {
		finding_add(findings, if_unusable, subject,
			    "if the binary was stripped, relink it; else report its Oracle version",
			    "not found");
	} else if (check_entry(binary, function->name)) {
		finding_add(findings, if_unusable, subject, SEE_CAUSE,
			    "found, but it cannot take a probe");
		finding_name(findings, error_text());
	} else if (times_waits(function->name) && has_layout(home)) {
		finding_add(findings, VERDICT_OK, subject, NULL,
			    "found; its argument agrees with the session");
	} else if (home->why_not_live || !function->check || !function->value_count) {
		finding_add(findings, VERDICT_OK, subject, NULL,
			    "found; its layout is not checked");
	} else {
		return true;
	}
	return false;
}

static void tell_trial(const struct home *home, const struct trial *trial)
{
	char *subject __free = xasprintf("%s %s", home->title, trial->function->name);
	struct findings *findings = home->findings;

	if (trial->failure) {
		finding_add(findings, VERDICT_WARNING, subject, SEE_CAUSE,
			    "found, but it could not be probed");
		finding_name(findings, trial->failure);
	} else if (!trial->calls) {
		finding_add(findings, VERDICT_UNKNOWN, subject, WHEN_BUSY,
			    "found, but not called while it was watched");
	} else if (trial->mismatches) {
		finding_add(findings, VERDICT_WARNING, subject, WRITE_PROFILE,
			    "found, but its layout fails in %.3g%% of the calls",
			    100 * (double)trial->mismatches / (double)trial->calls);
	} else {
		finding_add(findings, VERDICT_OK, subject, NULL, "found; its layout holds");
	}
}

static void examine_functions(const struct home *home)
{
	struct trial *trials __free = NULL;
	size_t count = 0;
	bool failed;

	array_for_each(profile, profiles.items, profiles.count)
		array_for_each(function, profile->functions, profile->function_count)
			if (oracle_describe(home->target->binary, function->name) == function &&
			    examine_function(home, function))
				array_push(trials, count)->function = function;
	failed = count && trials_run(home->target, trials, count);
	array_for_each(trial, trials, count) {
		if (failed)
			trial->failure = xstrdup(error_text());
		tell_trial(home, trial);
		free(trial->failure);
	}
}

static bool examine_profiles(struct findings *findings)
{
	size_t own = 0;

	if (profiles_load()) {
		finding_add(findings, VERDICT_PROBLEM, "profiles", SEE_CAUSE,
			    "one of the site's cannot be read, so Oracle cannot be probed");
		finding_name(findings, error_text());
		return false;
	}
	array_for_each(profile, profiles.items, profiles.count)
		own += !profile->is_built_in;
	finding_add(findings, VERDICT_OK, "profiles", NULL, "%zu built in, %zu of the site's",
		    profiles.count - own, own);
	return true;
}

void examine_oracle(struct findings *findings, bool can_probe)
{
	struct targets homes __attribute__((cleanup(targets_free))) = { 0 };

	if (!examine_profiles(findings))
		return;
	if (homes_find(&homes) || homes.skipped_count) {
		finding_add(findings, VERDICT_UNKNOWN, "homes",
			    geteuid() ? "run this with sudo" : SEE_CAUSE,
			    "not every process that may be Oracle's can be looked into");
		finding_name(findings, homes.skipped_count ? homes.skipped[0] : error_text());
	} else if (!homes.count) {
		finding_add(findings, VERDICT_NOTE, "homes",
			    "start an instance, or set ORACLE_HOME",
			    "no Oracle binary runs, or is named in /etc/oratab");
	}
	array_for_each(target, homes.items, homes.count) {
		char *title __free = xasprintf("home %td", target - homes.items + 1);
		struct home home = { .findings = findings, .target = target, .title = title };

		if (!can_probe)
			home.why_not_live = "run this with sudo, once the module is loaded";
		else if (!target->pid_count)
			home.why_not_live = "run this again while an instance of this home runs";
		examine_instances(&home);
		examine_session(&home);
		examine_functions(&home);
	}
}
