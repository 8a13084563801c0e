// SPDX-License-Identifier: GPL-2.0
#include "metrics/series.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "oratrace/buckets.h"
#include "report/remarks.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

#define OTHER "(other)"
#define MAX_LABEL_BYTES 200
#define TIME_OCTAVES 27 /* from a microsecond to 67 s */
#define VALUE_OCTAVES 33

/* Any other key or value may be SQL text, or something read from a traced process's memory. */
static const char *const public_names[] = {
	"instance", "container", "event_id", "event", "kind",	 "tablespace", "file",	 "device",
	"op",	    "size",	 "func",     "cpu",   "latency", "wait_time",  "queued", "bytes",
};

/* Ours, and those that Prometheus gives to each series of a target. */
static const char *const taken_names[] = { "probe", "table", "le", "quantile", "job" };

/* A table's name is the start of its expression. */
static bool is_public(const char *name, size_t size, const struct metrics_options *options)
{
	array_for_each(known, public_names, ARRAY_SIZE(public_names))
		if (!strcasecmp(*known, name))
			return true;
	array_for_each(included, options->included, options->nr_included)
		if (!strncasecmp(*included, name, size - 1))
			return true;
	return false;
}

char *label_pair(const char *name, const char *value, size_t length)
{
	char *text __free = escape_terminal(value, MIN(length, MAX_LABEL_BYTES));
	char *quoted __free = xcalloc(ESCAPED_SIZE(strlen(text)), 1);

	/* Now that no control is left, this escapes just what the format wants escaped. */
	put_quoted(quoted, text, strlen(text));
	return xasprintf("%s=%s", name, quoted);
}

static bool is_taken(const struct series_set *set, const char *name)
{
	array_for_each(taken, taken_names, ARRAY_SIZE(taken_names))
		if (!strcmp(*taken, name))
			return true;
	array_for_each(earlier, set->label_names, MAX_FIELDS)
		if (*earlier && !strcmp(*earlier, name))
			return true;
	return false;
}

/* "u32(arg0 + 8)" becomes u32_arg0_8. */
static char *label_name(const struct series_set *set, const char *key, size_t position)
{
	char name[OT_NAME_SIZE] = "";
	size_t length = 0;

	if (!strcasecmp(key, "instance"))
		key = "oracle_instance";
	for (; *key; key++) {
		if (isascii(*key) && isalnum(*key))
			name[length++] = (char)tolower(*key);
		else if (length && name[length - 1] != '_')
			name[length++] = '_';
	}
	if (length && name[length - 1] == '_')
		name[length - 1] = '\0';
	/* No other name has two underscores in a row. */
	if (!isalpha(*name) || is_taken(set, name))
		return xasprintf("key%zu__%s", position + 1, name);
	return xstrdup(name);
}

static void choose_bounds(struct series_set *set, const struct ot_table_spec *spec)
{
	bool is_time = spec->flags & OT_TABLE_TIME;

	if (spec->kind == OT_TABLE_LINEAR) {
		unsigned int stride = howmany(spec->linear_buckets, MAX_BOUNDS - 2);

		for (unsigned int i = 0; i < spec->linear_buckets + stride; i += stride) {
			int64_t from = ot_bucket_from(spec, OT_BUCKET_ZERO + 1 +
								    MIN(i, spec->linear_buckets));

			if (from > INT64_MIN)
				set->bounds[set->nr_bounds++] = from - 1;
		}
	} else if (spec->kind == OT_TABLE_HISTOGRAM) {
		for (unsigned int i = 0; i < (is_time ? TIME_OCTAVES : VALUE_OCTAVES); i++)
			set->bounds[set->nr_bounds++] =
				((int64_t)(is_time ? NS_PER_US : 1) << i) - 1;
	}
}

