// SPDX-License-Identifier: GPL-2.0
/* Sites in Oracle binaries: functions as the profiles describe them, waits and logical reads. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "oracle/coverage.h"
#include "oracle/plan.h"
#include "oracle/wait_code.h"
#include "util/alloc.h"
#include "util/units.h"

#define UNVERIFIED_TABLE 1

/* One function in one binary, while it is compiled. */
struct oracle_site {
	struct plan *plan;
	const struct request *request;
	const struct extension *extra;
	const char *function;
	bool is_wait_end;
	const struct target *target;
	const char *check;
	const struct layout *one_trap;
	unsigned int unverified; /* a label */
	bool counts_unverified;
};

static bool uses(const struct oracle_site *site, const char *name)
{
	const struct extension *extra = site->extra;
	const struct scope scope = { .definitions = extra->definitions,
				     .count = extra->definition_count };
	struct query query = { .where = extra->where, .value = extra->value };

	while (query.key_count < OT_MAX_COLUMNS && extra->keys[query.key_count]) {
		query.keys[query.key_count] = extra->keys[query.key_count];
		query.key_count++;
	}
	return request_uses(site->request, &scope, name) || query_uses(&query, &scope, name);
}

static bool needs_layout(const struct oracle_site *site, const struct binary *binary)
{
	const struct profile_function *described = oracle_describe(binary, site->function);
	const char *name;

	for (size_t i = 0; (name = session_field_name(i)); i++)
		if (uses(site, name) && !(described && profile_find_value(described, name)))
			return true;
	return uses(site, "session") || oracle_function_needs_layout(binary, site->function);
}

static int prelude(struct stage *stage, void *context)
{
	struct oracle_site *site = context;
	struct ot_operand event;

	if (!stage->is_first)
		return 0;
	site->unverified = stage->out_of_range = assembler_label(&stage->as);
	if (site->check && stage_check(stage, site->check, site->unverified))
		return fail("in the profile's check of %s, %s", site->function, error_text());
	if (!site->is_wait_end)
		return 0;
	if (wait_event_operand(site->target, &event))
		return -1;
	if (site->one_trap)
		wait_with_one_trap(&stage->as, site->one_trap, event);
	else
		wait_with_two_traps(&stage->as);
	return 0;
}

static int recorded(struct stage *stage, const struct ot_insn *insn, void *context)
{
	const struct query_hooks *hooks = &((const struct oracle_site *)context)->extra->hooks;

	return hooks->recorded ? hooks->recorded(stage, insn, hooks->context) : 0;
}

/* Calls whose arguments are not where the profile says are counted by instance, and no more. */
static int epilogue(struct stage *stage, void *context)
{
	struct oracle_site *site = context;

	if (!stage->is_first)
		return 0;
	assembler_place(&stage->as, site->unverified);
	if (site->counts_unverified)
		assembler_emit(&stage->as,
			       (struct ot_insn){ .op = OT_OP_RECORD,
						 .aux = UNVERIFIED_TABLE,
						 .count = 2,
						 .operand[1] = instance_definition.operand });
	assembler_jump(&stage->as, LABEL_LOSE(OT_LOSS_MISMATCH));
	return 0;
}

static void add_unverified_table(struct ot_probe_spec *spec)
{
	static const struct ot_table_spec table = {
		.name = "unverified",
		.note = "Hits alone: in these calls the arguments were not where the profile says. "
			"This Oracle version needs a profile of its own in " PROFILE_FOLDER ".",
		.scale = 1,
		.nr_columns = 1,
		.column[0] = { .name = "instance", .type = OT_COLUMN_TEXT },
	};

	spec->table[UNVERIFIED_TABLE] = table;
	spec->nr_tables = MAX(spec->nr_tables, UNVERIFIED_TABLE + 1);
}

static bool has_own_table(const struct request *request)
{
	return request->by_count || request->latency || request->hist || request->sum ||
	       request->until || request->emits;
}

/* Gives whether the site reads any argument through the profile. */
static bool apply_profile(const struct oracle_site *site, const struct profile_function *described,
			  struct extension *extension)
{
	bool reads_arguments = false;

