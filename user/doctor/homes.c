// SPDX-License-Identifier: GPL-2.0
#include "doctor/homes.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "oracle/names.h"
#include "oracle/owner.h"
#include "oracle/plan.h"
#include "probe/attach.h"
#include "util/alloc.h"
#include "util/units.h"

#define ORATAB_MAX_SIZE (64 << 10) /* the oracle user writes it */
#define ENOUGH_CALLS 200
#define TRIAL_NS (2 * NS_PER_SECOND)
#define POLL_NS (20 * NS_PER_MS)

static bool has_binary(const struct targets *homes, const struct binary *binary)
{
	array_for_each(home, homes->items, homes->count)
		if (file_id_equal(home->binary->id, binary->id))
			return true;
	return false;
}

static void add_home(struct targets *homes, const char *folder)
{
	char *path __free = xasprintf("%s/bin/oracle", folder);
	struct binary *binary = *folder == '/' ? binary_open(path, 0) : NULL;

	if (binary && !has_binary(homes, binary))
		array_push(homes->items, homes->count)->binary = binary;
	else
		binary_close(binary);
}

/* Its lines are SID:HOME:Y or N. */
static void add_listed_homes(struct targets *homes)
{
	char *text __free = xcalloc(ORATAB_MAX_SIZE + 1, 1);
	FILE *file = fopen(ORATAB, "re");
	char *rest = text, *line;

	if (!file)
		return;
	text[fread(text, 1, ORATAB_MAX_SIZE, file)] = '\0';
	fclose(file);
	while ((line = strsep(&rest, "\r\n"))) {
		line[strcspn(line, "#")] = '\0';
		strsep(&line, ":");
		if (line)
			add_home(homes, strsep(&line, ":"));
	}
}

int homes_find(struct targets *homes)
{
	if (oracle_find_running(homes))
		return -1;
	add_home(homes, getenv("ORACLE_HOME") ?: "");
	add_listed_homes(homes);
	return 0;
}

/* A key that the profile defines brings its check with it. The rows are never read. */
static int start(struct trial *trial, struct target *home, struct client *client)
{
	const struct request request = { .what = trial->function->name,
					 .by = { trial->function->values[0].name },
					 .by_count = 1 };
	struct plan plan;
	int result = plan_begin(&request, &plan);

	oracle_name_instances(&plan.spec);
	plan.targets = (struct targets){ .items = home, .count = 1 };
	result = result ?: oracle_plan_function(&plan, &request, request.what, NULL);
	result = result ?: plan_finish(&plan, &request);
	result = result ?: plan_attach(&plan, client);
	trial->probe = result ? 0 : plan.spec.id;
	plan.targets = (struct targets){ 0 };
	plan_free(&plan);
	return result;
}

/* A busy function is let go as soon as it has shown enough. Gives whether it goes on. */
static bool follow(struct trial *trial, struct client *client, bool is_last)
{
	struct ot_probe_info info;

	if (!trial->probe || client_probe_info(client, trial->probe, &info))
		return false;
	trial->calls = info.status.hits;
	trial->mismatches = info.status.lost[OT_LOSS_MISMATCH];
	if (!is_last && trial->calls < ENOUGH_CALLS)
		return true;
	client_delete(client, trial->probe);
	trial->probe = 0;
	return false;
}

int trials_run(struct target *home, struct trial *trials, size_t count)
{
	struct client *client __client = client_open();
	uint64_t end;

	if (!client)
		return -1;
	array_for_each(trial, trials, count)
		if (start(trial, home, client))
			trial->failure = xstrdup(error_text());
	end = clock_ns(CLOCK_MONOTONIC) + TRIAL_NS;
	for (bool goes_on = true; goes_on;) {
		bool is_last = clock_ns(CLOCK_MONOTONIC) >= end;

		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
		goes_on = false;
		array_for_each(trial, trials, count)
			goes_on |= follow(trial, client, is_last);
	}
	return 0;
}
