/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded random values, and rows that are filled as the module fills them. */
#ifndef TESTS_REPORT_HARNESS_H
#define TESTS_REPORT_HARNESS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "oratrace/buckets.h"
#include "report/model.h"
#include "util/alloc.h"

/* cmocka has one of its own. */
#undef fail
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t random_word(void)
{
	static unsigned short seed[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(seed);

	return high << 32 | (uint32_t)jrand48(seed);
}

static inline uint64_t random_below(uint64_t limit)
{
	return random_word() % limit;
}

/* Of either sign, and as likely in one octave as in another. */
static inline int64_t random_value(void)
{
	return (int64_t)random_word() >> random_below(64);
}

struct tally {
	struct ot_row row;
	struct ot_bucket buckets[OT_BUCKETS];
	__int128 sum;
};

static inline void tally_add(struct tally *tally, const struct ot_table_spec *table, int64_t value)
{
	struct ot_row *row = &tally->row;
	struct ot_bucket *at = tally->buckets, *end = at + row->nr_buckets;
	uint64_t index = ot_bucket_of(table, value);

	row->min = row->count && row->min < value ? row->min : value;
	row->max = row->count && row->max > value ? row->max : value;
	row->count++;
	tally->sum += value;
	row->sum_low = (uint64_t)tally->sum;
	row->sum_high = (int64_t)(tally->sum >> 64);
	if (!table_has_histogram(table))
		return;
	while (at < end && at->index < index)
		at++;
	if (at == end || at->index != index) {
		memmove(at + 1, at, (end - at) * sizeof(*at));
		*at = (struct ot_bucket){ .index = index };
		row->nr_buckets++;
	}
	at->count++;
}

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text);
}

#endif
