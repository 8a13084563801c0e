/* SPDX-License-Identifier: GPL-2.0 */
/* The probe of oractl profile and oractl offcpu. */
#ifndef ORACTL_STACKS_PLAN_H
#define ORACTL_STACKS_PLAN_H

#include "probe/plan.h"
#include "report/model.h"

#define DEFAULT_SAMPLE_HZ 99

/*
 * The probe's tables are named so. All but the last have the user's keys, then the kernel stack,
 * then the user stack.
 */
#define TABLE_ON_CPU "on CPU"
#define TABLE_BLOCKED "blocked"
#define TABLE_QUEUED "run queue"
#define TABLE_SHORT "short waits"
#define STACK_KEYS 2

/*
 * An event's kind is a table. Its values are the one for that table, the one for the next table,
 * and the keys up to the kernel stack. A time of 0 is not recorded.
 */
#define EVENT_TIMES 2

struct stack_request {
	unsigned int hz; /* 0 for no samples on the CPU */
	bool off_cpu;
	uint64_t least_ns; /* shorter spells off the CPU are only added up */
	bool frame_pointers; /* no stack is copied */
};

/* The kernel stack of a sample in user mode. The module does not keep its text. */
struct report_text no_kernel_stack(void);

/* Give the plan to plan_free() whether or not this succeeded. */
int stacks_plan(const struct stack_request *wanted, const struct request *request,
		struct plan *plan);

#endif
