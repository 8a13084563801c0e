/* SPDX-License-Identifier: GPL-2.0 */
/* Private to probe/: what a trap costs on this machine, which no handler can time from inside. */
#ifndef ORACTL_PROBE_CALIBRATE_H
#define ORACTL_PROBE_CALIBRATE_H

#include "probe/attach.h"

/*
 * Measures the traps of the plan that the module has no figure for; failing is only a notice. Sites
 * behind a nop move onto it if this kernel proves able to probe it, which is cheaper.
 */
void calibrate_for(struct plan *plan, struct client *client);

/* How much of a latency that the plan measures is the probe's own; 0 if it is not known. */
uint32_t calibrated_own_ns(const struct plan *plan, const struct ot_module_info *module);

#endif