	if (!has_own_table(site->request) && !site->extra->keys[0] && !site->extra->value) {
		memcpy(&extension->keys[1], described->by,
		       sizeof(extension->keys) - sizeof(char *));
		extension->value = described->blocks;
		extension->kind = described->blocks ? OT_TABLE_BLOCKS : OT_TABLE_COUNT;
		reads_arguments = described->by[0] || described->blocks;
	}
	if (site->request->emits && !site->request->by_count && !site->extra->keys[0]) {
		for (size_t i = 0; i < MIN(described->value_count, OT_MAX_COLUMNS - 1); i++)
			extension->keys[1 + i] = described->values[i].name;
		reads_arguments = described->value_count;
	}
	array_for_each(value, described->values, described->value_count)
		reads_arguments |= uses(site, value->name);
	return reads_arguments;
}

static int plan_target(struct oracle_site *site)
{
	const struct profile_function *described =
		oracle_describe(site->target->binary, site->function);
	const struct layout *layout = layout_of(site->target->binary);
	struct oracle_names names __oracle_names = { 0 };
	struct extension extension = *site->extra;
	bool reads_arguments = false;

	extension.keys[0] = instance_definition.name;
	memcpy(&extension.keys[1], site->extra->keys, sizeof(extension.keys) - sizeof(char *));
	names_add(&names, site->extra->definitions, site->extra->definition_count);
	names_add(&names, &instance_definition, 1);
	if (described) {
		names_add_function(&names, described, site->target, uses(site, "event"));
		reads_arguments = apply_profile(site, described, &extension);
	}
	names_add_session(&names, layout);
	extension.definitions = names.definitions;
	extension.definition_count = names.count;
	extension.hooks = (struct query_hooks){ .prelude = prelude,
						.recorded = recorded,
						.epilogue = epilogue,
						.context = site,
						.thread_vars = site->is_wait_end ? WAIT_VARS : 0 };
	site->check = reads_arguments ? described->check : NULL;
	site->counts_unverified = reads_arguments && !site->request->emits && !extension.table;
	site->one_trap = layout && layout->profile && layout->never_failed ? layout : NULL;
	if (plan_functions(site->plan, site->request, site->target, site->function, &extension))
		return -1;
	if (site->counts_unverified)
		add_unverified_table(&site->plan->spec);
	return site->is_wait_end ? wait_plan_time_site(site->plan, site->target, site->one_trap) :
				   0;
}

static bool shows_events(const struct plan *plan)
{
	const struct ot_table_spec *table = &plan->spec.table[0];

	for (unsigned int i = 0; i < table->nr_columns; i++)
		if (table->column[i].label_set == LABEL_SET_EVENTS)
			return true;
	for (size_t i = 0; i < plan->field_count; i++)
		if (plan->fields[i].column.label_set == LABEL_SET_EVENTS)
			return true;
	return false;
}

/* A binary that cannot serve the request is left out, and named, as long as another can. */
static int plan_targets(struct oracle_site *site)
{
	struct plan *plan = site->plan;
	size_t at_first = plan->site_count;
	char *failures __free = NULL;
	bool insist = false;

	array_for_each(target, plan->targets.items, plan->targets.count)
		insist |= needs_layout(site, target->binary);
	if ((insist || site->is_wait_end) && layouts_find(&plan->targets, plan->spec.group, insist))
		return -1;
	array_for_each(target, plan->targets.items, plan->targets.count) {
		size_t before = plan->site_count;

		site->target = target;
		if (!plan_target(site)) {
			coverage_add_target(plan, site->request, target);
			continue;
		}
		while (plan->site_count > before)
			programs_free(plan->sites[--plan->site_count].programs);
		error_gather(&failures);
	}
	if (plan->site_count == at_first)
		return fail("%s", failures);
	if (failures)
		notice("not every Oracle binary is traced: %s", failures);
	if (shows_events(plan))
		events_label_plan(plan);
	return 0;
}

int oracle_plan_function(struct plan *plan, const struct request *request, const char *function,
			 const struct extension *extra)
{
	const struct extension nothing = { 0 };

	return plan_targets(&(struct oracle_site){ .plan = plan,
						   .request = request,
						   .extra = extra ?: &nothing,
						   .function = function });
}

