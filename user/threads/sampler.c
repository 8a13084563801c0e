// SPDX-License-Identifier: GPL-2.0
/* Takes a census, and has only those threads described that have changed since the last. */
#include "threads/sampler.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/client.h"
#include "threads/describe.h"
#include "threads/scan.h"
#include "util/alloc.h"

#define GAP_PERIODS 5
#define SPARE_THREADS 1024 /* that are gone but still known, beyond as many as there are */
#define SPARE_TEXT_BYTES (2 << 20)
#define MODULE_RETRY_NS (10 * NS_PER_SECOND)
#define FIRST_SURVEYS_NS (15 * NS_PER_SECOND)
#define SURVEY_POLL_US 10000
#define BRIEF_TAKE_NS (20 * NS_PER_MS)
#define BRIEF_TAKES_PER_PERIOD 5

/* From the ids of the describer's texts to those of the caller's, for one generation of those. */
struct translation {
	uint32_t *ids;
	size_t count;
	uint64_t generation;
};

struct sampler {
	struct sampler_options options;
	struct sampler_status status;
	struct describer describer;
	char *profile_problem;
	struct scan *scan;
	uint64_t module_due_ns, taken_ns, take;
	uint64_t take_cpu_ns; /* of the last */
	bool may_be_urgent, is_urgent;
	bool has_pid_glob;
	size_t text_limit;

	struct known_thread *threads;
	size_t count, expected; /* the position at which the next of the census probably is */
	struct index by_tid;
	uint32_t *present, *changed; /* positions */
	size_t present_count, changed_count;

	struct translation translation;
	struct thread_sample *samples;
	size_t capacity; /* of those, and of the positions */
};

static void make_room(struct sampler *sampler)
{
	if (sampler->count < sampler->capacity)
		return;
	sampler->capacity = 2 * sampler->count + 1;
	sampler->present = xrealloc(sampler->present, sampler->capacity, sizeof(uint32_t));
	sampler->changed = xrealloc(sampler->changed, sampler->capacity, sizeof(uint32_t));
	sampler->samples = xrealloc(sampler->samples, sampler->capacity, sizeof(*sampler->samples));
}

static size_t find_thread(struct sampler *sampler, uint32_t tid)
{
	size_t cursor = 0, position = sampler->expected;

	if (position < sampler->count && sampler->threads[position].seen.tid == tid)
		return position;
	if (index_next(&sampler->by_tid, tid, &cursor, &position))
		return position;
	make_room(sampler);
	index_add(&sampler->by_tid, tid, sampler->count);
	array_push(sampler->threads, sampler->count)->seen.tid = tid;
	return sampler->count - 1;
}

/* It runs for every thread, and is cheaper than a call of memcmp() on the whole. */
static bool is_same(const struct ot_census_entry *a, const struct ot_census_entry *b)
{
	return a->progress == b->progress && a->started == b->started && a->state == b->state &&
	       a->pid == b->pid && a->uid == b->uid && a->syscall == b->syscall &&
	       !memcmp(a->comm, b->comm, sizeof(a->comm));
}

static void meet_threads(void *context, const struct ot_census_entry *entries, size_t count)
{
	struct sampler *sampler = context;

	array_for_each(entry, entries, count) {
		size_t position = find_thread(sampler, entry->tid);
		struct known_thread *known = &sampler->threads[position];

		sampler->expected = position + 1;
		if (known->take == sampler->take ||
		    (pid_t)entry->pid == sampler->describer.homes.child)
			continue;
		known->take = sampler->take;
		sampler->present[sampler->present_count++] = position;
		if ((!known->is_settled || !is_same(&known->seen, entry)) &&
		    describe_begin(&sampler->describer, known, entry))
			sampler->changed[sampler->changed_count++] = position;
	}
}

static int count_by_module(struct census_taker *taker)
{
	struct client *client __client = client_open_loosely();
	struct ot_census_entry entries[OT_CENSUS_BATCH];
	struct ot_census census = { .buffer = (uintptr_t)entries, .filter = *taker->filter };

	if (!client)
		return -1;
	do {
		if (client_take_census(client, &census))
			return -1;
		taker->seen += census.seen;
		taker->take(taker->context, entries, census.count);
	} while (census.next);
	return 0;
}

/* If the module fails halfway, /proc supplies the threads that it did not. */
static int take_census(struct sampler *sampler, struct census_taker *taker)
{
	enum sampler_kind kind = sampler->options.kind;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (kind == SAMPLER_MODULE ||
	    (kind == SAMPLER_AUTO && now >= sampler->module_due_ns && client_is_offered())) {
		sampler->status.source = "module";
		if (!count_by_module(taker)) {
			scan_close(&sampler->scan);
			return 0;
		}
		if (kind == SAMPLER_MODULE)
			return -1;
		sampler->module_due_ns = now + MODULE_RETRY_NS;
	}
	sampler->status.source = "proc";
	sampler->scan = sampler->scan ?: scan_open();
	if (!sampler->scan)
		return -1;
	taker->seen = 0;
	scan_take(sampler->scan, taker);
	return 0;
}

