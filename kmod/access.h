/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who may see what. CAP_SYS_ADMIN may do everything. Members of the reader group, if there is one,
 * may read the probes that were created with OT_PROBE_SHARED; to them the others do not exist.
 */
#ifndef OT_ACCESS_H
#define OT_ACCESS_H

#include <linux/cred.h>

#include "probe.h"

extern unsigned int ot_reader_gid; /* 0 for none; fixed once the module is loaded */

static inline kgid_t ot_reader_group(void)
{
	return KGIDT_INIT(ot_reader_gid);
}

static inline bool ot_is_reader(void)
{
	return ot_reader_gid && in_group_p(ot_reader_group());
}

/* A probe's flags never change, so this needs no lock. */
static inline bool ot_probe_visible(const struct ot_probe *probe, bool privileged)
{
	return privileged || probe->spec.flags & OT_PROBE_SHARED;
}

/* As ot_probe_get_next(), among those that the caller may see. */
static inline struct ot_probe *ot_probe_get_next_visible(u32 least_id, bool privileged)
{
	struct ot_probe *probe = ot_probe_get_next(least_id);

	while (probe && !ot_probe_visible(probe, privileged))
		probe = ot_probe_advance(probe);
	return probe;
}

#endif
