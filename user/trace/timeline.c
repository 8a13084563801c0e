// SPDX-License-Identifier: GPL-2.0
#include "trace/timeline.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>

#include "oracle/names.h"
#include "oracle/plan.h"
#include "probe/catalog.h"
#include "target/hazard.h"
#include "trace/io_site.h"
#include "util/alloc.h"

/* RHEL 8's first headers lack it. */
#define NR_IO_URING_ENTER 426

const struct io_call io_calls[] = {
	{ "pread64", SYS_pread64, { "fd", NULL, "bytes", "offset" } },
	{ "pwrite64", SYS_pwrite64, { "fd", NULL, "bytes", "offset" } },
	{ "preadv", SYS_preadv, { "fd", NULL, "buffers", "offset" } },
	{ "pwritev", SYS_pwritev, { "fd", NULL, "buffers", "offset" } },
	{ "fsync", SYS_fsync, { "fd" } },
	{ "fdatasync", SYS_fdatasync, { "fd" } },
	{ "io_submit", SYS_io_submit, { NULL, "requests" } },
	{ "io_getevents", SYS_io_getevents, { NULL, "at_least", "at_most" } },
	{ "io_pgetevents", SYS_io_pgetevents, { NULL, "at_least", "at_most" } },
	{ "io_uring_enter", NR_IO_URING_ENTER, { "fd", "requests", "at_least" } },
	{ 0 },
};

struct builder {
	struct trace *trace;
	const struct request *request;
	uint64_t least_ns;
	char *long_enough; /* a condition on latency, or NULL */
};

/* One kind of event, while it is put together. */
struct draft {
	struct request request;
	struct extension extension;
	struct definition definitions[8];
};

static void carry(struct draft *draft, const char *key)
{
	draft->request.by[draft->request.by_count++] = key;
}

static void draft_init(struct draft *draft, const struct builder *builder, const char *what)
{
	*draft = (struct draft){ .request = *builder->request };
	draft->request.what = what;
	draft->request.emits = true;
	draft->extension.table = builder->trace->kind_count;
	draft->extension.definitions = draft->definitions;
	carry(draft, "comm");
}

static void define(struct draft *draft, const struct definition *definition)
{
	draft->definitions[draft->extension.definition_count++] = *definition;
}

static void carry_as(struct draft *draft, const char *name, const char *expression)
{
	define(draft, &(struct definition){
			      .name = name, .kind = DEFINED_AS_EXPRESSION, .text = expression });
	carry(draft, name);
}

static int add_function(struct builder *builder, struct draft *draft, const char *name)
{
	if (oracle_plan_function(&builder->trace->plan, &draft->request, draft->request.what,
				 &draft->extension))
		return -1;
	trace_adopt_kind(builder->trace, name);
	return 0;
}

/* With those of its arguments that every binary's profile knows. */
static int add_described(struct builder *builder, const char *function, const char *name)
{
	struct plan *plan = &builder->trace->plan;
	const struct profile_function *described =
		oracle_describe(plan->targets.items->binary, function);
	struct draft draft;

	draft_init(&draft, builder, function);
	for (size_t i = 0; described && i < described->value_count && i < OT_MAX_COLUMNS; i++)
		if (oracle_all_describe(&plan->targets, function, described->values[i].name))
			carry(&draft, described->values[i].name);
	return add_function(builder, &draft, name);
}

static int add_parses(struct builder *builder)
{
	return add_described(builder, "opiprs", "parse");
}

static int add_gets(struct builder *builder)
{
	return add_described(builder, "kcbgtcr", "kcbgtcr") ?:
		       add_described(builder, "kcbgcur", "kcbgcur");
}

static int add_cache_misses(struct builder *builder)
{
	return add_described(builder, "kcbzib", "kcbzib");
}

static int add_buffer_claims(struct builder *builder)
{
	return add_described(builder, "kcbzgb", "kcbzgb");
}

static int add_verifications(struct builder *builder)
{
	return add_described(builder, "kcbzvb", "kcbzvb");
}

static void carry_session(struct draft *draft, struct plan *plan)
{
	const char *name;

	for (size_t i = 0; (name = session_field_name(i)); i++)
		if (oracle_has_field(plan, name))
			carry(draft, name);
}

static void explain_missing_sessions(const struct plan *plan)
{
	array_for_each(target, plan->targets.items, plan->targets.count) {
		const struct layout *layout = layout_of(target->binary);

		if (layout && !layout->profile)
			notice("waits are shown without session fields: %s%s", layout->why_not,
			       plan->targets.count > 1 ? "; or pick another --instance" : "");
	}
}

static int add_waits(struct builder *builder)
{
	struct plan *plan = &builder->trace->plan;
	struct draft draft;

	draft_init(&draft, builder, "waits");
	draft.extension.where = builder->long_enough;
	carry_session(&draft, plan);
	if (oracle_plan_waits(plan, &draft.request, &draft.extension))
		return -1;
	trace_adopt_kind(builder->trace, "wait_end");
	explain_missing_sessions(plan);
	if (builder->least_ns)
		return 0;
	draft_init(&draft, builder, "kskthbwt");
	if (oracle_all_describe(&plan->targets, "kskthbwt", "event_id"))
		carry(&draft, "event_id");
	carry_session(&draft, plan);
	return add_function(builder, &draft, "wait_begin");
}

/* A call outside the Oracle binary, shown when it returns. */
static void draft_call(struct draft *draft, const struct builder *builder, const char *what,
		       const char *const *arguments)
{
	static const char *const values[] = { "arg0", "arg1", "arg2", "arg3", "arg4", "arg5" };

	draft_init(draft, builder, what);
	draft->request.latency = true;
	draft->extension.where = builder->long_enough;
	draft->extension.keys[0] = instance_definition.name;
	define(draft, &instance_definition);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (arguments[i])
			carry_as(draft, arguments[i], values[i]);
}

