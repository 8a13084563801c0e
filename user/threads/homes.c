// SPDX-License-Identifier: GPL-2.0
#include "threads/homes.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "oracle/profile.h"
#include "util/alloc.h"
#include "util/units.h"

#define SURVEY_TIMEOUT_SECONDS 60
#define FIRST_PAUSE_NS (2 * NS_PER_SECOND)
#define LONGEST_PAUSE_NS (600 * NS_PER_SECOND)

struct survey_state {
	struct survey_request {
		pid_t pid;
		uid_t uid;
		struct file_id binary;
		bool may_probe;
	} request;
	struct survey survey;
};

static int run_survey(void *context)
{
	struct survey_state *state = context;
	const struct survey_request *request = &state->request;

	notices_mute(true);
	if (profiles_load())
		snprintf(state->survey.problem, sizeof(state->survey.problem), "%s", error_text());
	else
		survey_binary(request->pid, request->binary, request->uid, request->may_probe,
			      &state->survey);
	return 0;
}

const struct subprocess_task survey_task = { .name = "--internal-survey",
					     .run = run_survey,
					     .state_size = sizeof(struct survey_state),
					     .timeout_seconds = SURVEY_TIMEOUT_SECONDS };

static void free_survey(struct survey *survey)
{
	if (survey)
		subprocess_free_state(&survey_task,
				      (char *)survey - offsetof(struct survey_state, survey));
}

/* Any user can run programs with Oracle's names, which must not push out a real one. */
static bool is_worth_less(const struct home *one, const struct home *other)
{
	bool has_layout = one->survey && one->survey->has_layout;

	if (has_layout != (other->survey && other->survey->has_layout))
		return !has_layout;
	return one->asked_ns < other->asked_ns;
}

static struct home *new_home(struct homes *homes)
{
	struct home *least = &homes->items[homes->surveyed == homes->items];

	if (homes->count < MOST_HOMES)
		return &homes->items[homes->count++];
	array_for_each(home, homes->items, homes->count)
		if (home != homes->surveyed && is_worth_less(home, least))
			least = home;
	free_survey(least->survey);
	return least;
}

const struct survey *homes_survey(struct homes *homes, struct file_id binary,
				  const struct ot_census_entry *thread)
{
	struct home *found = NULL;

	array_for_each(home, homes->items, homes->count)
		if (file_id_equal(home->binary, binary) && home->uid == thread->uid)
			found = home;
	if (!found) {
		found = new_home(homes);
		*found = (struct home){ binary, thread->uid, .pause_ns = FIRST_PAUSE_NS };
	}
	found->pid = (pid_t)thread->pid;
	found->asked_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
	found->is_wanted = !found->survey || !found->survey->is_final;
	return found->survey;
}

static void postpone(struct home *home)
{
	home->is_wanted = false;
	home->due_ns = clock_ns(CLOCK_MONOTONIC) + home->pause_ns;
	home->pause_ns = MIN(2 * home->pause_ns, LONGEST_PAUSE_NS);
}

static void start_survey(struct homes *homes, struct home *home)
{
	const struct survey_request request = { home->pid, home->uid, home->binary,
						homes->may_probe };

	if (subprocess_spawn(&homes->subprocess, &survey_task, &request, sizeof(request))) {
		postpone(home);
		return;
	}
	homes->child = homes->subprocess.pid;
	homes->surveyed = home;
}

static bool end_survey(struct homes *homes)
{
	struct home *home = homes->surveyed;
	char *stderr_text __free = NULL;
	struct survey_state *state;

	if (!subprocess_has_exited(&homes->subprocess))
		return false;
	state = subprocess_take_state(&homes->subprocess);
	if (subprocess_finish(&homes->subprocess, &stderr_text)) {
		memset(&state->survey, 0, sizeof(state->survey));
		snprintf(state->survey.problem, sizeof(state->survey.problem),
			 "cannot examine the binary of process %d: %s", state->request.pid,
			 stderr_text);
	}
	subprocess_free(&homes->subprocess);
	free_survey(home->survey);
	home->survey = &state->survey;
	postpone(home);
	homes->child = 0;
	homes->surveyed = NULL;
	return true;
}

bool homes_attend(struct homes *homes)
{
	bool has_ended = homes->child && end_survey(homes);

	array_for_each(home, homes->items, homes->count)
		if (!homes->child && home->is_wanted && clock_ns(CLOCK_MONOTONIC) >= home->due_ns)
			start_survey(homes, home);
	return has_ended;
}

const char *homes_problem(const struct homes *homes)
{
	array_for_each(home, homes->items, homes->count) {
		const char *problem =
			home->survey ? home->survey->problem : "a binary is still being examined";

		if (*problem && (!kill(home->pid, 0) || errno == EPERM))
			return problem;
	}
	return NULL;
}

void homes_free(struct homes *homes)
{
	subprocess_free(&homes->subprocess);
	array_for_each(home, homes->items, homes->count)
		free_survey(home->survey);
}
