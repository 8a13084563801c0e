/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one file holds of a period, for archive_visit(). Ids of texts are the archive's. What a
 * taker is given has been checked whole, and lasts for the call.
 */
#ifndef ORACTL_STORE_READ_H
#define ORACTL_STORE_READ_H

#include "report/fields.h"
#include "store/archive.h"
#include "store/store.h"
#include "threads/selection.h"

struct stored_coverage {
	struct period period; /* not cut to the one that was asked for */
	uint32_t hidden; /* as in struct sampler_status */
};

void store_read_coverage(struct source *source, struct period period,
			 void (*take)(void *context, const struct stored_coverage *coverage),
			 void *context);

/* A snapshot for each tick, with the selected samples. An archive serves one selection. */
void store_read_ticks(struct source *source, struct period period,
		      const struct thread_selection *selection,
		      void (*take)(void *context, const struct thread_snapshot *snapshot),
		      void *context);

/* The file's threads, each with the columns that say who it is. They last for the visit. */
const struct thread_sample *store_read_threads(struct source *source, size_t *count);

void store_read_notices(struct source *source, struct period period,
			void (*take)(void *context, const struct store_notice *notice),
			void *context);

/* The spans whose counts are shares of a late reading of a probe. They are not cut to @period. */
void store_read_interpolations(struct source *source, struct period period,
			       void (*take)(void *context, const char *probe, struct period span),
			       void *context);

#define DEEPEST_STORED_STACK 4096

struct stored_call {
	uint32_t caller; /* a lower id, or 0 */
	uint32_t name;
	uint16_t kind; /* enum frame_kind */
	uint16_t depth; /* 1 for an outermost one */
};

/* By id, so the first is no call. They last for the visit. */
const struct stored_call *store_read_calls(struct source *source, size_t *count);

struct stored_stacks {
	struct period period;
	uint64_t sample_ns;
	struct stored_stack {
		uint32_t call, pid;
		uint64_t samples;
	} *stacks;
	size_t count;
};

void store_read_stacks(struct source *source, struct period period,
		       void (*take)(void *context, const struct stored_stacks *stacks),
		       void *context);

/* These two have no padding, and equal ones are equal in their bytes, whatever their files. */
struct stored_table {
	int64_t linear_from, linear_step;
	uint32_t probe, name;
	uint16_t linear_buckets;
	uint16_t is_main; /* it has the name of its probe's first */
	uint16_t kind, flags; /* as in struct ot_table_spec */
};

struct stored_series {
	struct stored_table table;
	uint32_t is_hidden, nr_keys;
	struct stored_key {
		uint32_t name, value;
		uint32_t is_number; /* the value is that of a 64-bit number, or 0 */
	} keys[MAX_FIELDS];
};

/* A period of STORE_PERIOD_MS counts where its middle is. */
struct stored_probe_period {
	int64_t middle_ms;
	uint32_t probe;
	uint64_t covered_ms, paused_ms, hits;
};

struct series_reader {
	void (*take_period)(void *context, const struct stored_probe_period *period);
	void (*take_loss)(void *context, uint32_t probe, enum ot_loss cause, uint64_t count);
	/* The row to which the numbers of that time are to be added, or NULL. */
	struct report_row *(*sum_for)(void *context, const struct stored_series *series,
				      int64_t middle_ms);
};

void store_read_series(struct source *source, struct period period,
		       const struct series_reader *reader, void *context);

#endif
