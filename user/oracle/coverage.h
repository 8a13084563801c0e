/* SPDX-License-Identifier: GPL-2.0 */
/* Detects instances that a probe misses because their binary was not in use when it was added. */
#ifndef ORACTL_ORACLE_COVERAGE_H
#define ORACTL_ORACLE_COVERAGE_H

#include "client/client.h"
#include "probe/plan.h"

/* Stores in the plan's labels that it traces @target, and that @request means every instance. */
void coverage_add_target(struct plan *plan, const struct request *request,
			 const struct target *target);

/* Writes the SIDs of the running instances that the probe should trace and does not, or "". */
void coverage_list_missing(struct client *client, const struct ot_probe_spec *spec,
			   char sids[OT_MESSAGE_SIZE]);

#endif
