/* SPDX-License-Identifier: GPL-2.0 */
/* Hands a probe's rows and texts to user space, a bounded piece at a time. */
#ifndef OT_READ_H
#define OT_READ_H

#include "probe.h"

/* Where a descriptor's reading of rows has got to. The line is valid while the epoch lasts. */
struct ot_cursor {
	struct mutex lock;
	u32 probe, epoch, table;
	u64 position;
	struct ot_line *line;
};

int ot_read_rows(struct ot_probe *probe, struct ot_read *request, struct ot_cursor *cursor);
int ot_read_blocks(struct ot_probe *probe, struct ot_read *request);
int ot_read_text(struct ot_probe *probe, struct ot_text_io *request);
int ot_add_label(struct ot_probe *probe, const struct ot_text_io *request);

#endif
