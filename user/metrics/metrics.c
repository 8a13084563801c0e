// SPDX-License-Identifier: GPL-2.0
/*
 * Series grow by what each interval brings, and are not made anew from the totals: a row that gets
 * its name late, and turns out to be idle, would else be taken back out of its series.
 */
#include "metrics/metrics.h"

#include <stdlib.h>

#include "metrics/series.h"
#include "report/interval.h"
#include "util/alloc.h"

/* A probe that was reset starts from zero, which Prometheus understands. */
static struct metrics_probe take_or_begin(struct metrics *metrics, const struct ot_probe_info *info)
{
	struct metrics_probe probe = { 0 };

	for (size_t i = 0; i < metrics->totals.nr_probes; i++) {
		if (report_continues(&metrics->totals.probes[i].info, info)) {
			probe = metrics->probes[i];
			metrics->probes[i] = (struct metrics_probe){ 0 };
			return probe;
		}
	}
	for (unsigned int table = 0; table < info->spec.nr_tables; table++)
		series_set_init(&probe.table[table], info, table, &metrics->options);
	return probe;
}

void metrics_update(struct metrics *metrics, struct report *totals)
{
	struct metrics_probe *probes = xcalloc(totals->nr_probes, sizeof(*probes));
	struct report interval __report = { 0 };

	report_interval(&metrics->totals, totals, &interval);
	for (size_t i = 0; i < interval.nr_probes; i++) {
		const struct report_probe *change = &interval.probes[i];

		probes[i] = take_or_begin(metrics, &change->info);
		for (unsigned int table = 0; table < change->info.spec.nr_tables; table++)
			series_set_add(&probes[i].table[table], change, table, &metrics->options);
	}
	metrics_free(metrics);
	metrics->probes = probes;
	metrics->totals = *totals;
	*totals = (struct report){ 0 };
}

void metrics_free(struct metrics *metrics)
{
	array_for_each(probe, metrics->probes, metrics->totals.nr_probes)
		array_for_each(set, probe->table, OT_MAX_TABLES)
			series_set_free(set);
	free(metrics->probes);
	metrics->probes = NULL;
	report_free(&metrics->totals);
}
