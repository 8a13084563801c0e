// SPDX-License-Identifier: GPL-2.0
#include "commands/profile_output.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/options.h"
#include "flame/folded.h"
#include "flame/html.h"
#include "flame/layers.h"
#include "flame/pprof.h"
#include "flame/shares.h"
#include "flame/tables.h"
#include "store/identify.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/prefix.h"

enum {
	OPTION_FORMAT = 0x700,
	OPTION_TOP,
	OPTION_STACKS,
	OPTION_PLAN,
	OPTION_PLAIN,
	OPTION_INSIDE,
	OPTION_TITLE,
};

static const struct {
	const char *name, *ending;
	void (*write)(FILE *out, const struct flame *flame); /* NULL for tables */
} formats[PROFILE_FORMATS] = {
	[FORMAT_TEXT] = { "text", ".txt", NULL },
	[FORMAT_JSON] = { "json", ".json", NULL },
	[FORMAT_CSV] = { "csv", ".csv", NULL },
	[FORMAT_FOLDED] = { "folded", ".folded", folded_write },
	[FORMAT_PPROF] = { "pprof", ".gz", pprof_write },
	[FORMAT_HTML] = { "html", ".htm", html_write },
};

bool profile_output_choose(struct profile_output *output, const char *format)
{
	output->has_format = true;
	for (output->format = 0; output->format < PROFILE_FORMATS; output->format++)
		if (!strcasecmp(format, formats[output->format].name))
			return true;
	output->format = FORMAT_TEXT;
	return false;
}

static unsigned int format_of_file(const struct argp_state *state, const char *path)
{
	const char *ending = strrchr(basename(path), '.');

	for (unsigned int format = 0; ending && format < PROFILE_FORMATS; format++)
		if (!strcasecmp(ending, formats[format].ending) ||
		    !strcasecmp(ending + 1, formats[format].name))
			return format;
	if (ending && !strcasecmp(ending, ".svg"))
		argp_error(state, "--output: flame graphs are web pages; end the name in .html");
	return FORMAT_TEXT;
}

static void finish(const struct argp_state *state, struct profile_output *output)
{
	if (output->path && !output->has_format)
		output->format = format_of_file(state, output->path);
	if (formats[output->format].write && !output->checks_top && (output->inside || output->top))
		argp_error(state, "%s is for text, json and csv; %s holds every stack",
			   output->top ? "--top" : "--inside", formats[output->format].name);
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct profile_output *output = state->input;

	switch (key) {
	case OPTION_FORMAT:
		if (!profile_output_choose(output, arg))
			argp_error(
				state,
				"--format: '%s' is not one of text, json, csv, folded, pprof and html",
				arg);
		return 0;
	case 'o':
		output->path = strcmp(arg, "-") ? arg : NULL;
		return 0;
	case OPTION_TOP:
		output->top = option_top(state, arg);
		return 0;
	case OPTION_STACKS:
		output->by_stack = true;
		return 0;
	case OPTION_PLAN:
		output->plan = true;
		return 0;
	case OPTION_PLAIN:
		output->plain = true;
		return 0;
	case OPTION_INSIDE:
		output->inside = arg;
		return 0;
	case OPTION_TITLE:
		output->title = arg;
		return 0;
	case ARGP_KEY_END:
		finish(state, output);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0,
	  "text (default), json, csv, folded, pprof, or html for a flame graph", 0 },
	{ "output", 'o', "FILE", 0, "Write to FILE; its ending, such as .html, chooses the format",
	  0 },
	{ "top", OPTION_TOP, "N|all", 0,
	  "Show N rows of each table (default: a screenful of text, else all)", 0 },
	{ "stacks", OPTION_STACKS, NULL, 0, "Rank whole stacks, not functions", 0 },
	{ "plan", OPTION_PLAN, NULL, 0, "Reduce Oracle's stacks to the row sources of the plan",
	  0 },
	{ "plain", OPTION_PLAIN, NULL, 0, "Leave out the layers of Oracle's functions", 0 },
	{ "inside", OPTION_INSIDE, "FUNCTION", 0,
	  "Give the mean number of CPUs inside this function or glob, and outside it", 0 },
	{ "title", OPTION_TITLE, "TEXT", 0, "The heading of the report", 0 },
	{ 0 },
};

const struct argp profile_output_argp = { .options = options, .parser = parse };
const struct argp profile_output_without_format_argp = { .options = options + 1, .parser = parse };

static bool is_program(const char *path)
{
	char magic[SELFMAG + 1] = "";

	file_read_prefix(path, magic, SELFMAG);
	return starts_with(magic, ELFMAG) || starts_with(magic, "#!");
}

static int open_file(struct profile_output *output)
{
	if (store_is_recorder_file(output->path))
		return fail_usage("--output would overwrite %s, which belongs to a recording; "
				  "name another file",
				  output->path);
	if (is_program(output->path))
		return fail_usage("--output would overwrite %s, which is a program; "
				  "name another file",
				  output->path);
	if (output_file_open(&output->file, output->path))
		return -1;
	output->out = output->file.stream;
	return 0;
}

int profile_output_open(struct profile_output *output)
{
	if (!output->path && output->format >= FORMAT_PPROF && isatty(STDOUT_FILENO))
		return fail_usage("%s is not for a terminal; add --output FILE",
				  formats[output->format].name);
	if (output->plan || !output->plain) {
		output->layers = layers_load();
		if (!output->layers)
			return -1;
	}
	if (output->path)
		return open_file(output);
	output->out = stdout;
	return 0;
}

static void write_shown(const struct profile_output *output, const struct flame *flame)
{
	const struct table_options tables = {
		.format = output->format,
		.top = output->top,
		.by_stack = output->by_stack,
		.inside = output->inside,
		.is_repeated = output->nr_written,
	};
	struct flame titled = *flame;

	titled.title = output->title ?: flame->title;
	if (formats[output->format].write)
		formats[output->format].write(output->out, &titled);
	else
		tables_write(output->out, &titled, &tables);
}

int profile_output_begin(struct profile_output *output)
{
	if (output->path && ferror(output->out))
		return output_file_commit(&output->file);
	return 0;
}

int profile_output_commit(struct profile_output *output)
{
	return output->path ? output_file_commit(&output->file) : 0;
}

int profile_output_end(struct profile_output *output)
{
	output->nr_written++;
	return output->defers_commit ? 0 : profile_output_commit(output);
}

const struct flame *profile_output_shape(const struct profile_output *output,
					 const struct flame *flame, struct flame *changed)
{
	if (!output->layers)
		return flame;
	*changed = (output->plan ? layers_reduce_to_plan : layers_annotate)(output->layers, flame);
	return changed;
}

int profile_output_write(struct profile_output *output, const struct flame *flame)
{
	struct flame changed __flame = { 0 };

	if (profile_output_begin(output))
		return -1;
	flame = profile_output_shape(output, flame, &changed);
	if (!output->nr_written && flame->total) {
		if (output->inside && !share_inside(flame, output->inside))
			notice("no stack has a function named '%s'", output->inside);
		if (output->plan && share_inside(flame, "\\" FRAME_NO_PLAN) == flame->total)
			notice("no stack has any of Oracle's row sources");
	}
	write_shown(output, flame);
	return profile_output_end(output);
}

int profile_output_close(struct profile_output *output)
{
	layers_free(output->layers);
	output->layers = NULL;
	output->out = NULL;
	return output_file_close(&output->file);
}
