/* SPDX-License-Identifier: GPL-2.0 */
/* From a finished plan to its report: the body of add-probe and of the commands built on it. */
#ifndef ORACTL_COMMANDS_RUN_PLAN_H
#define ORACTL_COMMANDS_RUN_PLAN_H

#include "commands/live.h"
#include "probe/plan.h"

/* If @plan is for --pid, makes the pacer end the run when that process exits. */
void end_run_with_process(const struct plan *plan);

/* Says what is attached, and how a run without an end is ended. Ctrl-C is safe from here on. */
void announce_plan(const struct plan *plan, const struct request *request,
		   const struct timing *timing);

/* Attaches, and reports unless the probe is to stay. @live has its timing and options set. */
int run_plan(struct plan *plan, const struct request *request, const struct live *live);

#endif
