/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of WHAT, for commands that show what can be probed. */
#ifndef ORACTL_PROBE_CATALOG_H
#define ORACTL_PROBE_CATALOG_H

#include "compile/scope.h"
#include "target/usdt.h"

#define USDT_PREFIX "usdt:"
#define KERNEL_PREFIX "kernel:"
#define SYSCALL_PREFIX "syscall:"
#define TRACEPOINT_PREFIX "tracepoint:"
#define TIMER_PREFIX "timer:"
#define OFF_CPU_PREFIX "offcpu:"

/* The labels of LABEL_SET_IO_OPS. */
extern const struct named_value io_ops[OT_IO_OPS];

/* Whether it is a function, glob or function+offset in user space. */
bool probe_is_function(const char *what);

/* What follows the prefix, or NULL if @what does not start with it. */
const char *probe_after_prefix(const char *what, const char *prefix);

/* @pattern is provider:name, or a name of any provider; free() the array. */
size_t probe_list_usdt(const struct binary *binary, const char *pattern, struct usdt_note **notes);

/* @pattern is group:name or a name. It needs tracefs. */
int probe_list_tracepoints(const char *pattern, void (*visit)(const char *name, void *context),
			   void *context);

/* The HZ of timer:HZ, if this kernel can sample that often. */
int probe_timer_rate(const char *text, unsigned int *hz);

#endif
