// SPDX-License-Identifier: GPL-2.0
#include "stacks/keys.h"

#include <stdio.h>
#include <string.h>

#include "report/merge.h"
#include "util/alloc.h"

/* Intervals are differences, so a method that is compiled anew must not rename an old stack. */
struct namer {
	struct probe_spaces spaces;
	struct report_probe names; /* only its texts, by the stacks' ids */
};

static struct namer *namers;
static size_t nr_namers;

char *stack_as_key(struct probe_spaces *spaces, const struct report_text *text)
{
	struct stack_names names;
	char *key = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&key, &length));

	stack_name(spaces, text, &names);
	for (size_t i = 0; i < names.depth; i++)
		fprintf(out, "%s%s", i ? " <- " : "", names.frame[i].name);
	if (!names.depth)
		fputs("(none)", out);
	if (text->flags & OT_TEXT_CLIPPED)
		fputs(" " FRAME_CLIPPED, out);
	fclose(out);
	return checked_allocation(key);
}

/* Gives the id under which the probe has the names from now on. */
static uint64_t rename_stack(struct probe_spaces *spaces, struct report_probe *names,
			     struct report_probe *probe, const struct report_text *stack)
{
	struct report_text named = { .id = stack->id };

	if (!report_find_text(names, stack->id, false)) {
		char *key __free = stack_as_key(spaces, stack);

		named.bytes = key;
		named.length = strlen(key);
		report_set_text(names, &named);
	}
	named = *report_find_text(names, stack->id, false);
	named.id = ot_text_id(named.bytes, named.length, 0);
	if (!report_find_text(probe, named.id, false))
		report_set_text(probe, &named);
	return named.id;
}

static void name_table(struct probe_spaces *spaces, struct report_probe *names,
		       struct report_probe *probe, unsigned int table)
{
	const struct ot_table_spec *spec = &probe->info.spec.table[table];
	bool any = false;

	array_for_each(row, probe->table[table].rows, probe->table[table].nr_rows) {
		for (unsigned int i = 0; i < spec->nr_columns; i++) {
			const struct report_text *text =
				report_find_text(probe, row->key[i], false);

			if (spec->column[i].type != OT_COLUMN_TEXT || !text || !text_is_stack(text))
				continue;
			row->key[i] = rename_stack(spaces, names, probe, text);
			any = true;
		}
	}
	/* Distinct blocks do not add up. */
	if (any && spec->kind != OT_TABLE_BLOCKS)
		table_merge_equal_rows(&probe->table[table]);
}

static void name_tables(struct probe_spaces *spaces, struct report_probe *names,
			struct report_probe *probe)
{
	probe_spaces_want_jit(spaces);
	for (unsigned int table = 0; table < probe->info.spec.nr_tables; table++)
		name_table(spaces, names, probe, table);
}

void stack_keys_name_with(struct probe_spaces *spaces, struct report_probe *probe)
{
	struct report names __report = { 0 };

	name_tables(spaces, report_add_probe(&names, &probe->info), probe);
}

static struct namer *namer_of(uint32_t probe)
{
	array_for_each(namer, namers, nr_namers)
		if (namer->spaces.probe == probe)
			return namer;
	array_push(namers, nr_namers)->spaces.probe = probe;
	return &namers[nr_namers - 1];
}

static bool has_stacks(const struct report_probe *probe)
{
	array_for_each(text, probe->texts, probe->nr_texts)
		if (text_is_stack(text))
			return true;
	return false;
}

void stack_keys_name(struct client *client, struct report_probe *probe)
{
	struct namer *namer;

	if (!has_stacks(probe))
		return;
	namer = namer_of(probe->info.id);
	namer->spaces.client = client;
	name_tables(&namer->spaces, &namer->names, probe);
}
