// SPDX-License-Identifier: GPL-2.0
#include <argp.h>
#include <errno.h>
#include <stdbool.h>

#include "client/client.h"
#include "commands/command.h"
#include "util/alloc.h"

enum {
	OPTION_ALL = 0x100,
};

struct request {
	bool all;
	char **names;
	size_t nr_names;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	(void)arg;
	switch (key) {
	case OPTION_ALL:
		request->all = true;
		return 0;
	case ARGP_KEY_ARGS:
		request->names = state->argv + state->next;
		request->nr_names = state->argc - state->next;
		return 0;
	case ARGP_KEY_END:
		if (request->all == (request->nr_names > 0))
			argp_error(state, "give either the names of probes or --all");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "all", OPTION_ALL, NULL, 0, "Delete every probe, also those of running commands", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.args_doc = "NAME...\n--all",
	.doc = "Remove probes, and what they have counted.\v"
	       "Examples:\n"
	       "  oractl del-probe waits kcbzvb\n"
	       "  oractl del-probe --all",
};

int command_del_probe(int argc, char **argv)
{
	struct ot_probe_info *probes __free = NULL;
	struct client *client __client = NULL;
	struct request request = { 0 };
	size_t count = 0;

	argp_parse(&argp, argc, argv, 0, NULL, &request);
	client = client_open();
	if (!client || (request.all && client_list_probes(client, &probes, &count)))
		return -1;
	/* All names are looked up first, so that a typing error deletes nothing. */
	array_for_each(name, request.names, request.nr_names)
		if (client_find_probe(client, *name, array_push(probes, count)))
			return -1;
	array_for_each(probe, probes, count)
		if (client_delete(client, probe->id) && errno != ENOENT)
			return fail("%s: %s", probe->spec.name, error_text());
	return 0;
}
