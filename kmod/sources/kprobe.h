/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_SOURCES_KPROBE_H
#define OT_SOURCES_KPROBE_H

#include <linux/delay.h>
#include <linux/kprobes.h>

/*
 * Removing a kprobe from ftrace needs memory. Without it, unregistering silently leaves the kprobe
 * in the kernel's table, where it must not be freed. A disabled one is always removed.
 */
static inline void ot_kprobe_disable(struct kprobe *kprobe)
{
	while (disable_kprobe(kprobe) == -ENOMEM)
		msleep(20);
}

#endif
