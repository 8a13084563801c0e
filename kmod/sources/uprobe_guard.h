/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A debugger saves the byte under each of its breakpoints, and writes it back later. If that byte
 * was a uprobe's breakpoint and the uprobe has gone meanwhile, the process dies of SIGTRAP. So a
 * guard, an empty consumer of the same uprobe, keeps the breakpoint valid in each process that is
 * being ptraced, and removes it after the debugger has detached.
 */
#ifndef OT_SOURCES_UPROBE_GUARD_H
#define OT_SOURCES_UPROBE_GUARD_H

#include <linux/path.h>

#include "compat/uprobe.h"

/* ot_uprobe_unregister(), with a guard if one is needed. @path holds the inode. Run in a worker. */
void ot_uprobe_unregister_guarded(struct ot_uprobe *uprobe, const struct path *path);

/* For the module's exit, after the last probe: waits until no guard is needed. */
void ot_uprobe_guards_exit(void);

#endif
