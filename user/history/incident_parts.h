/* SPDX-License-Identifier: GPL-2.0 */
/* Private to the incident report: its data. Latencies are in ns, and all other times in ms. */
#ifndef ORACTL_HISTORY_INCIDENT_PARTS_H
#define ORACTL_HISTORY_INCIDENT_PARTS_H

#include "history/coverage.h"
#include "history/slices.h"
#include "util/json.h"

#define MOST_SLICES 200

/* Traced text, with controls and direction overrides made visible. NULL gives null. */
void incident_text(struct json *json, const char *name, const char *text);

void incident_edges(struct json *json, const char *name, const struct slices *slices);

/* The longest, if there are too many to draw. It changes their order. */
void incident_gaps(struct json *json, struct gaps *gaps);

int incident_activity(struct json *json, struct inquiry *inquiry, size_t top);
void incident_latency(struct json *json, struct inquiry *inquiry);

#endif
