/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_SOURCES_OFFCPU_H
#define OT_SOURCES_OFFCPU_H

struct ot_probe;

/* OT_IOC_CONCLUDE. */
int ot_offcpu_conclude(struct ot_probe *probe);

#endif
