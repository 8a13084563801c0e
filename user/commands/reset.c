// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "client/client.h"
#include "commands/command.h"
#include "commands/options.h"
#include "util/alloc.h"

static const struct argp argp = {
	.parser = parse_probe_name,
	.args_doc = "[NAME]",
	.doc = "Forget what a probe has counted, and go on counting from zero. With no NAME, do so "
	       "for every probe that came from add-probe.\v"
	       "Examples:\n"
	       "  oractl reset waits\n"
	       "  oractl reset && sleep 60 && oractl report",
};

/* A running command's probes are left alone: its report would silently lose its beginning. */
static int reset_all(struct client *client)
{
	struct ot_probe_info *probes __free = NULL;
	size_t count;

	if (client_list_probes(client, &probes, &count))
		return -1;
	array_for_each(probe, probes, count)
		if (probe->spec.flags & OT_PROBE_PERSISTENT && client_reset(client, probe->id) &&
		    errno != ENOENT)
			return fail("%s: %s", probe->spec.name, error_text());
	return 0;
}

int command_reset(int argc, char **argv)
{
	struct client *client __client = NULL;
	struct ot_probe_info probe;
	const char *name = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &name);
	client = client_open();
	if (!client)
		return -1;
	if (!name)
		return reset_all(client);
	return client_find_probe(client, name, &probe) ? -1 : client_reset(client, probe.id);
}
