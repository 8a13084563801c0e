// SPDX-License-Identifier: GPL-2.0
#include "key.h"

const struct ot_text *ot_key_label(const struct ot_probe *probe, const struct ot_table_spec *table,
				   unsigned int column, const u64 *key)
{
	if (!table->column[column].label_set)
		return NULL;
	return ot_text_find(&probe->labels, ot_column_label_id(table, column, key));
}

bool ot_key_is_hidden(const struct ot_probe *probe, const struct ot_table_spec *table,
		      const u64 *key)
{
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct ot_text *label = ot_key_label(probe, table, i, key);

		if (label && label->flags & OT_TEXT_HIDDEN)
			return true;
	}
	return false;
}

const char *ot_key_number(char text[OT_KEY_NUMBER_SIZE], const struct ot_column *column, u64 value)
{
	if (column->type == OT_COLUMN_BASE32)
		return ot_base32(text, value);
	if (column->type == OT_COLUMN_HEX)
		sprintf(text, "%#llx", value);
	else
		sprintf(text, column->type == OT_COLUMN_SIGNED ? "%lld" : "%llu", value);
	return text;
}
