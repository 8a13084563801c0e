// SPDX-License-Identifier: GPL-2.0
#include "record/watch.h"

#include <errno.h>
#include <stdio.h>

#include "client/read.h"
#include "oracle/events.h"
#include "oracle/profile.h"
#include "report/interval.h"
#include "util/alloc.h"

/* Finding names takes a pass over all processes, and some rows never get one. */
static int label(struct watch *watch, struct report_probe *probe)
{
	long missing = client_read_texts(watch->client, probe);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (missing > 0 &&
	    (missing > watch->missing_labels || backoff_is_over(&watch->labelling, now))) {
		backoff_begin(&watch->labelling, now);
		if (profiles.count && events_label_probe(watch->client, &probe->info.spec))
			missing = client_read_texts(watch->client, probe);
	}
	watch->missing_labels = missing;
	return missing < 0 ? -1 : 0;
}

struct report_probe *watch_read(struct watch *watch, struct report *interval)
{
	struct report totals __report = { 0 };
	struct report older = watch->totals;
	int found = client_read_probe(watch->client, watch->probe, &totals);

	if (!watch->is_stopped)
		watch->read_at_ns = clock_ns(CLOCK_MONOTONIC);
	if (!found)
		errno = ENOENT;
	if (found <= 0 || label(watch, totals.probes))
		return NULL;
	report_interval(&watch->totals, &totals, interval);
	watch->totals = totals;
	totals = older;
	return &interval->probes[interval->nr_probes - 1];
}

void probe_rename(struct report_probe *probe, const char *name, const char *suffix)
{
	char *whole __free = xasprintf("%s%s", name, suffix);

	snprintf(probe->info.spec.name, sizeof(probe->info.spec.name), "%s", whole);
}
