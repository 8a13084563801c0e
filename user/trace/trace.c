// SPDX-License-Identifier: GPL-2.0
#include "trace/trace.h"

#include <stdlib.h>
#include <string.h>

#include "oracle/plan.h"
#include "util/alloc.h"

void trace_free(struct trace *trace)
{
	array_for_each(kind, trace->kinds, trace->kind_count)
		free(kind->name);
	free(trace->kinds);
	plan_free(&trace->plan);
	targets_free(&trace->libraries);
}

struct trace_kind *trace_add_kind(struct trace *trace, const char *name)
{
	struct trace_kind *kind = array_push(trace->kinds, trace->kind_count);

	kind->name = xstrdup(name);
	return kind;
}

struct trace_kind *trace_adopt_kind(struct trace *trace, const char *name)
{
	struct trace_kind *kind = trace_add_kind(trace, name);

	memcpy(kind->fields, trace->plan.fields, sizeof(kind->fields));
	kind->field_count = trace->plan.field_count;
	/* Oracle's clock starts and stops a little before the probes are reached. */
	kind->overlaps = kind_field(kind, "wait_time");
	return kind;
}

int trace_plan_probe(struct trace *trace, const struct request *request)
{
	struct request each_event = *request;

	each_event.emits = each_event.names_task = true;
	if (plan_request(&each_event, &trace->plan))
		return -1;
	trace_adopt_kind(trace, request->what)->overlaps |=
		source_is_io(trace->plan.sites->spec.source);
	return 0;
}

const struct event_field *kind_field(const struct trace_kind *kind, const char *name)
{
	for (size_t i = 0; i < kind->field_count; i++)
		if (!strcasecmp(kind->fields[i].column.name, name))
			return &kind->fields[i];
	return NULL;
}

const struct event_field *kind_duration(const struct trace_kind *kind)
{
	return kind_field(kind, "wait_time") ?: kind_field(kind, "latency");
}
