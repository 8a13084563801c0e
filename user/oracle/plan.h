/* SPDX-License-Identifier: GPL-2.0 */
/* Plans a request with all that is known of Oracle. Whatever is not Oracle passes through. */
#ifndef ORACTL_ORACLE_PLAN_H
#define ORACTL_ORACLE_PLAN_H

#include "probe/plan.h"

/* Any WHAT. Give the plan to plan_free() whether or not this succeeded. */
int plan_request(const struct request *request, struct plan *plan);

/* Fills plan->targets for the function request->what: by --binary or --pid, else Oracle's. */
int oracle_find_targets(struct plan *plan, const struct request *request);

/*
 * For commands that put their own probe together:
 *
 *	oracle_plan_begin(), then any of the others, and plan_finish().
 *
 * It finds the binaries by --binary or --pid, else those running, else $ORACLE_HOME's, and narrows
 * them by --instance. Each site's first key is instance. @extra may be NULL: its definitions come
 * first, its keys take the place of the default ones, and its table is the kind of its events.
 * plan->fields describes the events of the last call.
 */
int oracle_plan_begin(const struct request *request, struct plan *plan);

/*
 * After plan_begin(): sites in the kernel or in other files, which Oracle's processes may pass
 * through too. They have instance, the session's fields, sql, and the event that it waits for.
 */
int oracle_plan_elsewhere(struct plan *plan, const struct request *request);

/* A function, glob or function+offset, with the names and the check that a profile gives it. */
int oracle_plan_function(struct plan *plan, const struct request *request, const char *function,
			 const struct extension *extra);

/* The end of each wait, with event_id, event, wait_time in ns and wait_us. */
int oracle_plan_waits(struct plan *plan, const struct request *request,
		      const struct extension *extra);

/* kcbgtcr and kcbgcur, with kind. */
int oracle_plan_gets(struct plan *plan, const struct request *request,
		     const struct extension *extra);

/*
 * Checks the session layouts now, with little patience for a quiet database, and gives whether
 * every binary has this field. Without it, the first use of a field checks them, and insists.
 */
bool oracle_has_field(struct plan *plan, const char *name);

#endif
