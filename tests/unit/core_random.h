/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded random numbers. Each thread of each source file has its own sequence. */
#ifndef TESTS_CORE_RANDOM_H
#define TESTS_CORE_RANDOM_H

#include "host_platform.h"
#include "oratrace/names.h"

static __thread u64 seed = 1;

static inline u64 random_word(void)
{
	seed += OT_HASH_FACTOR;
	return ot_hash_mix(ot_hash_mix(0, seed), seed >> 17);
}

static inline u64 random_below(u64 bound)
{
	return random_word() % bound;
}

/* Of any sign and size, and often at an edge. */
static inline s64 random_value(void)
{
	u64 magnitude = random_below(4) ? random_word() >> random_below(64) :
					  (1ULL << random_below(64)) - random_below(2);

	return random_below(4) ? magnitude : ~magnitude;
}

#endif
