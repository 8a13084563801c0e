// SPDX-License-Identifier: GPL-2.0
// runs: 60000
/* A seed for a valid program, then changes to it of three bytes each: instruction, place, value. */
#include "core_compare.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ot_insn insns[MOST_INSNS];
	unsigned int count;
	u32 first;

	if (size < sizeof(first))
		return 0;
	memcpy(&first, data, sizeof(first));
	seed = first;
	count = 1 + random_below(MOST_INSNS);
	grow_program(insns, count, EVERYTHING);
	for (size_t at = 0; at < sizeof(fake.memory); at += OT_PAGE_SIZE / 4)
		memset(fake.memory + at, random_below(3), OT_PAGE_SIZE / 4);
	for (size_t at = sizeof(first); at + 3 <= size; at += 3)
		((u8 *)&insns[data[at] % count])[data[at + 1] % sizeof(*insns)] = data[at + 2];
	run_if_accepted(insns, count);
	return 0;
}
