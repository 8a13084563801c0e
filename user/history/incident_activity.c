// SPDX-License-Identifier: GPL-2.0
/*
 * The report's chart and rankings. The samples are read twice: to rank them, and then to follow
 * the top rows alone through time. So memory does not grow with rows times slices.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "history/activity.h"
#include "history/incident_parts.h"
#include "util/alloc.h"

#define COLOURED_WAITS 10 /* one more colour stands for the rest */
#define SESSION_COLUMNS "comm, pid, instance, sid, db_user"

enum {
	BY_WAIT,
	BY_SQL,
	BY_CHOICE,
	RANKINGS
};

struct detail {
	uint64_t waits_ns[COLOURED_WAITS + 1];
	uint64_t slices_ns[MOST_SLICES + 1];
};

struct ranking {
	struct thread_groups groups; /* once it is ranked, only its top rows */
	size_t nr_groups;
	struct detail *details; /* of those rows, and then one for all others */
};

struct activity {
	struct slices slices;
	struct ranking rankings[RANKINGS];
	uint64_t recorded_ns[MOST_SLICES + 1];
};

static void rank_snapshot(void *context, const struct thread_snapshot *snapshot)
{
	struct activity *activity = context;

	array_for_each(ranking, activity->rankings, RANKINGS)
		activity_group(&ranking->groups, snapshot);
}

static void follow_snapshot(void *context, const struct thread_snapshot *snapshot)
{
	struct activity *activity = context;
	size_t slice = slice_of(&activity->slices, (int64_t)(snapshot->time_ns / NS_PER_MS));

	activity->recorded_ns[slice] += snapshot->weight_ns;
	array_for_each(sample, snapshot->samples, snapshot->count) {
		size_t wait = 0;

		for (int i = 0; i < RANKINGS; i++) {
			struct ranking *ranking = &activity->rankings[i];
			size_t rank = groups_find(&ranking->groups, sample);
			struct detail *detail = &ranking->details[rank];

			if (i == BY_WAIT)
				wait = MIN(rank, COLOURED_WAITS);
			detail->waits_ns[wait] += snapshot->weight_ns;
			detail->slices_ns[slice] += snapshot->weight_ns;
		}
	}
}

static void put_amounts(struct json *json, const char *name, const uint64_t *ns, size_t count)
{
	json_begin_array(json, name);
	array_for_each(each, ns, count)
		json_integer(json, NULL, *each / NS_PER_MS);
	json_end_array(json);
}

