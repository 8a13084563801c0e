/* SPDX-License-Identifier: GPL-2.0 */
/* Functions on tracepoints. Most tracepoints are not exported, so they are found by name. */
#ifndef OT_HOOKS_H
#define OT_HOOKS_H

#include <linux/tracepoint.h>

struct ot_hook {
	const char *name;
	void *function;
};

/* Registration takes an untyped pointer; this makes a wrong prototype fail the build. */
#define OT_HOOK(tracepoint, handler) \
	{ .name = &#tracepoint[0 * OT_HOOK_CHECK(tracepoint, handler)], .function = (handler) }
#define OT_HOOK_CHECK(tracepoint, handler)                                                 \
	sizeof(struct {                                                                    \
		_Static_assert(__same_type(&check_trace_callback_type_##tracepoint,        \
					   (void (*)(typeof(&(handler))))NULL),            \
			       "oratrace has no variant for the arguments of " #tracepoint \
			       " in this kernel");                                         \
		char unused;                                                               \
	})

bool ot_tracepoint_exists(const char *name);

/* All or none. */
int ot_hooks_attach(const struct ot_hook *hooks, unsigned int count, void *data);

/* They may still run until tracepoint_synchronize_unregister(). */
void ot_hooks_detach(const struct ot_hook *hooks, unsigned int count, void *data);

#endif
