// SPDX-License-Identifier: GPL-2.0
// runs: 30000
/* The two ends of a period of history, a line each. */
#include "history/period.h"

#include <string.h>

#include "fuzz.h"

#define NOW_MS 1900000000000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text __free = xstrndup((const char *)data, size), *to = text;
	const char *from = strsep(&to, "\n");
	struct period period;

	/* A zone with summer time, which needs no file. */
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 0);
	if (!period_parse(*from ? from : NULL, to, *from && to ? 0 : 3600000, NOW_MS, &period))
		free(period_text(period));
	return 0;
}
