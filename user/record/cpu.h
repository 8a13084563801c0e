/* SPDX-License-Identifier: GPL-2.0 */
/* The on-CPU stacks of a probe that runs for months. */
#ifndef ORACTL_RECORD_CPU_H
#define ORACTL_RECORD_CPU_H

#include "flame/model.h"
#include "probe/plan.h"
#include "record/watch.h"

struct cpu_stacks;

int cpu_stacks_plan(unsigned int hz, const char *name, struct plan *plan);

/* Before the client creates the probe. NULL after a failure. */
struct cpu_stacks *cpu_stacks_open(struct client *client, unsigned int hz);
void cpu_stacks_close(struct cpu_stacks **stacks);

/* How often cpu_stacks_drain() must be called. */
uint64_t cpu_stacks_drain_period(unsigned int hz);

int cpu_stacks_drain(struct cpu_stacks *stacks, struct watch *watch);

/* Moves the stacks of the interval that watch_read() just gave into the flame, by name. */
int cpu_stacks_fold(struct cpu_stacks *stacks, struct watch *watch, struct report_probe *interval,
		    struct flame *flame);

#endif
