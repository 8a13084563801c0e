/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_SOURCES_TIMER_H
#define OT_SOURCES_TIMER_H

int ot_timers_init(void);

/* After the last probe; also if ot_timers_init() failed. */
void ot_timers_exit(void);

#endif
