// SPDX-License-Identifier: GPL-2.0
#include "clock.h"

#include "compat/compat.h"

u64 ot_tsc_factor __read_mostly;
static u64 kernel_offset __read_mostly;

u64 ot_kernel_now(void)
{
	return ktime_get_mono_fast_ns() + READ_ONCE(kernel_offset);
}

/* The kernel has tested the TSC far better than a module could, so follow its choice. */
static bool kernel_keeps_time_on_tsc(void)
{
	u64 before, cycles, after;

	preempt_disable();
	before = rdtsc_ordered();
	cycles = ot_clocksource_cycles();
	after = rdtsc_ordered();
	preempt_enable();
	return before <= cycles && cycles <= after;
}

void ot_clock_init(void)
{
	if (tsc_khz && kernel_keeps_time_on_tsc())
		ot_tsc_factor = ((u64)NSEC_PER_MSEC << 32) / tsc_khz;
}

void ot_clock_check(void)
{
	if (!ot_tsc_factor || !check_tsc_unstable())
		return;
	/* The new clock goes on where the old one stops, so calls under way keep their latency. */
	WRITE_ONCE(kernel_offset, ot_now() - ktime_get_mono_fast_ns());
	smp_store_release(&ot_tsc_factor, 0);
}