static void forget_absent_threads(struct sampler *sampler)
{
	size_t kept = 0;

	index_free(&sampler->by_tid);
	array_for_each(known, sampler->threads, sampler->count) {
		if (known->take == sampler->take) {
			index_add(&sampler->by_tid, known->seen.tid, kept);
			sampler->threads[kept++] = *known;
		}
	}
	sampler->count = kept;
}

/* Texts cannot go one by one, so when too many have piled up, all is learnt anew. */
static void bound_memory(struct sampler *sampler)
{
	size_t bytes = sampler->describer.texts.bytes;

	if (!sampler->text_limit && sampler->count)
		sampler->text_limit = 2 * bytes + SPARE_TEXT_BYTES;
	if (sampler->text_limit && bytes > sampler->text_limit) {
		sampler->count = sampler->text_limit = sampler->translation.count = 0;
		index_free(&sampler->by_tid);
		describer_forget_texts(&sampler->describer);
	} else if (sampler->count > 2 * sampler->present_count + SPARE_THREADS) {
		forget_absent_threads(sampler);
	}
}

static void attend_surveys(struct sampler *sampler)
{
	if (!homes_attend(&sampler->describer.homes))
		return;
	array_for_each(known, sampler->threads, sampler->count)
		known->is_settled &= known->program != PROGRAM_ORACLE;
}

static void identify_selected_processes(struct sampler *sampler)
{
	const struct thread_selection *selection = sampler->describer.selection;
	struct sampler_status *status = &sampler->status;

	array_for_each(condition, selection->conditions, selection->condition_count) {
		if (condition->column != THREAD_PID)
			continue;
		if (condition->is_glob)
			sampler->has_pid_glob = true;
		else if (condition->value)
			array_push(status->processes, status->process_count)->identity =
				process_get_identity((pid_t)strtol(condition->value, NULL, 10));
	}
}

/* Runs after the census: a process that still exists then is the one that the census saw. */
static void update_selected_processes(struct sampler *sampler)
{
	struct sampler_status *status = &sampler->status;

	status->have_processes_exited = status->process_count && !sampler->has_pid_glob;
	array_for_each(process, status->processes, status->process_count) {
		if (process->state != PROCESS_REAPED)
			process->state = process_get_state(&process->identity);
		status->have_processes_exited &= process->state != PROCESS_RUNNING;
	}
}

static bool is_reused_pid(const struct sampler_status *status, uint32_t pid)
{
	array_for_each(process, status->processes, status->process_count)
		if (process->state == PROCESS_REAPED && process->identity.pid == (pid_t)pid)
			return true;
	return false;
}

static void update_status(struct sampler *sampler)
{
	const struct describer *describer = &sampler->describer;

	sampler->status.hidden = describer->hidden;
	sampler->status.late_reads = describer->late_reads;
	sampler->status.oracle_problem =
		sampler->profile_problem ?: homes_problem(&describer->homes);
}

static int update_threads(struct sampler *sampler, size_t *seen)
{
	struct describer *describer = &sampler->describer;
	struct census_taker taker = { &describer->filter, meet_threads, sampler, 0 };
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int result;

	bound_memory(sampler);
	attend_surveys(sampler);
	sampler->take++;
	sampler->expected = sampler->present_count = sampler->changed_count = 0;
	result = take_census(sampler, &taker);
	describe_finish(describer, sampler->threads, sampler->changed, sampler->changed_count);
	attend_surveys(sampler);
	update_selected_processes(sampler);
	update_status(sampler);
	*seen = taker.seen;
	sampler->take_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	return result;
}

static void prepare_translation(struct translation *translation, const struct text_pool *from,
				const struct text_pool *to)
{
	size_t valid = to->generation == translation->generation ? translation->count : 0;

	translation->count = from->count + 1;
	translation->ids = xrealloc(translation->ids, translation->count, sizeof(uint32_t));
	memset(translation->ids + valid, 0, (translation->count - valid) * sizeof(uint32_t));
}

