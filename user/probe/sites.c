// SPDX-License-Identifier: GPL-2.0
/* Gives points their programs. */
#include <string.h>
#include <sys/param.h>

#include "oratrace/names.h"
#include "probe/point.h"
#include "target/frame.h"
#include "target/hazard.h"
#include "util/alloc.h"

struct batch {
	struct plan *plan;
	const struct request *request;
	const struct extension *extension;
	const struct points *points, *ends;
	struct query query;
	struct program at_end[OT_PHASES]; /* with --until: the ends' */
	bool has_output; /* a point has been compiled, and has defined the table or the fields */
	const struct binary *safe_binary; /* the last that was found fit for return probes */
};

static int add_key(struct query *query, const char *key)
{
	for (size_t i = 0; i < query->key_count; i++)
		if (!strcmp(query->keys[i], key))
			return 0;
	if (query->key_count == QUERY_MAX_KEYS)
		return fail("a probe has at most %d values in an event, and %d keys in a table",
			    QUERY_MAX_KEYS, OT_MAX_COLUMNS);
	query->keys[query->key_count++] = key;
	return 0;
}

static bool has_argument(const struct points *points, size_t index)
{
	array_for_each(point, points->items, points->count)
		if (index >= point_argument_count(point) ||
		    (point->kind == POINT_USDT &&
		     point->operands[index].kind == OPERAND_UNAVAILABLE))
			return false;
	return true;
}

static bool has_source_signature(const struct points *points)
{
	array_for_each(point, points->items, points->count)
		if (!(point->clone_flags & CLONE_CHANGED_SIGNATURE))
			return true;
	return false;
}

static int add_event_values(struct batch *batch)
{
	const struct request *request = batch->request;
	struct query *query = &batch->query;
	enum point_kind kind = batch->points->items->kind;
	bool is_timed = request->latency || request->until || kind == POINT_IO;

	if (!request->by_count && has_source_signature(batch->points)) {
		/* Keys beyond the instance say more than the bare arguments would. */
		for (size_t i = 0; !batch->extension->keys[1] && i < USDT_MAX_OPERANDS; i++)
			if (has_argument(batch->points, i) &&
			    add_key(query, point_argument_name(i)))
				return -1;
		if (kind == POINT_IO && (add_key(query, "offset") || add_key(query, "bytes")))
			return -1;
		if (is_timed && !request->until && kind != POINT_OFF_CPU &&
		    add_key(query, kind == POINT_IO ? "result" : "retval"))
			return -1;
	}
	return is_timed ? add_key(query, "latency") : 0;
}

static int add_task(struct batch *batch)
{
	struct query *query = &batch->query;

	if (!batch->request->names_task)
		return 0;
	if (source_is_io(batch->points->items->site.spec.source) &&
	    (add_key(query, "pid") || add_key(query, "tid")))
		return -1;
	return add_key(query, "comm");
}

static void choose_value(struct batch *batch)
{
	const struct request *request = batch->request;
	struct query *query = &batch->query;

	query->value = batch->extension->value;
	query->kind = batch->extension->kind;
	if (request->sum) {
		query->value = request->sum;
		query->kind = OT_TABLE_SUM;
	} else if (request->hist || request->latency || request->until) {
		query->value = request->hist ?: "latency";
		query->kind = OT_TABLE_HISTOGRAM;
	}
	if (query->kind == OT_TABLE_HISTOGRAM && request->linear.buckets)
		query->kind = OT_TABLE_LINEAR;
}

static int build_query(struct batch *batch)
{
	const struct extension *extension = batch->extension;
	const struct request *request = batch->request;
	struct query *query = &batch->query;

	*query = (struct query){ .precondition = extension->where,
				 .where = request->where,
				 .table = extension->table,
				 .emits = request->emits,
				 .has_quota = request->count,
				 .notify_ns = request->notify_ns,
				 .hooks = extension->hooks };
	for (size_t i = 0; i < OT_MAX_COLUMNS && extension->keys[i]; i++)
		add_key(query, extension->keys[i]);
	if (batch->points->is_glob && !request->by_count)
		add_key(query, "func");
	for (size_t i = 0; i < request->by_count; i++)
		if (add_key(query, request->by[i]))
			return -1;
	if (request->emits)
		return add_event_values(batch) ?: add_task(batch);
	choose_value(batch);
	if (request->linear.buckets && query->kind != OT_TABLE_LINEAR)
		return fail("--linear needs a histogram: add --hist EXPR or --latency");
	return 0;
}

