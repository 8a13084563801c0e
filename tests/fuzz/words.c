// SPDX-License-Identifier: GPL-2.0
// runs: 500000
/* The values of options. */
#include "compile/query.h"
#include "fuzz.h"
#include "util/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text __free = xstrndup((const char *)data, size);
	uint64_t number;
	int64_t value;

	if (!parse_duration(text, &number))
		require(number ? 0 : fail("a duration of 0"));
	if (!parse_count(text, &number))
		require(number ? 0 : fail("a count of 0"));
	expression_constant(text, &value);
	return 0;
}
