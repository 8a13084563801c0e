/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_PENDING_H
#define OT_PENDING_H

#include "oratrace/pending.h"
#include "probe.h"

int ot_read_pending_io(struct ot_probe *probe, struct ot_pending_io *request);

#endif
