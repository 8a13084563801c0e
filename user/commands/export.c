// SPDX-License-Identifier: GPL-2.0
/* oractl export: keeps a file of metrics up to date for node_exporter's textfile collector. */
#include "commands/export.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/read.h"
#include "commands/command.h"
#include "commands/live.h"
#include "commands/probe_options.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/stderr_relay.h"
#include "util/units.h"

#define DEFAULT_INTERVAL (15 * NS_PER_SECOND)
#define FILE_NAME "oratrace.prom"
#define DEBIAN_FOLDER "/var/lib/prometheus/node-exporter"
#define UPSTREAM_FOLDER "/var/lib/node_exporter/textfile_collector"

enum {
	OPTION_ROWS = 0x100,
	OPTION_INCLUDE,
	OPTION_DIRECTORY,
	OPTION_IDLE,
};

struct exporter {
	const char *folder;
	struct timing timing;
	struct metrics metrics;
	char *said; /* about the last round, so that it is said once */
};

static error_t parse_metrics(int key, char *arg, struct argp_state *state)
{
	struct metrics_options *options = state->input;

	if (key == OPTION_ROWS) {
		options->rows = option_count(state, "--rows", arg);
		if (options->rows > METRICS_MAX_ROWS)
			argp_error(state, "--rows: the limit is %d", METRICS_MAX_ROWS);
		return 0;
	}
	if (key != OPTION_INCLUDE)
		return ARGP_ERR_UNKNOWN;
	while (arg) {
		const char *name = next_expression(&arg);

		if (!*name || options->nr_included == METRICS_MAX_INCLUDED)
			argp_error(state, "--include takes 1 to %d names, with commas between",
				   METRICS_MAX_INCLUDED);
		else
			options->included[options->nr_included++] = name;
	}
	return 0;
}

static const struct argp_option metrics_options[] = {
	{ "rows", OPTION_ROWS, "N", 0,
	  "Give the first N keys of each table a series, and the rest one together (default: 200)",
	  0 },
	{ "include", OPTION_INCLUDE, "NAME,...", 0,
	  "Also export these keys and values, such as sql_id or comm, for anyone to read", 0 },
	{ 0 },
};

const struct argp metrics_argp = { .options = metrics_options, .parser = parse_metrics };

/* A live command's probe has its pid in its name, which would make new series without end. */
static int read_probes(struct client *client, const char *name, struct report *totals)
{
	struct ot_probe_info *probes __free = NULL;
	size_t count;

	if (client_list_probes(client, &probes, &count))
		return -1;
	array_for_each(probe, probes, count) {
		int found;

		if (name ? strcmp(name, probe->spec.name) != 0 : probe->status.owner != 0)
			continue;
		found = client_read_probe(client, probe->id, totals);
		if (found < 0 ||
		    (found && live_read_labels(client, &totals->probes[totals->nr_probes - 1])))
			return -1;
	}
	return client_refresh(client);
}

int export_once(struct client *client, const char *name, const struct metrics_options *options)
{
	struct report totals __report = { .time_ns = clock_ns(CLOCK_REALTIME) };
	struct metrics metrics __metrics = { .options = *options };

	if (read_probes(client, name, &totals))
		return -1;
	if (!totals.nr_probes)
		notice(NO_PROBES);
	metrics_update(&metrics, &totals);
	metrics_write(stdout, &metrics, &client->module);
	return 0;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct exporter *exporter = state->input;
	void *inputs[] = { &exporter->metrics.options, &exporter->timing, &exporter->timing };

	if (key == ARGP_KEY_INIT)
		memcpy(state->child_inputs, inputs, sizeof(inputs));
	else if (key == OPTION_DIRECTORY)
		exporter->folder = arg;
	else if (key == OPTION_IDLE)
		exporter->metrics.options.idle = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "directory", OPTION_DIRECTORY, "DIR", 0,
	  "The collector's directory (default: " DEBIAN_FOLDER " or " UPSTREAM_FOLDER ")", 0 },
	{ "idle", OPTION_IDLE, NULL, 0, "Export idle wait events too", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &metrics_argp },
	{ .argp = &interval_argp },
	{ .argp = &duration_argp },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.args_doc = "[INTERVAL [COUNT]]",
	.doc = "Write the histograms and losses of the probes from add-probe to " FILE_NAME
	       ", for node_exporter's textfile collector: now, and every INTERVAL (default: 15 "
	       "seconds).\v"
	       "Ctrl-C, SIGTERM or SIGHUP removes the file, since the collector would serve it for ever. "
	       "After COUNT or --duration it stays.\n\n"
	       "Examples:\n"
	       "  oractl add-probe waits && oractl add-probe blockio && oractl export\n"
	       "  oractl export --directory /srv/textfiles --include sql_id --rows 500 60\n"
	       "  oractl report --format prometheus      the same, once, on standard output",
};

