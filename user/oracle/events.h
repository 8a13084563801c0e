/* SPDX-License-Identifier: GPL-2.0 */
/* The names of wait events. Their numbers change with every release, so each instance is asked. */
#ifndef ORACTL_ORACLE_EVENTS_H
#define ORACTL_ORACLE_EVENTS_H

#include "client/client.h"
#include "oracle/instance.h"
#include "probe/plan.h"

#define LABEL_SET_EVENTS LABEL_SET_FIRST_FREE
#define LABEL_SET_GETS (LABEL_SET_EVENTS + 1)
#define LABEL_SET_BINARIES (LABEL_SET_EVENTS + 2)

struct event_names {
	struct named_value *items;
	size_t count;
};

/* From the instance's memory. */
int event_names_read_live(const struct instance *instance, struct event_names *names);

/* From there, or else from a profile for its home. */
int event_names_read(const struct instance *instance, struct event_names *names);
void event_names_free(struct event_names *names);

bool event_is_idle(const char *name);

/* Gives the plan the labels of the events of every instance that it covers. */
void events_label_plan(struct plan *plan);

/* The same for a probe that has seen instances which started after it. Gives whether it tried. */
bool events_label_running(struct client *client, const struct ot_probe_spec *spec);

/* That, if one of the probe's tables has events. */
bool events_label_probe(struct client *client, const struct ot_probe_spec *spec);

#endif
