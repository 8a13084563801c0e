// SPDX-License-Identifier: GPL-2.0
/*
 * Records an invented database through the store: incident FOLDER START SECONDS SESSIONS
 *
 * SESSIONS are active on average, of five times as many that come and go. The disks are slow from
 * 35% to 55% of the time, row locks pile up meanwhile, and 2% of the time is a gap. It prints its
 * own tally as JSON.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oratrace/buckets.h"
#include "report/merge.h"
#include "store/store.h"
#include "util/alloc.h"
#include "util/json.h"
#include "util/units.h"

#define STATEMENTS 20000
#define DATA_FILES 200
#define DISKS 4
#define FUNCTIONS 400
#define LIFETIME_SECONDS 600
#define EVENTS_PER_ROW 150 /* drawn in a period; each stands for many */
#define STACK_SECONDS 5

enum {
	CPU,
	READ,
	COMMIT,
	ROW_LOCK
};

static struct wait {
	const char *name, *state, *syscall, *wchan;
	double usual, in_trouble; /* its share of the usual activity */
	double us, slow_us; /* its median */
	uint64_t samples, events;
} waits[] = {
	{ ON_CPU, "R", NULL, NULL, 0.42, 0.36, 0, 0, 0, 0 },
	{ "db file sequential read", "D", "pread64", "submit_bio_wait", 0.27, 1.25, 450, 9000, 0,
	  0 },
	{ "log file sync", "S", "semtimedop", "do_semtimedop", 0.10, 0.55, 1100, 24000, 0, 0 },
	{ "enq: TX - row lock contention", "S", "semtimedop", "do_semtimedop", 0.01, 1.5, 9000, 6e5,
	  0, 0 },
	{ "db file scattered read", "D", "pread64", "submit_bio_wait", 0.06, 0.14, 1800, 15000, 0,
	  0 },
	{ "direct path read", "D", "io_getevents", "read_events", 0.05, 0.08, 2500, 12000, 0, 0 },
	{ "buffer busy waits", "S", "semtimedop", "do_semtimedop", 0.02, 0.16, 90, 3000, 0, 0 },
	{ "log file parallel write", "D", "io_getevents", "read_events", 0.02, 0.04, 700, 16000, 0,
	  0 },
	{ "cursor: pin S", "S", "nanosleep", "hrtimer_nanosleep", 0.02, 0.02, 1000, 1000, 0, 0 },
	{ "latch: shared pool", "S", "semop", "do_semtimedop", 0.01, 0.02, 60, 60, 0, 0 },
	{ "SQL*Net more data to client", "S", "write", "sk_stream_wait_memory", 0.01, 0.01, 30, 30,
	  0, 0 },
	{ "control file sequential read", "D", "pread64", "submit_bio_wait", 0.01, 0.01, 300, 5000,
	  0, 0 },
};

static const char *const paths[][9] = {
	{ "opiexe", "updexe", "qerupFetch", "qertbFetchByRowID", "kdsgrp", "ktrgtc2", "kcbgtcr" },
	{ "opifch2", "qergsFetch", "qerhjFetch", "qertbFetch", "kdsttgr", "ktrget2", "kcbgtcr" },
	{ "opifch2", "qerjotFetch", "qerixFetch", "kdifxs", "ktrget2", "kcbgtcr", "kcbzib" },
	{ "opiexe", "kkxexe", "peicnt", "plsql_run", "pfrrun", "lnxadd" },
	{ "opiosq0", "kksParseCursor", "kksfbc", "kglget", "kghalo" },
	{ "opiexe", "ktcCommitTxn", "kcrfw_redo_gen" },
};

static struct text_pool texts;
static uint32_t statements[STATEMENTS], files[DATA_FILES];
static uint64_t statement_samples[STATEMENTS], ticks, stack_samples;

static size_t below(size_t limit)
{
	return (size_t)lrand48() % limit;
}

/* A few are common, and most are rare. */
static size_t skewed(size_t limit)
{
	return (size_t)pow((double)limit + 1, drand48()) - 1;
}

static double bell(void)
{
	return 2 * (drand48() + drand48() + drand48()) - 3;
}

