/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Log-linear buckets: 16 to an octave, so a bucket's middle is within 3.2% of any value in it.
 * Negative values mirror the others, below OT_BUCKET_ZERO.
 *
 * Times are stretched by 1.024 first. That puts octave edges on 1, 2, 4... microseconds, where
 * Oracle's own histograms have them.
 */
#ifndef ORATRACE_BUCKETS_H
#define ORATRACE_BUCKETS_H

#include "oratrace/abi.h"

#define OT_OCTAVE_BITS 4
#define OT_OCTAVE_BUCKETS (1 << OT_OCTAVE_BITS)
#define OT_BUCKET_ZERO 1024
#define OT_BUCKETS (2 * OT_BUCKET_ZERO)
#define OT_VALUE_MAX 0x7fffffffffffffffLL
#define OT_VALUE_MIN (-OT_VALUE_MAX - 1)

/* 0.024 * 2^64, rounded up. */
#define OT_TIME_STRETCH 0x0624dd2f1a9fbe77ULL

static inline __u64 ot_table_stretch(const struct ot_table_spec *table)
{
	return table->flags & OT_TABLE_TIME ? OT_TIME_STRETCH : 0;
}

/* The bucket of a value that is not negative, counted from OT_BUCKET_ZERO. */
static inline __u64 ot_log_bucket(__u64 value, __u64 stretch)
{
	__u64 shift;

	value += (__u64)((unsigned __int128)value * stretch >> 64);
	shift = (63 ^ __builtin_clzll(value | OT_OCTAVE_BUCKETS)) - OT_OCTAVE_BITS;
	return (shift << OT_OCTAVE_BITS) + (value >> shift);
}

/* The first and last linear buckets take all that is outside the range. */
static inline __u64 ot_linear_bucket(const struct ot_table_spec *table, __s64 value)
{
	__u64 steps;

	if (value < table->linear_from)
		return 0;
	steps = ((__u64)value - (__u64)table->linear_from) / (__u64)table->linear_step;
	return 1 + (steps < table->linear_buckets ? steps : table->linear_buckets);
}

static inline __u64 ot_bucket_of(const struct ot_table_spec *table, __s64 value)
{
	if (table->kind == OT_TABLE_LINEAR)
		return OT_BUCKET_ZERO + ot_linear_bucket(table, value);
	if (value < 0)
		return OT_BUCKET_ZERO - 1 - ot_log_bucket(~value, ot_table_stretch(table));
	return OT_BUCKET_ZERO + ot_log_bucket(value, ot_table_stretch(table));
}

static inline __s64 ot_log_bucket_from(__u64 bucket, int is_time)
{
	__u64 octave = bucket >> OT_OCTAVE_BITS, from = bucket;

	if (octave > 60)
		return OT_VALUE_MAX;
	if (octave)
		from = (OT_OCTAVE_BUCKETS + bucket % OT_OCTAVE_BUCKETS) << (octave - 1);
	if (is_time)
		from = from / 128 * 125 + (from % 128 * 125 + 127) / 128;
	return from > OT_VALUE_MAX ? OT_VALUE_MAX : (__s64)from;
}

/* A bucket holds the values from its own bound up to, but without, that of the next. */
static inline __s64 ot_bucket_from(const struct ot_table_spec *table, __u64 bucket)
{
	int is_time = table->flags & OT_TABLE_TIME;

	if (table->kind == OT_TABLE_LINEAR) {
		if (bucket <= OT_BUCKET_ZERO)
			return OT_VALUE_MIN;
		bucket -= OT_BUCKET_ZERO + 1;
		if (bucket > table->linear_buckets)
			return OT_VALUE_MAX;
		return table->linear_from + (__s64)bucket * table->linear_step;
	}
	if (bucket < OT_BUCKET_ZERO) {
		__s64 mirrored = ot_log_bucket_from(OT_BUCKET_ZERO - bucket, is_time);

		return mirrored == OT_VALUE_MAX ? OT_VALUE_MIN : -mirrored;
	}
	return ot_log_bucket_from(bucket - OT_BUCKET_ZERO, is_time);
}

/* Text joins buckets into bars of an octave. Times below 125 ns share a bar. */
static inline __u64 ot_positive_bar_start(const struct ot_table_spec *table, __u64 bucket)
{
	if (table->flags & OT_TABLE_TIME && bucket < ot_log_bucket(125, OT_TIME_STRETCH))
		return 0;
	if (bucket < OT_OCTAVE_BUCKETS)
		return bucket ? 1ULL << (63 ^ __builtin_clzll(bucket)) : 0;
	return bucket - bucket % OT_OCTAVE_BUCKETS;
}

static inline __u64 ot_bar_id(const struct ot_table_spec *table, __u64 bucket)
{
	if (table->kind == OT_TABLE_LINEAR)
		return bucket;
	if (bucket < OT_BUCKET_ZERO)
		return OT_BUCKET_ZERO - 1 -
		       ot_positive_bar_start(table, OT_BUCKET_ZERO - 1 - bucket);
	return OT_BUCKET_ZERO + ot_positive_bar_start(table, bucket - OT_BUCKET_ZERO);
}

/* The first bucket of the bar that holds this one. */
static inline __u64 ot_bar_start(const struct ot_table_spec *table, __u64 bucket)
{
	while (bucket && ot_bar_id(table, bucket - 1) == ot_bar_id(table, bucket))
		bucket--;
	return bucket;
}

/* The first bucket after that bar. */
static inline __u64 ot_bar_end(const struct ot_table_spec *table, __u64 bucket)
{
	while (bucket + 1 < OT_BUCKETS && ot_bar_id(table, bucket + 1) == ot_bar_id(table, bucket))
		bucket++;
	return bucket + 1;
}

/* The nearest-rank percentile of a row with at least one bucket, as its bucket's middle. */
static inline __s64 ot_percentile(const struct ot_table_spec *table, const struct ot_row *row,
				  const struct ot_bucket *bucket, unsigned int percent)
{
	__u64 rank = row->count / 100 * percent + (row->count % 100 * percent + 99) / 100;
	const struct ot_bucket *last = bucket + row->nr_buckets - 1;
	__s64 from, to;

	for (; bucket < last && rank > bucket->count; bucket++)
		rank -= bucket->count;
	from = ot_bucket_from(table, bucket->index);
	to = ot_bucket_from(table, bucket->index + 1) - 1;
	if (from < row->min)
		from = row->min;
	if (to > row->max)
		to = row->max;
	return to < from ? from : from + (__s64)(((__u64)to - (__u64)from) / 2);
}

#endif
