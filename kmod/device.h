/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_DEVICE_H
#define OT_DEVICE_H

#include "compat/proc.h"

/* The same requests by a file in /proc, whose descriptors do not keep the module loaded. */
extern const struct ot_proc_ops ot_loose_operations;

int ot_device_init(void);
void ot_device_exit(void);

#endif