static uint32_t numbered(const char *format, size_t number)
{
	char text[100];

	snprintf(text, sizeof(text), format, number);
	return text_pool_add(&texts, text);
}

static void log_on(struct thread_sample *session, size_t slot)
{
	static const char *const users[] = { "SHOP", "SHOP", "SHOP", "BATCH", "REPORTS" };
	static uint32_t pid = 4000;
	uint32_t *cells = session->cells;

	cells[THREAD_PID] = cells[THREAD_TID] = pid += 1 + below(9);
	cells[THREAD_SID] = 10 + slot;
	cells[THREAD_SERIAL] = 1 + below(65000);
	cells[THREAD_USER] = text_pool_add(&texts, "oracle");
	cells[THREAD_COMM] = numbered("oracle_%zu_or", pid);
	cells[THREAD_CMDLINE] =
		text_pool_add(&texts, slot % 8 ? "oracleorcl (LOCAL=NO)" : "oracledwh (LOCAL=NO)");
	cells[THREAD_INSTANCE] = text_pool_add(&texts, slot % 8 ? "orcl" : "dwh");
	cells[THREAD_DB_USER] = text_pool_add(&texts, users[slot % ARRAY_SIZE(users)]);
}

static void work(struct thread_sample *sample, struct wait *wait)
{
	size_t statement = skewed(STATEMENTS);
	uint32_t *cells = sample->cells;
	char stack[200];

	if (wait == &waits[ROW_LOCK] && below(10))
		statement = 77 + !below(5);
	else if (wait != &waits[CPU] && !below(3))
		statement = wait - waits;
	snprintf(stack, sizeof(stack), "do_syscall_64;__x64_sys_%s;%s", wait->syscall ?: "",
		 wait->wchan ?: "");
	cells[THREAD_STATE] = text_pool_add(&texts, wait->state);
	cells[THREAD_WAIT] = cells[THREAD_EVENT] = text_pool_add(&texts, wait->name);
	cells[THREAD_SYSCALL] = text_pool_add(&texts, wait->syscall);
	cells[THREAD_WCHAN] = text_pool_add(&texts, wait->wchan);
	cells[THREAD_KSTACK] = wait->wchan ? text_pool_add(&texts, stack) : 0;
	cells[THREAD_FILE] = *wait->state == 'D' ? files[skewed(DATA_FILES)] : 0;
	cells[THREAD_SQL] = wait == &waits[COMMIT] ? 0 : statements[statement];
	statement_samples[statement] += !!cells[THREAD_SQL];
	wait->samples++;
}

static void add_stack(struct flame *flame, const struct thread_sample *sample)
{
	const char *const *path = paths[skewed(ARRAY_SIZE(paths))];
	static const char *const trunk[] = { "main",   "opidrv", "opiino",
					     "opitsk", "ttcpip", "opiodr" };
	uint32_t frames[32], *next = frames;
	char name[100];

	sprintf(name, STORE_PID_FRAME "%u", sample->cells[THREAD_PID]);
	*next++ = flame_frame(flame, name, FRAME_KEY);
	*next++ = flame_frame(flame, "oracle_*_or", FRAME_KEY);
	array_for_each(function, trunk, ARRAY_SIZE(trunk))
		*next++ = flame_frame(flame, *function, FRAME_USER);
	for (int depth = 0; path[depth] && (depth < 2 || below(9)); depth++)
		*next++ = flame_frame(flame, path[depth], FRAME_USER);
	sprintf(name, "kx%zu", skewed(FUNCTIONS));
	if (!below(8)) {
		*next++ = flame_frame(flame, "do_syscall_64", FRAME_KERNEL);
		*next++ = flame_frame(flame, below(3) ? "vfs_read" : "do_semtimedop", FRAME_KERNEL);
	} else if (below(2)) {
		*next++ = flame_frame(flame, name, FRAME_USER);
	}
	flame_add(flame, frames, next - frames, (struct weight){ .total = 1 });
	stack_samples++;
}

