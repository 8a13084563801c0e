// SPDX-License-Identifier: GPL-2.0
#include "commands/profile_input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "commands/command.h"
#include "flame/folded.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/units.h"

enum {
	OPTION_INPUT = 0x720,
	OPTION_UNIT,
};

static uint64_t unit_named(const struct argp_state *state, const char *name)
{
	static const struct unit {
		const char *name;
		uint64_t ns;
	} units[] = { { "samples", 0 },
		      { "ns", 1 },
		      { "us", NS_PER_US },
		      { "ms", NS_PER_MS },
		      { "s", NS_PER_SECOND } };

	array_for_each(unit, units, ARRAY_SIZE(units))
		if (!strcasecmp(name, unit->name))
			return unit->ns;
	argp_error(state, "--unit: '%s' is not one of samples, ns, us, ms and s", name);
	return 0;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct profile_input *input = state->input;

	switch (key) {
	case OPTION_INPUT:
		if (input->path)
			argp_error(state, "--input takes one file; join several with cat");
		input->path = arg;
		return 0;
	case OPTION_UNIT:
		input->unit_ns = unit_named(state, arg);
		return 0;
	case ARGP_KEY_END:
		if (input->unit_ns && !input->path)
			argp_error(state, "--unit describes the file of --input");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "input", OPTION_INPUT, "FILE", 0, "Read folded stacks from FILE, or - for standard input",
	  0 },
	{ "unit", OPTION_UNIT, "UNIT", 0, "What FILE counts: samples (default), ns, us, ms or s",
	  0 },
	{ 0 },
};

const struct argp profile_input_argp = { .options = options, .parser = parse };

/* "Night run 2030" has the form of a stack, but looks like none of the others. */
static void mention_title(const struct flame *flame, const char *name)
{
	const struct flame_stack *first = flame->stacks;
	const char *text = flame->nr_stacks > 1 ? flame->frames[first->frames[0]].name : "";

	if (!strchr(text, ' ') || *text == '[' || first->depth > 1)
		return;
	array_for_each(stack, flame->stacks + 1, flame->nr_stacks - 1)
		if (stack->depth == 1 || strchr(flame->frames[stack->frames[0]].name, ' '))
			return;
	notice("%s starts with \"%s %" PRIu64 "\", which was counted as a stack; if it is a "
	       "title, put # before it",
	       name, text, first->weight.total);
}

static int read_stacks(const struct profile_input *input, const char *output, struct flame *flame)
{
	bool is_piped = !strcmp(input->path, "-");
	const char *name = is_piped ? "standard input" : input->path;
	FILE *file = is_piped ? stdin : fopen(name, "re");
	int result;

	if (!file)
		return fail("cannot open %s: %s", name, strerror(errno));
	flame->title = basename(name);
	flame->unit = input->unit_ns ? FLAME_NS : FLAME_SAMPLES;
	if (output && file_is_same(is_piped ? "/proc/self/fd/0" : name, output))
		result = fail_usage("--output would overwrite %s, which is the input", output);
	else
		result = folded_read(file, name, input->unit_ns ?: 1, flame);
	fclose(file);
	if (!result)
		mention_title(flame, name);
	return result || flame->total ? result : fail("%s has no stack with a count above 0", name);
}

int profile_from_input(const struct profile_input *input, struct profile_output *output)
{
	struct flame flame __flame = { 0 };
	int result = read_stacks(input, output->path, &flame);

	if (!result)
		result = profile_output_open(output);
	if (!result)
		result = profile_output_write(output, &flame);
	return profile_output_close(output) ?: result;
}
