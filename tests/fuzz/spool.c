// SPDX-License-Identifier: GPL-2.0
// runs: 50000
/* What SQL*Plus spooled. If it is accepted, the profile made of it must hold all its events. */
#include <string.h>

#include "fuzz.h"
#include "oracle/spool_profile.h"

static void read_back(const struct spool *spool)
{
	char *text __free = spool_preview(spool);
	FILE *file = open_input(text, strlen(text));
	struct profile profile;

	require(profile_parse(file, "the preview", &profile));
	require(profile.event_count == spool->event_count ? 0 : fail("events were lost"));
	array_for_each(event, profile.events, profile.event_count)
		if (strcmp(event->name, spool->events[event->id].name) != 0)
			require(fail("'%s' became '%s'", spool->events[event->id].name,
				     event->name));
	profile_free(&profile);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct spool spool;
	FILE *file = open_input(data, size);

	memset(&spool, 0, sizeof(spool));
	if (!spool_parse(file, "fuzz.lst", &spool))
		read_back(&spool);
	fclose(file);
	return 0;
}
