/* SPDX-License-Identifier: GPL-2.0 */
/* Which probes the module's reader group may see. */
#ifndef ORACTL_PROBE_SHARING_H
#define ORACTL_PROBE_SHARING_H

#include "probe/plan.h"

/* Whether the probe can show nothing of a traced program's memory, registers or addresses. */
bool plan_may_be_shared(const struct plan *plan, const struct request *request);

#endif
