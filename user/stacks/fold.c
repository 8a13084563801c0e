// SPDX-License-Identifier: GPL-2.0
#include "stacks/fold.h"

#include <stdio.h>

#include "report/fields.h"
#include "stacks/plan.h"
#include "util/alloc.h"

#define MAX_MARKS 2

struct folding {
	struct probe_spaces *spaces;
	const struct report_probe *probe;
	struct flame *flame;
	size_t depth;
	bool is_cut;
	uint32_t frames[MAX_FIELDS + MAX_MARKS + 2 * (MAX_TRAIL + 1)];
};

static void push(struct folding *folding, const char *name, enum frame_kind kind)
{
	folding->frames[folding->depth++] = flame_frame(folding->flame, name, kind);
}

/* A bare number would say nothing. */
static void push_keys(struct folding *folding, const struct ot_table_spec *table,
		      const struct report_row *row)
{
	struct ot_table_spec keys = *table;
	struct fields fields __fields = { 0 };

	keys.nr_columns -= STACK_KEYS;
	fields = fields_of_row(folding->probe, &keys, row);
	array_for_each(field, fields.field, fields.count) {
		char *named __free = NULL;

		if (field->bytes && field->is_number)
			named = xasprintf("%s=%s", field->name, field->bytes);
		if (field->bytes)
			push(folding, named ?: field->bytes, FRAME_KEY);
	}
}

static void push_stack(struct folding *folding, const struct report_text *text)
{
	struct stack_names names;

	if (!text || !text_is_stack(text))
		return;
	stack_name(folding->spaces, text, &names);
	folding->is_cut |= names.depth && names.frame[names.depth - 1].kind == FRAME_KEY;
	while (names.depth--)
		push(folding, names.frame[names.depth].name, names.frame[names.depth].kind);
}

static struct weight weight_of(const struct flame *flame, const struct ot_table_spec *table,
			       const struct report_row *row)
{
	if (table->kind != OT_TABLE_COUNT)
		return (struct weight){ (uint64_t)row->sum, row->count, row->min, row->max };
	return (struct weight){ .total = row->count *
					 (flame->unit == FLAME_NS ? flame->period_ns : 1) };
}

static uint64_t fold_row(struct folding *folding, const struct ot_table_spec *table,
			 const struct report_row *row)
{
	struct weight weight = weight_of(folding->flame, table, row);
	const struct report_text *kernel = NULL, *user = NULL;
	char state[sizeof(table->name) + sizeof("[]")];

	folding->depth = 0;
	folding->is_cut = false;
	if (table->nr_columns) {
		kernel = report_find_text(folding->probe, row->key[table->nr_columns - 2], false);
		user = report_find_text(folding->probe, row->key[table->nr_columns - 1], false);
		push_keys(folding, table, row);
	}
	snprintf(state, sizeof(state), "[%s]", table->name);
	if (folding->flame->unit == FLAME_NS)
		push(folding, state, FRAME_KEY);
	if (kernel && kernel->flags & OT_TEXT_CLIPPED)
		push(folding, FRAME_CLIPPED, FRAME_KEY);
	push_stack(folding, user);
	push_stack(folding, kernel);
	flame_add(folding->flame, folding->frames, folding->depth, weight);
	return folding->is_cut ? weight.total : 0;
}

uint64_t stacks_fold(struct probe_spaces *spaces, const struct report_probe *probe,
		     struct flame *flame)
{
	struct folding folding = { .spaces = spaces, .probe = probe, .flame = flame };
	uint64_t cut = 0;

	probe_spaces_want_jit(spaces);
	for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++)
		array_for_each(row, probe->table[i].rows, probe->table[i].nr_rows)
			cut += fold_row(&folding, &probe->info.spec.table[i], row);
	return cut;
}
