/* SPDX-License-Identifier: GPL-2.0 */
/* Nanoseconds that agree between CPUs, readable in any context, at a fifth of ktime's cost. */
#ifndef OT_CLOCK_H
#define OT_CLOCK_H

#include <asm/tsc.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* ns per cycle, times 2^32; 0 if the TSC is not to be trusted. */
extern u64 ot_tsc_factor;

u64 ot_kernel_now(void);

/* False if it takes a call. */
static __always_inline bool ot_try_now(u64 *now)
{
	u64 factor = READ_ONCE(ot_tsc_factor);

	if (unlikely(!factor))
		return false;
	*now = (unsigned __int128)rdtsc_ordered() * factor >> 32;
	return true;
}

/* Never 0. */
static __always_inline u64 ot_now(void)
{
	u64 now;

	return ot_try_now(&now) ? now : ot_kernel_now();
}

void ot_clock_init(void);

/* Leaves the TSC if the kernel has done so. */
void ot_clock_check(void);

#endif
