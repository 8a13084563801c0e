/* SPDX-License-Identifier: GPL-2.0 */
/* Asking a HotSpot JVM about its compiled code, through its attach protocol. */
#ifndef ORACTL_TARGET_JVM_H
#define ORACTL_TARGET_JVM_H

#include <stdbool.h>
#include <sys/types.h>

struct jvm_findings {
	bool lacks_frame_pointers; /* by its own word */
	bool may_be_starting; /* it takes no signal yet, so asking again costs nothing */
};

bool jvm_is_hotspot(pid_t pid);

/*
 * Has the JVM write its perf map, and gives a descriptor for reading it. A JVM that cannot (before
 * Java 16) may have one from an agent. Zero the findings first.
 */
int jvm_open_perf_map(pid_t pid, struct jvm_findings *findings);

#endif