static bool is_folder(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return false;
	errno = ENOTDIR;
	return S_ISDIR(status.st_mode);
}

static int find_folder(struct exporter *exporter)
{
	if (exporter->folder && !is_folder(exporter->folder))
		return fail("--directory %s: %s", exporter->folder, strerror(errno));
	if (!exporter->folder)
		exporter->folder = is_folder(DEBIAN_FOLDER) ? DEBIAN_FOLDER : UPSTREAM_FOLDER;
	if (is_folder(exporter->folder))
		return 0;
	return fail("neither " DEBIAN_FOLDER " nor " UPSTREAM_FOLDER " exists; "
		    "give node_exporter's --collector.textfile.directory as --directory");
}

static int publish(const char *path, const struct metrics *metrics,
		   const struct ot_module_info *module)
{
	char *text __free = NULL;
	size_t size;
	FILE *out = checked_allocation(open_memstream(&text, &size));

	metrics_write(out, metrics, module);
	fclose(out);
	return file_write(path, checked_allocation(text));
}

enum round {
	ROUND_DONE,
	ROUND_EMPTY,
	ROUND_UNREAD, /* the file says that the module is down */
	ROUND_UNWRITTEN,
};

/* The device is open only for the reading, so that the module can be unloaded in between. */
static enum round export_round(struct exporter *exporter, const char *path)
{
	struct report totals __report = { 0 };
	struct client *client = client_open_to_read();
	bool is_read = client && !read_probes(client, NULL, &totals);
	struct ot_module_info module = client ? client->module : (struct ot_module_info){ 0 };

	client_close(&client);
	if (!is_read)
		report_free(&totals);
	totals.time_ns = clock_ns(CLOCK_REALTIME);
	metrics_update(&exporter->metrics, &totals);
	if (publish(path, &exporter->metrics, is_read ? &module : NULL))
		return ROUND_UNWRITTEN;
	if (!is_read)
		return ROUND_UNREAD;
	return exporter->metrics.totals.nr_probes ? ROUND_DONE : ROUND_EMPTY;
}

static void tell_of_change(struct exporter *exporter, enum round round, const char *path)
{
	char *state = round == ROUND_DONE  ? xasprintf("exporting to %s", path) :
		      round == ROUND_EMPTY ? xstrdup(NO_PROBES) :
					     xstrdup(error_text());

	if (!exporter->said || strcmp(state, exporter->said) != 0)
		notice("%s", state);
	free(exporter->said);
	exporter->said = state;
}

/* A module that is missing, or a disk that fills up, may be mended while this goes on. */
static int keep_exporting(struct exporter *exporter)
{
	char *path __free = xasprintf("%s/" FILE_NAME, exporter->folder);
	struct timing timing = exporter->timing;
	bool goes_on = timing.count != 1;
	struct pacer pacer;
	enum round round;

	timing.interval_ns = timing.interval_ns ?: DEFAULT_INTERVAL;
	timing.count -= timing.count > 0;
	pacer_start(&pacer, &timing, 0);
	round = export_round(exporter, path);
	if (round == ROUND_UNWRITTEN)
		return -1;
	while (goes_on) {
		tell_of_change(exporter, round, path);
		goes_on = pacer_wait(&pacer);
		if (pacer_was_interrupted()) {
			unlink(path);
			return 0;
		}
		round = export_round(exporter, path);
	}
	if (round >= ROUND_UNREAD)
		return -1;
	tell_of_change(exporter, round, path);
	return 0;
}

int command_export(int argc, char **argv)
{
	struct exporter exporter = { 0 };
	struct client *client __client = NULL;
	int result;

	argp_parse(&argp, argc, argv, 0, NULL, &exporter);
	/* Waiting mends nothing for a user who may not open the device. */
	if (geteuid() && !(client = client_open_to_read()))
		return -1;
	client_close(&client);
	result = find_folder(&exporter) ?: stderr_relay_start() ?: keep_exporting(&exporter);
	metrics_free(&exporter.metrics);
	free(exporter.said);
	return result;
}
