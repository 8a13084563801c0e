// SPDX-License-Identifier: GPL-2.0
/* The text format. Numbers are written from integers, so that each is exact. */
#include <string.h>

#include "metrics/series.h"
#include "oratrace/names.h"
#include "util/alloc.h"
#include "util/units.h"

struct family_words {
	const char *name, *type, *help;
};

static const struct family_words table_families[FAMILIES] = {
	[FAMILY_LATENCY] = { "oratrace_latency_seconds", "histogram",
			     "How long waits, I/Os and calls took." },
	[FAMILY_VALUE] = { "oratrace_value", "histogram", "Values that a probe measured." },
	[FAMILY_EVENTS] = { "oratrace_events_total", "counter", "Events that a probe counted." },
};

enum status_family {
	HITS,
	LOST,
	STATE,
	PAUSED,
	COST,
	MEMORY,
	STATUS_FAMILIES
};

static const struct family_words status_families[STATUS_FAMILIES] = {
	[HITS] = { "oratrace_probe_hits_total", "counter", "Times that the probe fired." },
	[LOST] = { "oratrace_probe_lost_total", "counter",
		   "Events that could not be counted, by cause." },
	[STATE] = { "oratrace_probe_state", "gauge", "1 for the state that the probe is in." },
	[PAUSED] = { "oratrace_probe_paused_seconds_total", "counter",
		     "Time in which the governor let the probe count nothing." },
	[COST] = { "oratrace_probe_cpu_seconds_total", "counter",
		   "The governor's estimate of what the probe cost." },
	[MEMORY] = { "oratrace_probe_memory_bytes", "gauge",
		     "Kernel memory that the probe holds." },
};

static struct shown show_seconds(__int128 ns)
{
	__int128 size = ns < 0 ? -ns : ns;
	struct shown shown;
	int length = snprintf(shown.text, sizeof(shown.text), "%s%.40s.%09u", ns < 0 ? "-" : "",
			      show_integer(size / NS_PER_SECOND).text,
			      (unsigned int)(size % NS_PER_SECOND));

	while (shown.text[length - 1] == '0')
		length--;
	shown.text[length - (shown.text[length - 1] == '.')] = '\0';
	return shown;
}

static void write_heading(FILE *out, const struct family_words *family)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
		family->type);
}

static void write_gauge(FILE *out, const char *name, const char *help, struct shown value)
{
	write_heading(out, &(struct family_words){ name, "gauge", help });
	fprintf(out, "%s %s\n", name, value.text);
}

static void write_series(FILE *out, const struct series_set *set, const struct series *series)
{
	struct shown (*show)(__int128) =
		set->family == FAMILY_LATENCY ? show_seconds : show_integer;
	const char *name = table_families[set->family].name;
	uint64_t count = 0;

	if (set->family == FAMILY_EVENTS) {
		fprintf(out, "%s{%s} %s\n", name, series->labels,
			show_integer(series->counts[0]).text);
		return;
	}
	for (size_t i = 0; i <= set->nr_bounds; i++) {
		count += series->counts[i];
		fprintf(out, "%s_bucket{%s,le=\"%s\"} %s\n", name, series->labels,
			i < set->nr_bounds ? show(set->bounds[i]).text : "+Inf",
			show_integer(count).text);
	}
	fprintf(out, "%s_sum{%s} %s\n", name, series->labels, show(series->sum).text);
	fprintf(out, "%s_count{%s} %s\n", name, series->labels, show_integer(count).text);
}

static void write_tables(FILE *out, const struct metrics *metrics, enum family family)
{
	bool has_heading = false;

	array_for_each(probe, metrics->probes, metrics->totals.nr_probes) {
		array_for_each(set, probe->table, OT_MAX_TABLES) {
			if (set->family != family || !set->nr_series)
				continue;
			if (!has_heading)
				write_heading(out, &table_families[family]);
			has_heading = true;
			array_for_each(series, set->series, set->nr_series)
				write_series(out, set, series);
		}
	}
}

/* Every cause and state is there from the start, or rate() would miss the first loss. */
static void write_status(FILE *out, const struct ot_probe_info *info, enum status_family family)
{
	char *probe __free = label_pair("probe", info->spec.name, strlen(info->spec.name));
	const struct ot_probe_status *status = &info->status;
	const char *name = status_families[family].name;

	if (family == LOST)
		for (int loss = 0; loss < OT_LOSSES; loss++)
			fprintf(out, "%s{%s,cause=\"%s\"} %llu\n", name, probe,
				ot_loss_words(loss)->name, status->lost[loss]);
	else if (family == STATE)
		for (unsigned int state = OT_STATE_ACTIVE; state < OT_STATES; state++)
			fprintf(out, "%s{%s,state=\"%s\"} %d\n", name, probe, ot_state_name(state),
				state == status->state);
	else if (family == HITS || family == MEMORY)
		fprintf(out, "%s{%s} %llu\n", name, probe,
			family == HITS ? status->hits : status->memory);
	else
		fprintf(out, "%s{%s} %s\n", name, probe,
			show_seconds(family == COST ? status->cost_ns : status->paused_ns).text);
}

void metrics_write(FILE *out, const struct metrics *metrics, const struct ot_module_info *module)
{
	const struct report *totals = &metrics->totals;

	write_gauge(out, "oratrace_up", "Whether the module could be read.",
		    show_integer(!!module));
	write_gauge(out, "oratrace_read_timestamp_seconds", "When these numbers were read.",
		    show_seconds(totals->time_ns));
	if (!module)
		return;
	write_gauge(out, "oratrace_memory_bytes", "Kernel memory that all probes hold.",
		    show_integer(module->memory_used));
	write_gauge(out, "oratrace_memory_limit_bytes", "The module's memory_limit.",
		    show_integer(module->memory_limit));
	for (int family = 0; totals->nr_probes && family < STATUS_FAMILIES; family++) {
		write_heading(out, &status_families[family]);
		array_for_each(probe, totals->probes, totals->nr_probes)
			write_status(out, &probe->info, family);
	}
	for (int family = 0; family < FAMILIES; family++)
		write_tables(out, metrics, family);
}
