/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_PROBE_UNWINDING_H
#define ORACTL_PROBE_UNWINDING_H

#include "probe/plan.h"

/* If the probe has user stacks as keys, adds the rules of the code that they can pass through. */
void plan_unwinding(struct plan *plan, const struct request *request);

#endif
