/* SPDX-License-Identifier: GPL-2.0 */
/* What libFuzzer's targets share. A line "// runs: N" in each says how many inputs it gets. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline FILE *open_input(const void *data, size_t size)
{
	return checked_allocation(fmemopen((void *)data, size, "r"));
}

/* For what must not fail, whatever the input was. */
static inline void require(int result)
{
	if (!result)
		return;
	fprintf(stderr, "%s\n", error_text());
	abort();
}

#endif