static void adopt_table(struct batch *batch, const struct compiled *compiled)
{
	const struct linear_scale *linear = &batch->request->linear;
	const struct query *query = &batch->query;
	struct plan *plan = batch->plan;
	struct ot_table_spec *table = &plan->spec.table[query->table];

	*table = compiled->table;
	table->linear_from = linear->from;
	table->linear_step = linear->step;
	table->linear_buckets = linear->buckets;
	plan->spec.nr_tables = MAX(plan->spec.nr_tables, query->table + 1);
	if (query->value && !strcasecmp(query->value, "latency"))
		plan->latency_tables |= 1U << query->table;
}

/* What is the same at all points is taken from the first. */
static void adopt_output(struct batch *batch, const struct compiled *compiled)
{
	struct plan *plan = batch->plan;

	if (batch->query.emits) {
		memcpy(plan->fields, compiled->fields, sizeof(plan->fields));
		plan->field_count = batch->query.key_count;
	} else {
		adopt_table(batch, compiled);
	}
	array_for_each(literal, compiled->literals, compiled->literal_count)
		plan_label(plan, ot_label_id(LABEL_SET_LITERALS, 0, literal_value(*literal)),
			   *literal, 0);
}

static void label_names(struct batch *batch, const struct scope *scope)
{
	for (const struct scope *level = scope; level; level = level->outer) {
		array_for_each(definition, level->definitions, level->count) {
			if (!definition->names ||
			    !query_uses(&batch->query, scope, definition->name))
				continue;
			array_for_each(name, definition->names, definition->name_count)
				plan_label(batch->plan,
					   ot_label_id(definition->shown.label_set, 0, name->value),
					   name->text, 0);
		}
	}
}

static enum pairing pairing_of(const struct batch *batch, const struct point *point)
{
	if (batch->ends->count)
		return PAIRING_APART;
	return point->site.spec.source == OT_SOURCE_BLOCK_REQUEST ? PAIRING_REQUEST : PAIRING_CALL;
}

static int compile_point(struct batch *batch, const struct point *point, struct compiled *compiled)
{
	struct ot_probe_spec *spec = &batch->plan->spec;
	bool is_first = !batch->has_output;
	struct point_scope names;
	struct scope scope = { .outer = &names.scope,
			       .definitions = batch->extension->definitions,
			       .count = batch->extension->definition_count };

	point_scope_init(&names, point, batch->ends->count);
	batch->query.paired = point->kind == POINT_IO;
	if (query_compile(&batch->query, &scope, pairing_of(batch, point), compiled))
		return is_first ? -1 : fail("at %s, %s", point->name, error_text());
	if (is_first)
		adopt_output(batch, compiled);
	batch->has_output = true;
	label_names(batch, &scope);
	spec->thread_vars = MAX(spec->thread_vars, compiled->thread_vars);
	spec->frame_vars = MAX(spec->frame_vars, compiled->frame_vars);
	return 0;
}

/* Takes the program for the ends out of a beginning's. They all must agree on it. */
static int split_off_end(struct batch *batch, struct program *exit)
{
	struct program *known = &batch->at_end[OT_PHASE_ENTRY], found = *exit;
	struct ot_insn *insns __free = found.insns;

	*exit = (struct program){ 0 };
	if (!known->count)
		*known = program_copy(&found);
	if (known->count != found.count ||
	    memcmp(known->insns, insns, found.count * sizeof(*insns)) != 0)
		return fail("the sites of %s differ too much for these expressions and --until",
			    batch->request->what);
	return 0;
}

static int fail_hazard(void)
{
	return fail("%s. --until times without a return probe, and --force takes the risk",
		    error_text());
}

