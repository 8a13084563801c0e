// SPDX-License-Identifier: GPL-2.0
#include "probe/request.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "target/process.h"
#include "util/error.h"
#include "util/units.h"

#define PID_SUFFIX_SIZE sizeof(".4194304")

bool request_uses(const struct request *request, const struct scope *scope, const char *name)
{
	struct query query = { .where = request->where,
			       .value = request->hist ?: request->sum,
			       .key_count = request->by_count };

	memcpy(query.keys, request->by, sizeof(query.keys));
	return query_uses(&query, scope, name);
}

static bool fits_in_name(char letter)
{
	return letter > ' ' && letter <= '~';
}

static int copy_name(const char *given, char name[OT_NAME_SIZE])
{
	size_t length = 0;

	while (fits_in_name(given[length]))
		length++;
	if (!length || given[length] || length >= OT_NAME_SIZE || *given == '-')
		return fail(
			"a probe's name has 1 to %d printable ASCII characters, no spaces, and no - at its start",
			OT_NAME_SIZE - 1);
	memcpy(name, given, length + 1);
	return 0;
}

/* Two live commands may ask for the same thing at once. */
static void invent_name(const struct request *request, char name[OT_NAME_SIZE])
{
	size_t length = strnlen(request->what, OT_NAME_SIZE - PID_SUFFIX_SIZE);

	for (size_t i = 0; i < length; i++)
		name[i] = (char)(fits_in_name(request->what[i]) ? request->what[i] : '_');
	if (!request->persistent)
		snprintf(name + length, OT_NAME_SIZE - length, ".%d", getpid());
}

static void describe(struct ot_probe_spec *spec, const char *lead, const char *text)
{
	size_t used = strlen(spec->description);

	if (text)
		snprintf(spec->description + used, sizeof(spec->description) - used, "%s%s", lead,
			 text);
}

static void write_description(const struct request *request, struct ot_probe_spec *spec)
{
	describe(spec, "", request->what);
	describe(spec, " --until ", request->until);
	describe(spec, " ", request->latency ? "--latency" : NULL);
	describe(spec, " --hist ", request->hist);
	describe(spec, " --sum ", request->sum);
	for (size_t i = 0; i < request->by_count; i++)
		describe(spec, i ? "," : " --by ", request->by[i]);
	describe(spec, " --where ", request->where);
	describe(spec, " --notify ",
		 request->notify_ns ? show_duration(request->notify_ns).text : NULL);
	describe(spec, " --instance ", request->instance);
}

int request_describe(const struct request *request, struct ot_probe_spec *spec)
{
	if (!*request->what)
		return fail("the name of what to probe is empty");
	if (!request->name)
		invent_name(request, spec->name);
	else if (copy_name(request->name, spec->name))
		return -1;
	write_description(request, spec);
	spec->quota = request->count;
	if (request->persistent)
		spec->flags |= OT_PROBE_PERSISTENT;
	if (request->command) {
		spec->flags |= OT_PROBE_DESCENDANTS;
		spec->pid = getpid();
	} else if (request->pid) {
		spec->pid = process_of_thread(request->pid);
	}
	return spec->pid < 0 ? -1 : 0;
}