void series_set_init(struct series_set *set, const struct ot_probe_info *probe, unsigned int table,
		     const struct metrics_options *options)
{
	const struct ot_table_spec *spec = &probe->spec.table[table];
	char *of_probe __free = label_pair("probe", probe->spec.name, strlen(probe->spec.name));
	char *of_table __free = label_pair("table", spec->name, strlen(spec->name));
	struct fields fields = fields_of_table(spec);

	set->labels = xasprintf("%s,%s", of_probe, of_table);
	set->family = FAMILY_EVENTS;
	if (table_has_sum(spec) && is_public(spec->name, sizeof(spec->name), options)) {
		set->family = spec->flags & OT_TABLE_TIME ? FAMILY_LATENCY : FAMILY_VALUE;
		choose_bounds(set, spec);
	} else if (table_has_sum(spec)) {
		remark(NULL, probe, "only counted, since %s may be private (--include exports it)",
		       spec->name);
	}
	for (size_t i = 0; i < fields.count; i++) {
		const char *name = fields.field[i].name;

		if (is_public(name, OT_NAME_SIZE, options))
			set->label_names[i] = label_name(set, name, i);
		else
			remark(NULL, probe,
			       "added up over %s, which may be private (--include exports it)",
			       name);
	}
}

/* Without fields, those of the series that the rest fold into. */
static char *labels_of(const struct series_set *set, const struct fields *fields)
{
	char *labels = xstrdup(set->labels);

	for (size_t i = 0; i < MAX_FIELDS; i++) {
		const char *value = fields ? fields->field[i].bytes : OTHER;
		char *start __free = NULL, *pair __free = NULL;

		if (!set->label_names[i])
			continue;
		pair = label_pair(set->label_names[i], value ?: "",
				  fields ? fields->field[i].length : strlen(OTHER));
		start = labels;
		labels = xasprintf("%s,%s", start, pair);
	}
	return labels;
}

/* Rows that differ only in what is withheld, or cut, find the same series. */
static struct series *find_series(struct series_set *set, const struct fields *fields, bool may_add)
{
	char *labels __free = labels_of(set, fields);
	uint64_t hash = index_hash(labels, strlen(labels));
	struct series *series;
	size_t cursor = 0, at;

	while (index_next(&set->index, hash, &cursor, &at))
		if (!strcmp(set->series[at].labels, labels))
			return &set->series[at];
	if (!may_add)
		return NULL;
	index_add(&set->index, hash, set->nr_series);
	series = array_push(set->series, set->nr_series);
	series->labels = xstrdup(labels);
	return series;
}

static void add_row(const struct series_set *set, struct series *series,
		    const struct ot_table_spec *spec, const struct report_row *row)
{
	size_t at = 0;

	series->sum += row->sum;
	if (!set->nr_bounds) {
		series->counts[0] += row->count;
		return;
	}
	array_for_each(bucket, row->buckets, row->nr_buckets) {
		while (at < set->nr_bounds && set->bounds[at] < ot_bucket_from(spec, bucket->index))
			at++;
		series->counts[at] += bucket->count;
	}
}

void series_set_add(struct series_set *set, const struct report_probe *change, unsigned int table,
		    const struct metrics_options *options)
{
	const struct ot_table_spec *spec = &change->info.spec.table[table];
	size_t most = options->rows ?: METRICS_DEFAULT_ROWS;

	for (size_t i = change->table[table].nr_rows; i--;) {
		const struct report_row *row = &change->table[table].rows[i];
		struct fields fields __fields = { 0 };
		struct series *series;

		if (!options->idle && row_is_hidden(change, spec, row))
			continue;
		fields = fields_of_row(change, spec, row);
		series = find_series(set, &fields, set->nr_series < most);
		add_row(set, series ?: find_series(set, NULL, true), spec, row);
	}
}

void series_set_free(struct series_set *set)
{
	array_for_each(series, set->series, set->nr_series)
		free(series->labels);
	array_for_each(name, set->label_names, MAX_FIELDS)
		free(*name);
	free(set->series);
	free(set->labels);
	index_free(&set->index);
}
