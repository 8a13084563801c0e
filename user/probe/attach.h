/* SPDX-License-Identifier: GPL-2.0 */
/* Hands a plan to the module. */
#ifndef ORACTL_PROBE_ATTACH_H
#define ORACTL_PROBE_ATTACH_H

#include "client/client.h"
#include "probe/plan.h"

/*
 * Calibrates if need be, then creates, arms and starts the probe, whose id is then in plan->spec.
 * Optional sites that the kernel refuses leave the plan. A failure leaves nothing behind.
 */
int plan_attach(struct plan *plan, struct client *client);

/* plan_attach() without the calibration. */
int plan_install(struct plan *plan, struct client *client);

#endif
