/* SPDX-License-Identifier: GPL-2.0 */
/* For services, which must keep running while a terminal or a log reader does not read. */
#ifndef ORACTL_UTIL_STDERR_RELAY_H
#define ORACTL_UTIL_STDERR_RELAY_H

/*
 * From now on a write to standard error never blocks: it goes into a pipe, which a thread copies
 * to the original descriptor. Messages are dropped while the pipe is full. exit() waits at most a
 * second for the pipe to drain.
 */
int stderr_relay_start(void);

#endif
