// SPDX-License-Identifier: GPL-2.0
#include "hooks.h"

#include <linux/delay.h>
#include <linux/string.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* Only the kernel's own: a module's tracepoint could go away under us. */
static struct tracepoint *find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}

bool ot_tracepoint_exists(const char *name)
{
	return find(name);
}

int ot_hooks_attach(const struct ot_hook *hooks, unsigned int count, void *data)
{
	for (unsigned int i = 0; i < count; i++) {
		struct tracepoint *tracepoint = find(hooks[i].name);
		int error = -ENOENT;

		if (tracepoint)
			error = tracepoint_probe_register(tracepoint, hooks[i].function, data);
		if (error) {
			ot_hooks_detach(hooks, i, data);
			tracepoint_synchronize_unregister();
			return error;
		}
	}
	return 0;
}

void ot_hooks_detach(const struct ot_hook *hooks, unsigned int count, void *data)
{
	/* Older kernels need memory to unregister. Giving up would leave a call into freed code. */
	for (unsigned int i = 0; i < count; i++)
		while (tracepoint_probe_unregister(find(hooks[i].name), hooks[i].function, data) ==
		       -ENOMEM)
			msleep(20);
}
