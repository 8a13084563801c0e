// SPDX-License-Identifier: GPL-2.0
/* The smaller of the memory targets; tests/bench/tables.c has them all. */
#include "core_footprint.h"
#include "core_test.h"

static void ten_thousand_scattered_blocks_fit_in_4_mib(void **state)
{
	(void)state;
	for (int bigfile = 0; bigfile < 2; bigfile++) {
		struct database database = { BLOCKS_PER_TIB, 10000, 40000, bigfile };
		struct footprint footprint = blocks_footprint(&database, 64);

		assert_true(footprint.exact);
		assert_in_range(footprint.bytes, 1, 4 * MIB);
	}
}

static void two_hundred_events_on_512_cpus_fit_in_128_mib(void **state)
{
	struct footprint footprint = waits_footprint(200, 512);

	(void)state;
	assert_true(footprint.exact);
	assert_in_range(footprint.bytes, 1, 128 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_thousand_scattered_blocks_fit_in_4_mib),
		cmocka_unit_test(two_hundred_events_on_512_cpus_fit_in_128_mib),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