static struct report_probe *add_probe(struct report *report, const char *name, const char *first,
				      const char *second)
{
	struct report_probe *probe = array_push(report->probes, report->nr_probes);
	struct ot_table_spec *table = probe->info.spec.table;

	*table = (struct ot_table_spec){ "latency", .kind = OT_TABLE_HISTOGRAM,
					 .flags = OT_TABLE_TIME, .nr_columns = 2 };
	strcpy(probe->info.spec.name, name);
	strcpy(table->column[0].name, first);
	strcpy(table->column[1].name, second);
	table->column[0].type = table->column[1].type = OT_COLUMN_TEXT;
	probe->info.spec.nr_tables = 1;
	probe->elapsed_ns = STORE_PERIOD_MS * NS_PER_MS;
	return probe;
}

/* Gives the number of events. In trouble, most of them are slow and the rest are as usual. */
static uint64_t add_row(struct report_probe *probe, const char *first, const char *second,
			const struct wait *wait, double trouble, uint64_t each)
{
	struct report_row *row = array_push(probe->table[0].rows, probe->table[0].nr_rows);
	const char *keys[] = { first, second };

	for (int i = 0; i < 2; i++) {
		row->key[i] = text_pool_add(&texts, keys[i]);
		report_set_text(probe, &(struct report_text){ row->key[i], 0, strlen(keys[i]),
							      (char *)keys[i] });
	}
	for (int i = 0; i < EVENTS_PER_ROW; i++) {
		double us = drand48() < 0.8 * trouble ? wait->slow_us : wait->us;
		int64_t ns = (int64_t)(1000 * us * exp(0.6 * bell()));
		struct ot_bucket bucket = { ot_bucket_of(probe->info.spec.table, ns), each };

		report_row_add(row, &(struct report_row){ .count = each,
							  .sum = (__int128)ns * each,
							  .min = ns,
							  .max = ns,
							  .nr_buckets = 1,
							  .buckets = &bucket });
	}
	probe->info.status.hits += row->count;
	return row->count;
}

static void add_histograms(struct store *store, int64_t second, double trouble)
{
	struct report report __report = { .time_ns = second * NS_PER_SECOND, .is_interval = true };
	struct report_probe *probe = add_probe(&report, "waits", "instance", "event");

	for (struct wait *wait = &waits[READ]; wait < waits + ARRAY_SIZE(waits); wait++) {
		uint64_t each = 1 + (uint64_t)(5e5 * wait->usual / wait->us);

		wait->events += add_row(probe, "orcl", wait->name, wait, trouble, each);
		wait->events += add_row(probe, "dwh", wait->name, wait, trouble, 1 + each / 8);
	}
	probe = add_probe(&report, "blockio", "device", "op");
	for (int disk = 0; disk < DISKS; disk++) {
		const char name[] = { 's', 'd', (char)('b' + disk), '\0' };

		add_row(probe, name, "read", &waits[READ], disk ? 0 : trouble, 200 >> disk);
		add_row(probe, name, "write", &waits[COMMIT], disk ? 0 : trouble, 40 >> disk);
	}
	store_add_interval(store, &report);
}

/* From 0 to 1 and back, with that much of a slope at either end. */
static double swell(double progress, double from, double to, double slope)
{
	return fmin(fmax(fmin(progress - from, to - progress) / slope, 0), 1);
}

struct database {
	struct store *store;
	struct thread_sample *sessions, *active;
	size_t mean, count;
	struct flame flame;
};

static void add_second(struct database *db, int64_t second, double progress)
{
	double usual = 0.72 * (double)db->mean * (1 + 0.12 * sin(40 * progress) + 0.08 * bell());
	struct store_tick tick = { .snapshot = { second * NS_PER_SECOND, NS_PER_SECOND, db->active,
						 0, db->count },
				   .texts = &texts,
				   .sampler = "module" };
	size_t slot = below(db->count);

	array_for_each(wait, waits, ARRAY_SIZE(waits)) {
		double trouble = wait == &waits[ROW_LOCK] ? swell(progress, 0.4, 0.56, 0.08) :
							    swell(progress, 0.35, 0.55, 0.02);
		double share = wait->usual + trouble * (wait->in_trouble - wait->usual);

		for (size_t left = (size_t)(usual * share + drand48());
		     left && tick.snapshot.count < db->count; left--) {
			struct thread_sample *sample = &db->active[tick.snapshot.count++];

			slot = (slot + 1) % db->count;
			if (!below(LIFETIME_SECONDS / 5) && slot % 16)
				log_on(&db->sessions[slot], slot);
			*sample = db->sessions[slot];
			work(sample, wait);
			if (wait == &waits[CPU])
				add_stack(&db->flame, sample);
		}
	}
	store_add_tick(db->store, &tick);
	ticks++;
	db->flame.elapsed_ns += NS_PER_SECOND;
	if (second % (STORE_PERIOD_MS / 1000) == 0)
		add_histograms(db->store, second, swell(progress, 0.35, 0.55, 0.02));
}

