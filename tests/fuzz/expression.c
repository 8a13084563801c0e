// SPDX-License-Identifier: GPL-2.0
// runs: 100000
/* A byte that chooses the probe, then the lines: filter, value, list of keys. */
#include "queries.h"

static const struct {
	struct point point;
	enum pairing pairing;
} probes[] = {
	{ { .kind = POINT_FUNCTION, .name = "work" }, PAIRING_CALL },
	{ { .kind = POINT_FUNCTION, .name = "work" }, PAIRING_APART },
	{ { .kind = POINT_SYSCALL, .name = "read" }, PAIRING_CALL },
	{ { .kind = POINT_IO, .site.spec.source = OT_SOURCE_BLOCK_REQUEST }, PAIRING_REQUEST },
};

static const char *next_line(char **text)
{
	const char *line = strsep(text, "\n");

	return line && *line ? line : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text __free = size ? xstrndup((const char *)data + 1, size - 1) : NULL, *rest = text;
	struct query query = { 0 };
	struct point_scope names;
	size_t probe;

	if (!size)
		return 0;
	probe = data[0] % ARRAY_SIZE(probes);
	query.emits = data[0] & 4;
	query.where = next_line(&rest);
	query.value = next_line(&rest);
	if (query.emits)
		query.value = NULL;
	query.kind = query.value ? OT_TABLE_HISTOGRAM : OT_TABLE_COUNT;
	while (rest && *rest && query.key_count < OT_MAX_COLUMNS) {
		char *end = rest + expression_length(rest);

		query.keys[query.key_count++] = rest;
		rest = end + !!*end;
		*end = '\0';
	}
	point_scope_init(&names, &probes[probe].point, probes[probe].pairing == PAIRING_APART);
	try_query(&query, &names.scope, probes[probe].pairing);
	return 0;
}
