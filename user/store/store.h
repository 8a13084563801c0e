/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing recordings: a folder of SQLite files, as docs/recordings.md describes them. Every time
 * is the caller's: the store reads no clock.
 */
#ifndef ORACTL_STORE_STORE_H
#define ORACTL_STORE_STORE_H

#include <stdbool.h>
#include <stdint.h>

#include "flame/model.h"
#include "report/model.h"
#include "threads/sample.h"

#define STORE_DEFAULT_FOLDER "/var/lib/oratrace"
#define STORE_PERIOD_MS 15000 /* of histograms */
#define STORE_STACKS_PROBE "stacks"
#define STORE_LEAST_SIZE (4 << 20)

/* A limit of 0 is none. */
struct store_options {
	const char *folder; /* made if it is missing */
	const char *host; /* NULL for this one's name */
	uint64_t keep_ms;
	uint64_t max_bytes; /* at least STORE_LEAST_SIZE */
	uint64_t min_free_bytes;
	bool has_default_floor; /* in place of that: 1 GiB, or a tenth of a smaller filesystem */
	bool csv;
};

struct store_tick {
	struct thread_snapshot snapshot; /* of the active threads */
	const struct text_pool *texts;
	const char *sampler; /* these two as in struct sampler_status */
	uint32_t hidden;
	int64_t remaining_ns; /* from the snapshot to the end of the time that it stands for */
};

/* An outermost key frame such as "pid=123" is stored as the stack's process. */
#define STORE_PID_FRAME "pid="

struct store_notice {
	int64_t time_ms;
	const char *kind, *message;
	const char *probe; /* these three may be NULL or 0 */
	uint32_t pid;
	uint64_t latency_ns;
};

struct store;

/* Gives NULL if the folder is unfit, or another recorder has it. */
struct store *store_open(const struct store_options *options);

/* Commits, and leaves the last file finished. Gives what store_commit() would. */
int store_close(struct store **pointer);

/*
 * Sets the wall time at which the host booted, from which ages are measured. Call it before adding
 * anything, and after each step of the wall clock. It ends the current file.
 */
void store_set_boot_time(struct store *store, int64_t boot_time_ms);

/*
 * Ticks choose the file: a new one begins with each hour, and when their time goes back. All else
 * goes to the file of the last tick, or, if it is too late for that, to a backfill file of its own
 * hour. A failure drops what was added since the last commit and what is added before the next,
 * which tells of it.
 */
void store_add_tick(struct store *store, const struct store_tick *tick);
void store_add_notice(struct store *store, const struct store_notice *notice);

/* The flame has start_ns, elapsed_ns and period_ns. */
void store_add_stacks(struct store *store, const struct flame *flame);

/*
 * Adds an interval that ends at report->time_ns to the period of its middle. One that spans several
 * periods is divided among them in proportion to time, as is such a flame.
 */
void store_add_interval(struct store *store, const struct report *report);

/*
 * Makes what was added safe from a kill, and applies the limits, with ages counted from now_ms.
 * After a failure, such as a full disk, go on adding: the store resumes as soon as it can.
 */
int store_commit(struct store *store, int64_t now_ms);

#endif
