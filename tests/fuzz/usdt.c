// SPDX-License-Identifier: GPL-2.0
// runs: 500000
/* One operand of a USDT note. What is understood must also compile. */
#include "queries.h"

/* For operands to name. */
int variable = 1;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct binary *binary;
	char *text __free = xstrndup((const char *)data, size);
	struct point point = { .kind = POINT_USDT, .name = "mark", .operand_count = 1 };
	const struct query query = { .keys = { "arg0" }, .key_count = 1 };
	struct point_scope names;

	binary = binary ?: binary_open("/proc/self/exe", 0);
	require(!binary);
	point.operands[0] = operand_parse(text, binary, 0x1000);
	if (point.operands[0].kind == OPERAND_UNAVAILABLE)
		return 0;
	point_scope_init(&names, &point, false);
	require(!try_query(&query, &names.scope, PAIRING_CALL));
	return 0;
}
