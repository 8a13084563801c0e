/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of a file in /proc, which have had a type of their own since Linux 5.6. */
#ifndef OT_COMPAT_PROC_H
#define OT_COMPAT_PROC_H

#include <linux/proc_fs.h>

#include "compat/detected.h"

#ifdef OT_HAS_PROC_OPS
#define ot_proc_ops proc_ops
#define OT_PROC_OPS(on_open, on_release, on_ioctl, on_mmap) \
	{ .proc_open = (on_open),                           \
	  .proc_release = (on_release),                     \
	  .proc_ioctl = (on_ioctl),                         \
	  .proc_mmap = (on_mmap) }
#else
#define ot_proc_ops file_operations
#define OT_PROC_OPS(on_open, on_release, on_ioctl, on_mmap) \
	{ .open = (on_open),                                \
	  .release = (on_release),                          \
	  .unlocked_ioctl = (on_ioctl),                     \
	  .mmap = (on_mmap) }
#endif

#endif