static int add_syscalls(struct builder *builder)
{
	struct plan *plan = &builder->trace->plan;

	for (const struct io_call *call = io_calls; call->name; call++) {
		char *what __free = xasprintf(SYSCALL_PREFIX "%u", call->number);
		struct draft draft;
		int result;

		draft_call(&draft, builder, what, call->arguments);
		carry_as(&draft, "result", "retval");
		plan->defaults = draft.extension;
		result = plan_what(plan, &draft.request);
		plan->defaults = (struct extension){ 0 };
		if (result)
			return -1;
		trace_adopt_kind(builder->trace, call->name);
	}
	return 0;
}

static int add_io(struct builder *builder, enum ot_source_kind source, const char *begin,
		  const char *end)
{
	return trace_add_io_site(builder->trace,
				 &(struct io_site){ .source = source,
						    .begin = builder->least_ns ? NULL : begin,
						    .end = end,
						    .least_ns = builder->least_ns });
}

static int add_iocbs(struct builder *builder)
{
	return add_io(builder, OT_SOURCE_AIO, "iocb_submit", "iocb_reap");
}

static int add_block(struct builder *builder)
{
	return add_io(builder, OT_SOURCE_BLOCK_REQUEST, "block_issue", "block_done") ?:
		       add_io(builder, OT_SOURCE_BLOCK_BIO, "volume_issue", "volume_done");
}

static bool is_first_of_its_file(const struct targets *targets, const struct target *target)
{
	const struct target *first = targets->items;

	while (!file_id_equal(first->binary->id, target->binary->id))
		first++;
	return first == target;
}

/* The library can answer a poll without a system call, and those polls are seen only here. */
static int add_libaio(struct builder *builder)
{
	static const char *const arguments[6] = { NULL, "at_least", "at_most" };
	struct targets *libraries = &builder->trace->libraries;
	struct plan *plan = &builder->trace->plan;
	struct draft draft;

	array_for_each(oracle, plan->targets.items, plan->targets.count) {
		if (!builder->request->force &&
		    hazard_check_processes(oracle->pids, oracle->pid_count))
			return fail("%s. --force takes the risk", error_text());
		if (oracle->pid_count ?
			    targets_find_in_process(*oracle->pids, "libaio", libraries) :
			    targets_find_named("libaio", libraries))
			return -1;
	}
	draft_call(&draft, builder, "io_getevents", arguments);
	carry_as(&draft, "result", "(int)retval");
	array_for_each(library, libraries->items, libraries->count)
		if (is_first_of_its_file(libraries, library) &&
		    plan_functions(plan, &draft.request, library, "io_getevents", &draft.extension))
			return -1;
	trace_adopt_kind(builder->trace, "libaio_getevents");
	return 0;
}

static const struct part {
	const char *name;
	int (*add)(struct builder *builder);
	bool has_duration;
} parts[] = {
	{ "wait", add_waits, true }, /* first: it finds the profile that describes the others */
	{ "parse", add_parses, false },
	{ "lio", add_gets, false },
	{ "kcbzib", add_cache_misses, false },
	{ "kcbzgb", add_buffer_claims, false },
	{ "syscall", add_syscalls, true },
	{ "iocb", add_iocbs, true },
	{ "libaio", add_libaio, true },
	{ "block", add_block, true },
	{ "kcbzvb", add_verifications, false },
};

/* A plural will do as well. */
static bool is_named(const struct part *part, const char *word, size_t length)
{
	size_t own = strlen(part->name);

	return (length == own || (length == own + 1 && strchr("sS", word[own]))) &&
	       !strncasecmp(word, part->name, own);
}

int timeline_parse_kinds(const char *list, unsigned int *kinds)
{
	static const char gaps[] = ", \t";

	list += strspn(list, gaps);
	do {
		size_t length = strcspn(list, gaps), i = 0;

		while (i < ARRAY_SIZE(parts) && !is_named(&parts[i], list, length))
			i++;
		if (i == ARRAY_SIZE(parts))
			return fail("'%.*s' is not one of " TIMELINE_KINDS, (int)length, list);
		*kinds |= 1U << i;
		list += length;
		list += strspn(list, gaps);
	} while (*list);
	return 0;
}

/* What was asked for by name must work; of the rest, a DBA wants whatever can be had. */
static int add_part(struct builder *builder, const struct part *part, bool was_named)
{
	struct plan *plan = &builder->trace->plan;
	size_t before = plan->site_count;

	if (!part->add(builder))
		return 0;
	if (was_named)
		return fail("cannot trace %s: %s", part->name, error_text());
	notice("%s is left out: %s", part->name, error_text());
	while (plan->site_count > before)
		programs_free(plan->sites[--plan->site_count].programs);
	return 0;
}

int timeline_plan(struct trace *trace, const struct request *request,
		  const struct timeline *timeline)
{
	char *long_enough __free = xasprintf("latency >= %" PRIu64, timeline->least_ns);
	struct request whole = *request;
	struct builder builder = { .trace = trace,
				   .request = &whole,
				   .least_ns = timeline->least_ns,
				   .long_enough = timeline->least_ns ? long_enough : NULL };

	whole.what = "trace";
	if (oracle_plan_begin(&whole, &trace->plan))
		return -1;
	trace->plan.spec.flags |= OT_PROBE_GROUPED_ONLY;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		bool wanted = timeline->kinds ? timeline->kinds & 1U << i :
						parts[i].has_duration || !timeline->least_ns;

		if (wanted && add_part(&builder, &parts[i], timeline->kinds))
			return -1;
	}
	return plan_finish(&trace->plan, &whole);
}
