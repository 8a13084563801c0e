/* SPDX-License-Identifier: GPL-2.0 */
/* A probe whose sites emit events, and what each kind of event carries. */
#ifndef ORACTL_TRACE_TRACE_H
#define ORACTL_TRACE_TRACE_H

#include "probe/plan.h"

struct trace_kind {
	char *name;
	/* Those named pid and tid hide the event's own. A label's qualifier is the first one. */
	struct event_field fields[QUERY_MAX_KEYS];
	size_t field_count;
	bool overlaps; /* its spans need not nest with the others of their thread */
};

/* Zero it first, and give it to trace_free() whether or not it could be planned. */
struct trace {
	struct plan plan;
	struct trace_kind *kinds; /* by ot_event.kind */
	size_t kind_count;
	struct targets libraries; /* probed too, but no targets of the plan's Oracle sites */
};

void trace_free(struct trace *trace);
#define __trace __attribute__((cleanup(trace_free)))

/* The events of any WHAT, as one kind. */
int trace_plan_probe(struct trace *trace, const struct request *request);

/* Appends a kind with no fields. Earlier kinds may move. */
struct trace_kind *trace_add_kind(struct trace *trace, const char *name);

/* Appends the kind that was compiled last, with trace->kind_count as its extension's table. */
struct trace_kind *trace_adopt_kind(struct trace *trace, const char *name);

/* NULL if it has none. */
const struct event_field *kind_field(const struct trace_kind *kind, const char *name);

/* How long the event, which marks an end, lasted; NULL if it does not say. */
const struct event_field *kind_duration(const struct trace_kind *kind);

#endif
