// SPDX-License-Identifier: GPL-2.0
#include "client/client.h"
#include "commands/command.h"
#include "commands/options.h"
#include "oratrace/names.h"

static const struct argp argp = {
	.parser = parse_probe_name,
	.args_doc = "NAME",
	.doc = "End the current pause of a throttled probe now, instead of when the governor would. "
	       "If it still costs too much it is throttled again: narrow it with --pid or --instance, or raise "
	       "/sys/module/oratrace/parameters/cpu_budget.\v"
	       "Example:\n"
	       "  oractl resume lio",
};

int command_resume(int argc, char **argv)
{
	struct client *client __client = NULL;
	struct ot_probe_info probe;
	const char *name = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &name);
	if (!name)
		return fail_usage("resume needs a probe's name; oractl list-probes shows them");
	client = client_open();
	if (!client || client_find_probe(client, name, &probe))
		return -1;
	if (probe.status.state == OT_STATE_THROTTLED)
		return client_resume(client, probe.id);
	if (probe.status.state != OT_STATE_ACTIVE)
		return fail("'%s' is %s, not throttled; delete it and add it again", name,
			    ot_state_name(probe.status.state));
	notice("'%s' is active already", name);
	return 0;
}