/* Gives 1 to leave the point out. */
static int check_return_probe(struct batch *batch, const struct point *point)
{
	struct binary *binary = point->site.target->binary;

	if (binary != batch->safe_binary && hazard_check_binary(binary))
		return fail_hazard();
	batch->safe_binary = binary;
	if (!hazard_check_function(binary, &point->function))
		return 0;
	if (!point->site.optional)
		return fail_hazard();
	plan_skip(batch->plan);
	return 1;
}

static void add_site(struct plan *plan, const struct point *point, const struct program *programs)
{
	struct plan_site *site = array_push(plan->sites, plan->site_count);

	*site = point->site;
	for (int phase = 0; phase < OT_PHASES; phase++)
		site->programs[phase] = program_copy(&programs[phase]);
	if (!programs[OT_PHASE_EXIT].count)
		site->spec.max_active = 0;
}

/*
 * Whether the expressions fail only because @point is a clone without the source's arguments and
 * result. If so, records that as the error.
 */
static bool needs_source_signature(struct batch *batch, const struct point *point)
{
	struct compiled compiled __attribute__((cleanup(compiled_free))) = { 0 };
	struct point original = *point;

	original.clone_flags = 0;
	if (!(point->clone_flags & CLONE_CHANGED_SIGNATURE) ||
	    compile_point(batch, &original, &compiled))
		return false;
	error_record(
		"the clone %s is left out, since the compiler may have moved or removed its arguments and result; name it in full to read its registers",
		point->function.name ?: point->site.spec.name);
	return true;
}

static int plan_point(struct batch *batch, const struct point *point)
{
	struct compiled compiled __attribute__((cleanup(compiled_free))) = { 0 };
	struct program *exit = &compiled.programs[OT_PHASE_EXIT];
	int verdict = 0;

	if (compile_point(batch, point, &compiled)) {
		if (!needs_source_signature(batch, point))
			return -1;
		plan_skip(batch->plan);
		return 0;
	}
	if (batch->ends->count && split_off_end(batch, exit))
		return -1;
	if (exit->count && point->kind == POINT_FUNCTION &&
	    frame_check_return_address(point->site.target->binary, &point->function)) {
		if (!point->site.optional)
			return -1;
		plan_skip(batch->plan);
		return 0;
	}
	if (exit->count && point->kind == POINT_FUNCTION && !batch->request->force)
		verdict = check_return_probe(batch, point);
	if (!verdict)
		add_site(batch->plan, point, compiled.programs);
	return MIN(verdict, 0);
}

static bool is_same_place(const struct ot_site_spec *a, const struct ot_site_spec *b)
{
	return a->source == b->source && a->fd == b->fd && a->offset == b->offset &&
	       (a->source == OT_SOURCE_UPROBE || !strcmp(a->name, b->name));
}

/* A span that lost one of its sites would pair the wrong events, so none is optional. */
static int plan_ends(struct batch *batch, size_t first_site)
{
	struct plan *plan = batch->plan;

	array_for_each(end, batch->ends->items, batch->ends->count) {
		array_for_each(point, batch->points->items, batch->points->count)
			if (is_same_place(&point->site.spec, &end->site.spec))
				return fail("%s cannot be both the beginning and the end",
					    point->name);
		add_site(plan, end, batch->at_end);
	}
	for (size_t i = first_site; batch->ends->count && i < plan->site_count; i++)
		plan->sites[i].optional = false;
	return 0;
}

int plan_points(struct plan *plan, const struct request *request, const struct points *points,
		const struct points *ends, const struct extension *extension)
{
	struct batch batch = { .plan = plan,
			       .request = request,
			       .extension = extension,
			       .points = points,
			       .ends = ends };
	size_t before = plan->site_count;
	int result = build_query(&batch);

	for (size_t i = 0; !result && i < points->count; i++)
		result = plan_point(&batch, &points->items[i]);
	if (!result && plan->site_count == before)
		result = plan_fail_all_skipped(plan, request->what);
	if (!result)
		result = plan_ends(&batch, before);
	programs_free(batch.at_end);
	return result;
}
