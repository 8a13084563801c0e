/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that get Oracle's own time of a wait. Oracle passes that time to
 * WAIT_TIME_FUNCTION, stores it in the session, and then calls WAIT_END_FUNCTION with the event.
 */
#ifndef ORACTL_ORACLE_WAIT_CODE_H
#define ORACTL_ORACLE_WAIT_CODE_H

#include "oracle/layout.h"
#include "oracle/names.h"

#define WAIT_TIME_FUNCTION "kews_update_wait_time"
#define WAIT_END_FUNCTION "kskthewt"

enum {
	WAIT_VAR_TIME = OT_THREAD_FIRST_FREE,
	WAIT_VAR_OFF_CPU,
	WAIT_VARS_END
};

#define WAIT_VARS (WAIT_VARS_END - OT_THREAD_FIRST_FREE)
#define WAIT_US operand_at(OT_TEMP, 0)

int wait_event_operand(const struct target *target, struct ot_operand *event);
struct ot_operand slot_address(struct assembler *as, const struct slot *slot);

/* The site that passes the time on. On standby it is armed only if the session fails. */
int wait_plan_time_site(struct plan *plan, const struct target *target, bool standby);

/* Moves the time that was passed on into WAIT_US, or jumps. */
void wait_take_time(struct assembler *as, unsigned int if_none);

/* Each leaves the whole time in WAIT_US, or loses the wait. */
void wait_with_two_traps(struct assembler *as);
void wait_with_one_trap(struct assembler *as, const struct layout *layout, struct ot_operand event);

#endif
