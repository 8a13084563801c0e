// SPDX-License-Identifier: GPL-2.0
#include "commands/run_plan.h"

#include "client/installation.h"
#include "probe/attach.h"
#include "probe/launch.h"
#include "util/alloc.h"

static struct process_identity watched_process;

static bool has_watched_process_exited(void)
{
	static bool has_exited;

	if (!has_exited && process_get_state(&watched_process) != PROCESS_RUNNING) {
		has_exited = true;
		notice("process %d has exited, which ends the run", watched_process.pid);
	}
	return has_exited;
}

void end_run_with_process(const struct plan *plan)
{
	watched_process = plan->process;
	if (watched_process.pid)
		pacer_set_end_condition(has_watched_process_exited);
}

void announce_plan(const struct plan *plan, const struct request *request,
		   const struct timing *timing)
{
	bool is_endless = !request->persistent && !request->command && !timing->duration_ns &&
			  !timing->interval_ns;
	char *summary __free = plan_summary(plan);

	if (!request->persistent) {
		pacer_catch_signals();
		end_run_with_process(plan);
	}
	notice("%s is attached to %s", plan->spec.name, summary);
	if (request->persistent && !(plan->spec.flags & OT_PROBE_SHARED) && module_reader_group())
		notice("it can show traced memory, so the reader group does not see it");
	if (is_endless)
		notice("Ctrl-C ends it and gives the report");
}

int run_plan(struct plan *plan, const struct request *request, const struct live *live)
{
	struct client *client __client = client_open();
	struct live own = *live;
	int result;

	if (!client || plan_attach(plan, client))
		return -1;
	announce_plan(plan, request, &live->timing);
	if (request->persistent)
		return 0;
	own.client = client;
	own.probes = &plan->spec.id;
	own.nr_probes = 1;
	own.has_quota = request->count;
	if (request->command)
		own.child = launch_command(request->command, own.options.format != FORMAT_TEXT);
	if (own.child < 0)
		return -1;
	result = live_report(&own);
	if (own.child)
		launch_finish(request->command, own.child);
	return result;
}
