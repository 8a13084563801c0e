/* SPDX-License-Identifier: GPL-2.0 */
/* A probe of probes.conf in the module: whether it still covers what it should, and renewing it. */
#ifndef ORACTL_RESTORE_KEPT_H
#define ORACTL_RESTORE_KEPT_H

#include "client/client.h"
#include "probe/plan.h"

#define MAX_MARKS 257 /* a probe's files, and one for its sites in the kernel */

/* It holds no pointers, so it can come back from run_apart(). */
struct kept_probe {
	/* A probe in the module is this one if both agree. */
	char name[OT_NAME_SIZE];
	char description[OT_MESSAGE_SIZE];
	bool attached;
	size_t mark_count;
	uint64_t marks[MAX_MARKS]; /* of what it was attached to; none if that is not known */
};

/* Names the probe, and describes it by its line's text. */
int kept_describe(struct kept_probe *kept, const struct request *request, const char *text);

/* Whether the module has it. */
bool kept_find(const struct kept_probe *kept, struct client *client, struct ot_probe_info *info);

/*
 * Attaches the probe if it is missing or of an older line, or if the request now means a file that
 * it does not cover. Otherwise it keeps its counts, and only learns the event names of new
 * instances.
 */
int kept_renew(struct kept_probe *kept, const struct request *request);

/* A number that changes with the Oracle instances that run, or their binaries. */
int running_instances_mark(uint64_t *mark);

#endif
