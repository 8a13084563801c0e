// SPDX-License-Identifier: GPL-2.0
/* Decides whether a request is about Oracle, and which binaries it means. */
#include "oracle/plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "oracle/coverage.h"
#include "oracle/names.h"
#include "oracle/words.h"
#include "oratrace/names.h"
#include "probe/catalog.h"
#include "util/alloc.h"

static bool names_its_target(const struct request *request)
{
	return request->binary || request->pid || request->command;
}

static int find_default_targets(struct plan *plan, const struct request *request)
{
	const char *home = getenv("ORACLE_HOME");
	char *binary __free = NULL;

	if (oracle_find_running(&plan->targets))
		return -1;
	array_for_each(reason, plan->targets.skipped, plan->targets.skipped_count)
		notice("%s", *reason);
	if (plan->targets.count)
		return 0;
	if (!home || !*home)
		return fail(
			"no Oracle instance is running here%s, and ORACLE_HOME is not set; say where %s is, with --binary FILE or --pid PID",
			geteuid() ? " that this user may look into (try sudo)" : "", request->what);
	binary = xasprintf("%s/bin/oracle", home);
	return targets_find_named(binary, &plan->targets);
}

static int narrow_to_instance(struct plan *plan, const struct request *request)
{
	uint64_t id = 0;

	oracle_name_instances(&plan->spec);
	if (request->instance && instance_select(&plan->targets, request->instance, &id))
		return -1;
	plan->spec.group = id;
	return 0;
}

static int find_targets(struct plan *plan, const struct request *request, const char *function)
{
	return names_its_target(request) ? plan_find_targets(plan, request, function) :
					   find_default_targets(plan, request);
}

int oracle_find_targets(struct plan *plan, const struct request *request)
{
	return profiles_load() ?: find_targets(plan, request, request->what);
}

int oracle_plan_begin(const struct request *request, struct plan *plan)
{
	if (plan_begin(request, plan) || profiles_load() || find_targets(plan, request, "kskthewt"))
		return -1;
	if (!binary_is_oracle(plan->targets.items->binary))
		return fail("%s is no Oracle database binary: it has neither kskthewt nor kcbgtcr",
			    plan->targets.items->binary->path);
	return narrow_to_instance(plan, request);
}

static bool uses_event(const struct request *request)
{
	return request_uses(request, NULL, "event") || request_uses(request, NULL, "event_id");
}

static void label_not_waiting(struct plan *plan, const struct targets *running)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(running->items, running->count, &instances);

	array_for_each(instance, instances, count)
		plan_label(plan,
			   ot_label_id(LABEL_SET_EVENTS, ot_group_qualifier(instance->id),
				       NOT_WAITING),
			   "not waiting", 0);
}

static bool uses_session(const struct request *request)
{
	const char *name;

	for (size_t i = 0; (name = session_field_name(i)); i++)
		if (request_uses(request, NULL, name))
			return true;
	return uses_event(request) || request_uses(request, NULL, "sql");
}

/* A site outside the binary has one program for all processes, so it can have only one layout. */
static int find_only_layout(struct plan *plan, const struct targets *targets,
			    const struct layout **layout)
{
	if (!targets->count)
		return fail("session fields need a running Oracle instance");
	if (targets->count > 1)
		return fail(
			"session fields outside Oracle's own functions need --instance here, where several Oracle binaries run");
	if (layouts_find(targets, plan->spec.group, true))
		return -1;
	*layout = layout_of(targets->items->binary);
	plan->spec.flags |= OT_PROBE_GROUPED_ONLY;
	/*
	 * The layout does not apply to another binary that starts later, even under the same SID.
	 */
	plan->spec.group |= binary_get_group(targets->items->binary);
	return 0;
}

int oracle_plan_elsewhere(struct plan *plan, const struct request *request)
{
	struct targets running __attribute__((cleanup(targets_free))) = { 0 };
	struct oracle_names names __oracle_names = { 0 };
	bool session = uses_session(request);
	const struct layout *layout;
	uint64_t id = 0;
	int result;

	if (!session && !request->instance && !request_uses(request, NULL, "instance"))
		return plan_what(plan, request);
	if (profiles_load() || ((session || request->instance) && oracle_find_running(&running)) ||
	    (request->instance && instance_select(&running, request->instance, &id)))
		return -1;
	oracle_name_instances(&plan->spec);
	plan->spec.group = id;
	names_add(&names, &instance_definition, 1);
	if (session) {
		if (find_only_layout(plan, &running, &layout))
			return -1;
		coverage_add_target(plan, request, running.items);
		names_add_session(&names, layout);
		names_add_activity(&names, layout, running.items, uses_event(request));
		if (uses_event(request))
			label_not_waiting(plan, &running);
		plan->defaults.keys[0] = instance_definition.name;
	}
	plan->defaults.definitions = names.definitions;
	plan->defaults.definition_count = names.count;
	result = plan_what(plan, request);
	plan->defaults.definitions = NULL;
	plan->defaults.definition_count = 0;
	return result;
}

static int plan_function(struct plan *plan, const struct request *request)
{
	if (oracle_find_targets(plan, request))
		return -1;
	if (!binary_is_oracle(plan->targets.items->binary))
		return oracle_plan_elsewhere(plan, request);
	return narrow_to_instance(plan, request) ?:
		       oracle_plan_function(plan, request, request->what, NULL);
}

static int plan_preset(struct request request, struct plan *plan, bool is_waits)
{
	if (oracle_plan_begin(&request, plan) || oracle_expand_words(plan, &request))
		return -1;
	return is_waits ? oracle_plan_waits(plan, &request, NULL) :
			  oracle_plan_gets(plan, &request, NULL);
}

static int plan_sites(const struct request *request, struct plan *plan)
{
	bool is_waits = !strcasecmp(request->what, "waits");

	if (is_waits || !strcasecmp(request->what, "lio"))
		return plan_preset(*request, plan, is_waits);
	if (plan_begin(request, plan))
		return -1;
	return probe_is_function(request->what) ? plan_function(plan, request) :
						  oracle_plan_elsewhere(plan, request);
}

int plan_request(const struct request *request, struct plan *plan)
{
	return plan_sites(request, plan) ?: plan_finish(plan, request);
}
