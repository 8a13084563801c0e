/* SPDX-License-Identifier: GPL-2.0 */
/* How the commands that collect stacks write them. */
#ifndef ORACTL_COMMANDS_PROFILE_OUTPUT_H
#define ORACTL_COMMANDS_PROFILE_OUTPUT_H

#include <argp.h>
#include <stdio.h>

#include "flame/model.h"
#include "report/format.h"
#include "util/output_file.h"

/* These follow those of enum format, which are tables. */
enum {
	FORMAT_FOLDED = FORMATS,
	FORMAT_PPROF,
	FORMAT_HTML,
	PROFILE_FORMATS
};

/* All zero is the default. */
struct profile_output {
	unsigned int format;
	bool has_format; /* else the name of the file decides */
	const char *path;
	const char *title;
	const char *inside;
	size_t top;
	bool plan;
	bool plain;
	bool by_stack; /* --stacks; a command may set it as its default */
	bool checks_top; /* the command knows where --top and --inside apply */
	bool defers_commit; /* the command calls profile_output_commit() after its last report */
	FILE *out; /* once it is open */
	/* Private: */
	struct layers *layers;
	size_t nr_written;
	struct output_file file;
};

/* --format, --output, --top, --stacks, --plan, --plain, --inside, --title: struct profile_output */
extern const struct argp profile_output_argp;

/* For a command with a --format of its own, which passes on the names that it does not know. */
extern const struct argp profile_output_without_format_argp;
bool profile_output_choose(struct profile_output *output, const char *format);

/* Call it before the run, so that a bad path or data file costs no measurement. */
int profile_output_open(struct profile_output *output);

/* Whether the format can be written more than once, at intervals. */
static inline bool profile_output_repeats(const struct profile_output *output)
{
	return output->format <= FORMAT_FOLDED;
}

/* Annotates Oracle's frames, reduces the stacks as the options say, and writes them. */
int profile_output_write(struct profile_output *output, const struct flame *flame);

/* For a command that writes to .out itself, between these two. They fail after a write error. */
int profile_output_begin(struct profile_output *output);
int profile_output_end(struct profile_output *output);

/* Replaces the old output file with what was written. Else the first report's end does so. */
int profile_output_commit(struct profile_output *output);

/* The flame as profile_output_write() would show it: itself, or *changed. */
const struct flame *profile_output_shape(const struct profile_output *output,
					 const struct flame *flame, struct flame *changed);

/* Fails if the file could not be written. Harmless if it was never opened. */
int profile_output_close(struct profile_output *output);

#endif
