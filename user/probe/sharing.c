// SPDX-License-Identifier: GPL-2.0
#include "probe/sharing.h"

#include <string.h>

#include "compile/lexer.h"
#include "util/alloc.h"

/* They say who did what and for how long, and none can hold a user's data or an address. */
static const char *const harmless_names[] = {
	/* Any event */
	"pid", "tid", "comm", "cpu", "func", "now", "latency", "queued", "blocked",
	/* I/O */
	"device", "op", "bytes", "size", "offset", "result", "fd",
	/* Oracle */
	"instance", "event", "event_id", "wait_time", "wait_us", "sid", "serial", "container",
	"sql", "sql_id", "sql_hash", "kind", "tablespace", "file", "rdba", "object", "data_object",
	"block_type",
	/* Functions of those */
	"hex", "contains", "startswith"
};

static bool is_harmless_name(const struct token *token)
{
	array_for_each(name, harmless_names, ARRAY_SIZE(harmless_names))
		if (token_is(token, *name))
			return true;
	return false;
}

static bool is_harmless(const char *expression)
{
	for (struct token token = token_at(expression ?: ""); token.kind != TOKEN_END;
	     token = token_after(&token))
		if (token.kind == TOKEN_NAME && !is_harmless_name(&token))
			return false;
	return true;
}

/* A column is named by its expression, unless that had to be cut. */
static bool has_harmless_keys(const struct ot_table_spec *table)
{
	array_for_each(column, table->column, table->nr_columns)
		if (strlen(column->name) == sizeof(column->name) - 1 || !is_harmless(column->name))
			return false;
	return true;
}

/* A harmless name can stand for text: at opiprs, sql is the statement itself. */
static bool copies_memory(const struct plan_site *site)
{
	array_for_each(program, site->programs, OT_PHASES)
		if (ot_program_copies_memory(program->insns, program->count))
			return true;
	return false;
}

bool plan_may_be_shared(const struct plan *plan, const struct request *request)
{
	for (unsigned int i = 0; i < plan->spec.nr_tables; i++)
		if (!has_harmless_keys(&plan->spec.table[i]))
			return false;
	array_for_each(site, plan->sites, plan->site_count)
		if (copies_memory(site))
			return false;
	return is_harmless(request->where) && is_harmless(request->hist) &&
	       is_harmless(request->sum);
}
