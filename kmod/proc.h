/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_PROC_H
#define OT_PROC_H

#include <linux/seq_file.h>

#include "probe.h"

int ot_proc_init(void);
void ot_proc_exit(void);

/* proc_rows.c */
void ot_proc_text(struct seq_file *out, const char *text, size_t length);
int ot_proc_tables(struct seq_file *out, struct ot_probe *probe);

#endif
