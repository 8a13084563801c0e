// SPDX-License-Identifier: GPL-2.0
/* The wait interface. */
#include "oracle.h"

#ifdef OLD_WAIT_CALLS
#define TIMESTAMP_IN(reg, us) [reg] = (us)
#define LEFT_IN_R13 ((u64)self.session + R13_FROM_SESSION)
#else
#define TIMESTAMP_IN(reg, us)
#define LEFT_IN_R13 JUNK(13)
#endif

/* -ffixed-r13 keeps the compiler off r13, but libc expects it back as it was. */
static u64 swap_r13(u64 value)
{
	__asm__ volatile("xchg %0, %%r13" : "+r"(value) : : "memory");
	return value;
}

static u64 clock_us(void)
{
	return (self.spinning ? 0 : now_ns() / 1000) + self.pretended_us;
}

static void show_waiting(const struct wait *wait)
{
	SESSION(u16, KSUSESEQ)++;
	SESSION(u16, KSUSEOPC) = wait->event;
	memcpy(self.session + KSUSEP1, wait->p, sizeof(wait->p));
	SESSION(u32, KSUSETIM) = 0;
}

struct record wait_record(const struct wait *wait)
{
	return (struct record){
		.value = wait->us,
		.field = { [F_EVENT] = wait->event, [F_OBJECT] = SESSION(u32, KSUSEOBJ) },
	};
}

ORACLE void kskthbwt(REGISTERS, const struct wait *wait)
{
	ENTER(kskthbwt);
	account(CALL_kskthbwt, (struct record){ .field[F_EVENT] = wait->event });
}

ORACLE void kews_update_wait_time(REGISTERS, u64 us)
{
	ENTER(kews_update_wait_time);
	account(CALL_kews_update_wait_time, (struct record){ .value = us });
}

ORACLE void kskthewt(REGISTERS, const struct wait *wait)
{
	ENTER(kskthewt);
	account(CALL_kskthewt, wait_record(wait));
}

ORACLE void kslwt_start_snapshot(struct wait *wait)
{
	ENTER(kslwt_start_snapshot);
	wait->start_us = clock_us();
	show_waiting(wait);
}

ORACLE void kslwt_end_snapshot(struct wait *wait)
{
	ENTER(kslwt_end_snapshot);
	if (wait->us == MEASURED)
		wait->us = (long)(clock_us() - wait->start_us) ?: 1;
	else
		self.pretended_us += wait->us;
	CALL(kews_update_wait_time, wait->us, [KEWS_TIME] = LOW_HALF(wait->us));
	SESSION(u32, KSUSETIM) = wait->us;
}

ORACLE void kslwtbctx(struct wait *wait)
{
	u64 callers_r13;

	ENTER(kslwtbctx);
	wait->outer = self.wait;
	self.wait = wait;
	kslwt_start_snapshot(wait);
	callers_r13 = swap_r13(LEFT_IN_R13);
	CALL(kskthbwt, wait, [KSKTHBWT_EVENT] = LOW_HALF(wait->event),
	     TIMESTAMP_IN(RSI, wait->start_us));
	swap_r13(callers_r13);
}

ORACLE void kslwtectx(void)
{
	struct wait *wait = self.wait;
	u64 callers_r13;

	ENTER(kslwtectx);
	kslwt_end_snapshot(wait);
	callers_r13 = swap_r13(LEFT_IN_R13);
	CALL(kskthewt, wait, [KSKTHEWT_EVENT] = LOW_HALF(wait->event),
	     TIMESTAMP_IN(RDI, wait->start_us + wait->us));
	swap_r13(callers_r13);
	self.wait = wait->outer;
	if (self.wait)
		show_waiting(self.wait);
}

void stray_wait_time(void)
{
	CALL(kews_update_wait_time, 0, [KEWS_TIME] = LOW_HALF(0));
}