/* The chart's layers, in the order of each row's waits. */
static void put_waits(struct json *json, const struct activity *activity)
{
	const struct ranking *waits = &activity->rankings[BY_WAIT];
	size_t coloured = MIN(waits->groups.count, COLOURED_WAITS), count = activity->slices.count;
	uint64_t rest_ns[MOST_SLICES + 1] = { 0 };

	for (size_t rank = coloured; rank <= waits->groups.count; rank++)
		for (size_t slice = 0; slice < count; slice++)
			rest_ns[slice] += waits->details[rank].slices_ns[slice];
	json_begin_array(json, "waits");
	for (size_t rank = 0; rank <= coloured && rank < waits->nr_groups; rank++) {
		bool is_rest = rank == coloured;
		const char *name = text_pool_get(waits->groups.texts,
						 groups_row(&waits->groups, rank)->key[0]);

		json_begin_object(json, NULL);
		incident_text(json, "name", is_rest ? "other waits" : name ?: "unknown");
		json_bool(json, "is_rest", is_rest);
		put_amounts(json, "slices", is_rest ? rest_ns : waits->details[rank].slices_ns,
			    count);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_ranking(struct json *json, const char *name, const struct ranking *ranking,
			size_t top, size_t nr_slices)
{
	const struct thread_groups *groups = &ranking->groups;
	uint64_t omitted_ns = groups->weight_ns;

	top = MIN(top, groups->count);
	json_begin_object(json, name);
	json_begin_array(json, "columns");
	array_for_each(column, groups->by.items, groups->by.count)
		json_string(json, NULL, thread_columns[*column].name);
	json_end_array(json);
	json_begin_array(json, "rows");
	for (size_t rank = 0; rank < top; rank++) {
		struct shown room;

		json_begin_object(json, NULL);
		json_begin_array(json, "cells");
		for (size_t i = 0; i < groups->by.count; i++)
			incident_text(json, NULL,
				      groups_cell(groups, groups_row(groups, rank), i, &room));
		json_end_array(json);
		put_amounts(json, "waits", ranking->details[rank].waits_ns, COLOURED_WAITS + 1);
		put_amounts(json, "slices", ranking->details[rank].slices_ns, nr_slices);
		json_end_object(json);
		omitted_ns -= groups_row(groups, rank)->weight_ns;
	}
	json_end_array(json);
	json_integer(json, "omitted", ranking->nr_groups - top);
	json_integer(json, "omitted_ms", omitted_ns / NS_PER_MS);
	json_bool(json, "is_default", groups->by.is_default);
	json_end_object(json);
}

static void keep_top(struct ranking *ranking, size_t top)
{
	groups_rank_top(&ranking->groups, top);
	ranking->nr_groups = ranking->groups.count;
	ranking->groups.count = MIN(ranking->nr_groups, top);
	ranking->details = xcalloc(ranking->groups.count + 1, sizeof(*ranking->details));
}

static int read_activity(struct activity *activity, struct inquiry *inquiry, size_t top,
			 struct coverage *coverage)
{
	static const char *const columns[RANKINGS] = { "wait", "sql", SESSION_COLUMNS };
	struct coverage unused __coverage = { 0 };

	for (int i = 0; i < RANKINGS; i++) {
		struct thread_groups *groups = &activity->rankings[i].groups;

		*groups = (struct thread_groups){ &inquiry->archive.texts, .by.is_default = true };
		if (i == BY_CHOICE && !inquiry->by.is_default)
			groups->by = inquiry->by;
		else
			column_list_parse(&groups->by, columns[i]);
	}
	activity_read(inquiry, inquiry->period, rank_snapshot, activity, &unused);
	array_for_each(ranking, activity->rankings, RANKINGS)
		if (activity_check_groups(&ranking->groups))
			return -1;
	groups_drop_empty(&activity->rankings[BY_SQL].groups);
	array_for_each(ranking, activity->rankings, RANKINGS)
		keep_top(ranking, MAX(top, COLOURED_WAITS));
	activity_read(inquiry, inquiry->period, follow_snapshot, activity, coverage);
	return 0;
}

static void activity_free(struct activity *activity)
{
	array_for_each(ranking, activity->rankings, RANKINGS) {
		groups_free(&ranking->groups);
		free(ranking->details);
	}
	slices_free(&activity->slices);
}

int incident_activity(struct json *json, struct inquiry *inquiry, size_t top)
{
	static const char *const names[RANKINGS] = { "top_waits", "top_sql", "top_groups" };
	struct activity activity __attribute__((cleanup(
		activity_free))) = { .slices = slices_at_most(inquiry->period, MOST_SLICES, 1000) };
	struct coverage coverage __coverage = { 0 };
	struct gaps gaps __gaps = { 0 };
	uint32_t columns = 0;

	if (read_activity(&activity, inquiry, top, &coverage))
		return -1;
	gaps = coverage_gaps(&coverage, inquiry->period);
	json_integer(json, "step", activity.slices.step_ms);
	incident_edges(json, "edges", &activity.slices);
	put_amounts(json, "recorded", activity.recorded_ns, activity.slices.count);
	json_integer(json, "gap_count", gaps.count);
	json_integer(json, "missing", gaps.missing_ms);
	incident_gaps(json, &gaps);
	put_waits(json, &activity);
	for (int i = 0; i < RANKINGS; i++) {
		struct ranking *ranking = &activity.rankings[i];

		put_ranking(json, names[i], ranking, top, activity.slices.count);
		columns |= column_list_mask(&ranking->groups.by);
	}
	activity_remark(inquiry, &coverage, columns);
	return 0;
}
