/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a session's record from outside, with no probe. Any thread may; see target/thread.h. */
#ifndef ORACTL_ORACLE_SESSION_H
#define ORACTL_ORACLE_SESSION_H

#include "oracle/layout.h"
#include "oratrace/names.h"

/* What the layout lacks is 0 or empty. */
struct session {
	uint16_t event; /* the wait that it is in now, or 0 */
	uint32_t wait_fingerprint; /* equal in two samples of one wait; 0 outside a wait */
	uint16_t sid, serial;
	char sql[OT_BASE32_SIZE]; /* the sql_id, or else the hash value */
	char user[USER_NAME_SIZE + 1];
};

/* 0 if the thread has no session, or with errno set if it cannot be read. */
uint64_t session_address(pid_t tid, uint64_t fsbase, const struct slot *slot);

bool session_read(pid_t tid, uint64_t address, const struct layout *layout,
		  struct session *session);

#endif
