/* SPDX-License-Identifier: GPL-2.0 */
/* What a row's key stands for, as /proc and the notices show it. */
#ifndef OT_KEY_H
#define OT_KEY_H

#include "probe.h"

#define OT_KEY_NUMBER_SIZE sizeof("-9223372036854775808")

/* Labels are only ever added, and last as long as the probe, so these two need no lock. */
const struct ot_text *ot_key_label(const struct ot_probe *probe, const struct ot_table_spec *table,
				   unsigned int column, const u64 *key);
bool ot_key_is_hidden(const struct ot_probe *probe, const struct ot_table_spec *table,
		      const u64 *key);

const char *ot_key_number(char text[OT_KEY_NUMBER_SIZE], const struct ot_column *column, u64 value);

#endif
