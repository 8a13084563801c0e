// SPDX-License-Identifier: GPL-2.0
/* Any of the kernel's tracepoints, without its arguments. */
#include "hit.h"
#include "hooks.h"

/* On x86-64 a function may ignore the arguments that it is called with. */
static void on_hit(void *data)
{
	const struct ot_site *site = data;
	struct ot_hit hit;

	if (ot_hit_begin(&hit, site, false) && ot_hit_wanted(hit.cpu, site))
		ot_run(&hit.cpu->machine, site->program[OT_PHASE_ENTRY], false);
	ot_hit_end(&hit, site, OT_PHASE_ENTRY, false);
}

static int prepare(struct ot_site *site, struct ot_site_spec *spec)
{
	if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))
		return ot_site_refuse(spec, -EOPNOTSUPP,
				      "this kernel checks the prototypes of indirect calls (CFI)");
	if (!ot_tracepoint_exists(site->name))
		return ot_site_refuse(spec, -EINVAL,
				      "the kernel has no such tracepoint outside its modules");
	return 0;
}

static int arm(struct ot_site *site)
{
	return ot_hooks_attach(&(struct ot_hook){ site->name, on_hit }, 1, site);
}

static void disarm(struct list_head *sites)
{
	struct ot_site *site;

	list_for_each_entry(site, sites, link)
		if (site->leaving)
			ot_hooks_detach(&(struct ot_hook){ site->name, on_hit }, 1, site);
	tracepoint_synchronize_unregister();
}

const struct ot_source ot_tracepoint_source = {
	.name = "tracepoint",
	.site_size = sizeof(struct ot_site),
	.offers = { [OT_PHASE_ENTRY] = OT_OFFERS_TASK },
	.prepare = prepare,
	.arm = arm,
	.disarm = disarm,
};