/* The preset's definitions come after the caller's, and its keys count if the caller has none. */
static struct extension merge(const struct extension *extra, const struct extension *preset,
			      struct oracle_names *names)
{
	struct extension merged = extra ? *extra : *preset;

	if (extra)
		names_add(names, extra->definitions, extra->definition_count);
	names_add(names, preset->definitions, preset->definition_count);
	merged.definitions = names->definitions;
	merged.definition_count = names->count;
	if (!merged.keys[0])
		memcpy(merged.keys, preset->keys, sizeof(merged.keys));
	if (!merged.value) {
		merged.value = preset->value;
		merged.kind = preset->kind;
	}
	return merged;
}

int oracle_plan_waits(struct plan *plan, const struct request *request,
		      const struct extension *extra)
{
	const struct definition times[] = {
		{ .name = "wait_us", .operand = WAIT_US },
		{ .name = "wait_time",
		  .kind = DEFINED_AS_EXPRESSION,
		  .text = "wait_us * 1000",
		  .shown.is_time = true },
		{ .name = "latency", .kind = DEFINED_AS_EXPRESSION, .text = "wait_time" },
		{ .name = "retval",
		  .kind = DEFINED_AS_UNAVAILABLE,
		  .text = "a wait is not a call" },
	};
	const struct extension preset = { .definitions = times,
					  .definition_count = ARRAY_SIZE(times),
					  .keys = { "event_id",
						    request->emits ? "wait_time" : NULL },
					  .value = "wait_us",
					  .kind = OT_TABLE_HISTOGRAM };
	struct oracle_names names __oracle_names = { 0 };
	struct extension merged = merge(extra, &preset, &names);
	struct ot_table_spec *table = &plan->spec.table[merged.table % OT_MAX_TABLES];
	struct request timed = *request;

	if (request->until)
		return fail("a wait has its own end, so it cannot take --until");
	timed.latency = false;
	/* The number comes with its name. */
	for (size_t i = 0; i < timed.by_count; i++)
		if (!strcasecmp(timed.by[i], "event"))
			timed.by[i] = "event_id";
	if (plan_targets(&(struct oracle_site){ .plan = plan,
						.request = &timed,
						.extra = &merged,
						.function = WAIT_END_FUNCTION,
						.is_wait_end = true }))
		return -1;
	/* The time is Oracle's, so it includes no trap, even under the name latency. */
	plan->latency_tables = 0;
	/* The table multiplies for free, which saves the program a step. */
	if (!request->emits && !request->hist && !request->sum && merged.value == preset.value) {
		snprintf(table->name, sizeof(table->name), "wait_time");
		table->scale = NS_PER_US;
		table->flags |= OT_TABLE_TIME;
	}
	return 0;
}

int oracle_plan_gets(struct plan *plan, const struct request *request,
		     const struct extension *extra)
{
	static const struct named_value kinds[] = { { 0, "consistent" }, { 1, "current" } };
	static const char *const functions[] = { "kcbgtcr", "kcbgcur" };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const struct definition kind = {
			.name = "kind",
			.operand = operand_constant(kinds[i].value),
			.shown = { .type = OT_COLUMN_NAMED, .label_set = LABEL_SET_GETS },
			.names = kinds,
			.name_count = ARRAY_SIZE(kinds),
		};
		struct extension preset = { .definitions = &kind,
					    .definition_count = 1,
					    .keys = { "kind", "tablespace", "object" } };
		struct oracle_names names __oracle_names = { 0 };
		struct extension merged;

		if (request->by_count)
			preset.keys[1] = preset.keys[2] = NULL;
		merged = merge(extra, &preset, &names);
		if (oracle_plan_function(plan, request, functions[i], &merged))
			return -1;
	}
	return 0;
}

bool oracle_has_field(struct plan *plan, const char *name)
{
	if (layouts_find(&plan->targets, plan->spec.group, false))
		return false;
	array_for_each(target, plan->targets.items, plan->targets.count)
		if (!layout_has_field(layout_of(target->binary), name))
			return false;
	return true;
}
