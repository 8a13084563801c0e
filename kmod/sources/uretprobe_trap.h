/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From Linux 6.11 a return probe comes back through a system call, and until a later fix a seccomp
 * filter sees that call and may kill the process. A process can install its filter at any time,
 * even inside the probed function, so no check at entry is enough. While this is held, the kernel
 * gives each newly probed process its older trampoline, a breakpoint, which no filter sees.
 */
#ifndef OT_SOURCES_URETPROBE_TRAP_H
#define OT_SOURCES_URETPROBE_TRAP_H

int ot_uretprobe_trap_hold(void);

/* The holder's uprobe handlers must have ended. */
void ot_uretprobe_trap_release(void);

/* For the module's exit, after the last release. */
void ot_uretprobe_trap_exit(void);

#endif