static void add_stacks(struct database *db, int64_t second)
{
	db->flame.period_ns = NS_PER_SECOND;
	db->flame.start_ns = second * NS_PER_SECOND - db->flame.elapsed_ns;
	store_add_stacks(db->store, &db->flame);
	flame_free(&db->flame);
}

static bool is_in_gap(int64_t done, int64_t seconds)
{
	return done > seconds * 80 / 100 && done <= seconds * 82 / 100;
}

static int record(struct database *db, int64_t start, int64_t seconds)
{
	for (int64_t done = 1; done <= seconds; done++) {
		double progress = (double)done / (double)seconds;
		int64_t second = start + done;

		if (is_in_gap(done, seconds))
			continue;
		add_second(db, second, progress);
		if (second % STACK_SECONDS == 0 || done == seconds || is_in_gap(done + 1, seconds))
			add_stacks(db, second);
		if (done == seconds * 37 / 100 || done == seconds * 45 / 100)
			store_add_notice(db->store, &(struct store_notice){
							    1000 * second, "slow",
							    "a write to sdb took 1.20 s", "blockio",
							    4001, 1200 * NS_PER_MS });
		if (second % 60 == 0 && store_commit(db->store, 1000 * second))
			return -1;
	}
	return store_close(&db->store);
}

static void print_tally(void)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_integer(&json, "ticks", ticks);
	json_integer(&json, "stacks", stack_samples);
	json_begin_object(&json, "wait");
	array_for_each(wait, waits, ARRAY_SIZE(waits))
		json_integer(&json, wait->name, wait->samples);
	json_end_object(&json);
	json_begin_object(&json, "events");
	for (size_t i = READ; i < ARRAY_SIZE(waits); i++)
		json_integer(&json, waits[i].name, waits[i].events);
	json_end_object(&json);
	json_begin_object(&json, "sql");
	for (size_t i = 0; i < STATEMENTS; i++)
		if (statement_samples[i])
			json_integer(&json, text_pool_get(&texts, statements[i]),
				     statement_samples[i]);
	json_end_object(&json);
	json_end_object(&json);
}

int main(int argc, char **argv)
{
	struct database db = { 0 };

	if (argc != 5) {
		notice("usage: incident FOLDER START SECONDS SESSIONS");
		return 2;
	}
	srand48(1);
	array_for_each(statement, statements, STATEMENTS) {
		char id[14] = "";

		for (int i = 0; i < 13; i++)
			id[i] = "0123456789abcdfghjkmnpqrstuvwxyz"[below(i ? 32 : 16)];
		*statement = text_pool_add(&texts, id);
	}
	for (size_t i = 0; i < DATA_FILES; i++)
		files[i] = numbered("/u02/oradata/data%03zu.dbf", i);
	db.mean = strtoul(argv[4], NULL, 10);
	db.count = 5 * db.mean;
	db.sessions = xcalloc(db.count, sizeof(*db.sessions));
	db.active = xcalloc(db.count, sizeof(*db.active));
	for (size_t slot = 0; slot < db.count; slot++)
		log_on(&db.sessions[slot], slot);
	db.store = store_open(&(struct store_options){ .folder = argv[1], .host = "db1" });
	if (!db.store || record(&db, strtoll(argv[2], NULL, 10), strtoll(argv[3], NULL, 10))) {
		notice("%s", error_text());
		return 1;
	}
	print_tally();
	return 0;
}
