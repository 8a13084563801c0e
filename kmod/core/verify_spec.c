// SPDX-License-Identifier: GPL-2.0
#include "core/verifier.h"

#define PROBE_FLAGS                                                          \
	(OT_PROBE_PERSISTENT | OT_PROBE_DESCENDANTS | OT_PROBE_NOT_CREATOR | \
	 OT_PROBE_GROUPED_ONLY | OT_PROBE_UNGOVERNED | OT_PROBE_SHARED)

#define string_valid(array) ot_string_valid(array, sizeof(array))

bool ot_string_valid(const char *string, size_t size)
{
	return strnlen(string, size) < size;
}

/* A probe's name goes into the kernel log and into commands that people paste. */
static bool name_valid(const char *name)
{
	if (!name[0] || !ot_string_valid(name, OT_NAME_SIZE))
		return false;
	for (; *name; name++)
		if (*name <= ' ' || *name > '~')
			return false;
	return true;
}

static bool linear_range_valid(const struct ot_table_spec *table)
{
	s64 span, end;

	if (table->kind != OT_TABLE_LINEAR)
		return !table->linear_buckets && !table->linear_from && !table->linear_step;
	return table->linear_step > 0 && table->linear_buckets &&
	       table->linear_buckets <= OT_MAX_LINEAR_BUCKETS &&
	       !__builtin_mul_overflow(table->linear_step, (s64)table->linear_buckets, &span) &&
	       !__builtin_add_overflow(table->linear_from, span, &end);
}

static const char *verify_table(const struct ot_table_spec *table)
{
	if (!string_valid(table->name) || !string_valid(table->note))
		return "a table's name or note has no end";
	if (table->kind >= OT_TABLE_KINDS || table->flags & ~OT_TABLE_TIME)
		return "a table's kind or flags are unknown";
	if (table->nr_columns > OT_MAX_COLUMNS)
		return "a table has too many columns";
	if (!table->scale || (table->kind == OT_TABLE_BLOCKS && table->scale != 1))
		return "a table's scale is out of range";
	if (!linear_range_valid(table))
		return "a table's linear buckets are out of range";
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct ot_column *column = &table->column[i];

		if (!string_valid(column->name) || !string_valid(column->label_name))
			return "a column's name has no end";
		if (column->type >= OT_COLUMN_TYPES || column->flags & ~OT_COLUMN_QUALIFIED)
			return "a column's type or flags are unknown";
	}
	return NULL;
}

const char *ot_verify_spec(const struct ot_probe_spec *spec)
{
	const char *fault = NULL;

	if (spec->flags & ~PROBE_FLAGS)
		return "unknown flags";
	if (!name_valid(spec->name) || !string_valid(spec->description))
		return "the name or description is not valid";
	if (spec->pid < 0 || (spec->flags & OT_PROBE_DESCENDANTS && !spec->pid))
		return "the pid is not valid";
	if (spec->quota > OT_VALUE_MAX || spec->nr_tables > OT_MAX_TABLES ||
	    spec->thread_vars > OT_MAX_THREAD_VARS || spec->frame_vars > OT_MAX_FRAME_VARS ||
	    spec->nr_group_rules > OT_MAX_GROUP_RULES)
		return "a count is above its limit";
	if ((spec->group || spec->flags & OT_PROBE_GROUPED_ONLY) && !spec->nr_group_rules)
		return "a group is selected, but no rule names groups";
	for (unsigned int i = 0; i < spec->nr_group_rules; i++)
		if (!string_valid(spec->group_rule[i].prefix))
			return "a group rule's prefix has no end";
	for (unsigned int i = 0; i < OT_MAX_GROUP_ACCESS; i++)
		if (spec->group_access[i].kind >= OT_ACCESS_KINDS)
			return "a group access rule has an unknown kind";
	for (unsigned int i = 0; !fault && i < spec->nr_tables; i++)
		fault = verify_table(&spec->table[i]);
	return fault;
}
