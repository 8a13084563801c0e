// SPDX-License-Identifier: GPL-2.0
// runs: 50000
/* A profile, and the expressions in it, which may refer to each other. */
#include "oracle/profile.h"

#include "queries.h"

static void try_function(const struct profile_function *function)
{
	struct definition *definitions __free =
		xcalloc(function->value_count, sizeof(*definitions));
	struct query query = { .where = function->check };
	struct point_scope names;

	for (size_t i = 0; i < function->value_count; i++)
		definitions[i] = (struct definition){ .name = function->values[i].name,
						      .kind = DEFINED_AS_EXPRESSION,
						      .text = function->values[i].expression };
	for (; function->by[query.key_count]; query.key_count++)
		query.keys[query.key_count] = function->by[query.key_count];
	point_scope_init(&names, &a_function, false);
	try_query(&query,
		  &(struct scope){ .outer = &names.scope,
				   .definitions = definitions,
				   .count = function->value_count },
		  PAIRING_CALL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = open_input(data, size);
	struct profile profile;

	if (!profile_parse(file, "fuzz.ini", &profile)) {
		profile_is_for(&profile, "/u01/app/oracle/bin/oracle");
		array_for_each(function, profile.functions, profile.function_count)
			try_function(function);
	}
	profile_free(&profile);
	fclose(file);
	return 0;
}