static size_t copy_samples(struct sampler *sampler, struct text_pool *texts)
{
	const struct text_pool *own = &sampler->describer.texts;
	struct thread_sample *sample = sampler->samples;
	uint32_t text_columns = 0, *ids;

	for (int column = 0; column < THREAD_COLUMNS; column++)
		if (!thread_columns[column].is_number)
			text_columns |= sampler->describer.columns & COLUMN_BIT(column);
	prepare_translation(&sampler->translation, own, texts);
	ids = sampler->translation.ids;
	array_for_each(position, sampler->present, sampler->present_count) {
		const struct known_thread *known = &sampler->threads[*position];
		const uint32_t *cells = known->sample.cells;

		if (!known->is_selected || is_reused_pid(&sampler->status, known->seen.pid))
			continue;
		*sample = (struct thread_sample){ .is_active = known->sample.is_active,
						  .wait_fingerprint =
							  known->sample.wait_fingerprint };
		sample->cells[THREAD_PID] = cells[THREAD_PID];
		sample->cells[THREAD_TID] = cells[THREAD_TID];
		sample->cells[THREAD_SID] = cells[THREAD_SID];
		sample->cells[THREAD_SERIAL] = cells[THREAD_SERIAL];
		for (uint32_t rest = text_columns; rest; rest &= rest - 1) {
			uint32_t column = __builtin_ctz(rest), id = cells[column];

			if (id && !ids[id])
				ids[id] = text_pool_add(texts, text_pool_get(own, id));
			sample->cells[column] = ids[id];
		}
		sample++;
	}
	sampler->translation.generation = texts->generation;
	return sample - sampler->samples;
}

static uint64_t measure_weight(struct sampler *sampler)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), period = sampler->options.period_ns;
	uint64_t elapsed = sampler->taken_ns ? now - sampler->taken_ns : period;

	sampler->taken_ns = now;
	return elapsed > NS_PER_SECOND && elapsed > GAP_PERIODS * period ? period : elapsed;
}

/* Threads and processes that it starts meanwhile get the ordinary priority. */
static void set_urgency(struct sampler *sampler, bool is_urgent)
{
	struct sched_param lowest = { .sched_priority = is_urgent };

	if (!sampler->may_be_urgent || sampler->is_urgent == is_urgent)
		return;
	sampler->is_urgent = is_urgent;
	sampler->may_be_urgent = !sched_setscheduler(
		0, (is_urgent ? SCHED_FIFO : SCHED_OTHER) | SCHED_RESET_ON_FORK, &lowest);
}

void sampler_stand_by(struct sampler *sampler)
{
	uint64_t brief_ns = MIN(BRIEF_TAKE_NS, sampler->options.period_ns / BRIEF_TAKES_PER_PERIOD);

	set_urgency(sampler, sampler->take_cpu_ns <= brief_ns);
}

int sampler_take(struct sampler *sampler, struct text_pool *texts, struct thread_snapshot *snapshot)
{
	int result;

	*snapshot = (struct thread_snapshot){ .time_ns = clock_ns(CLOCK_REALTIME),
					      .weight_ns = measure_weight(sampler) };
	result = update_threads(sampler, &snapshot->threads_seen);
	set_urgency(sampler, false);
	if (!result) {
		snapshot->count = copy_samples(sampler, texts);
		snapshot->samples = sampler->samples;
	}
	return result;
}

/* So that the first snapshot has the sessions of the instances that are running already. */
static int warm_up(struct sampler *sampler)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FIRST_SURVEYS_NS;
	size_t seen;

	if (update_threads(sampler, &seen))
		return -1;
	while (!sampler->options.skips_warm_up && sampler->describer.homes.child &&
	       clock_ns(CLOCK_MONOTONIC) < deadline) {
		usleep(SURVEY_POLL_US);
		attend_surveys(sampler);
	}
	sampler->describer.late_reads = 0;
	update_status(sampler);
	return 0;
}

struct sampler *sampler_open(const struct sampler_options *options)
{
	static const struct thread_selection active;
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->options = *options;
	/* Whoever used nice or chrt has chosen already. */
	sampler->may_be_urgent =
		sched_getscheduler(0) == SCHED_OTHER && getpriority(PRIO_PROCESS, 0) <= 0;
	if (profiles_load())
		sampler->profile_problem = xstrdup(error_text());
	sampler->describer.selection = options->selection ?: &active;
	sampler->describer.columns = options->columns;
	sampler->describer.homes.may_probe = options->kind != SAMPLER_PROC;
	identify_selected_processes(sampler);
	describer_start(&sampler->describer);
	if (warm_up(sampler))
		sampler_close(&sampler);
	return sampler;
}

const struct sampler_status *sampler_status(const struct sampler *sampler)
{
	return &sampler->status;
}

static void free_sampler(struct sampler *sampler)
{
	set_urgency(sampler, false);
	describer_free(&sampler->describer);
	scan_close(&sampler->scan);
	index_free(&sampler->by_tid);
	free(sampler->profile_problem);
	free(sampler->status.processes);
	free(sampler->threads);
	free(sampler->present);
	free(sampler->changed);
	free(sampler->translation.ids);
	free(sampler->samples);
	free(sampler);
}

void sampler_close(struct sampler **sampler)
{
	if (*sampler)
		free_sampler(*sampler);
	*sampler = NULL;
}
