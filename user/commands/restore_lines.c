// SPDX-License-Identifier: GPL-2.0
#include "commands/restore_lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/add_probe.h"
#include "util/alloc.h"
#include "util/subprocess.h"

/* The request points into the words, which argp changes: so only a child process may call this. */
static int parse(const struct conf_line *line, struct request *request)
{
	char **argv __free = xcalloc(line->word_count + 2, sizeof(*argv));

	if (line->fault)
		return fail("%s", line->fault);
	argv[0] = "oractl";
	for (size_t i = 0; i < line->word_count; i++)
		argv[i + 1] = line->words[i];
	add_probe_parse((int)line->word_count + 1, argv, request);
	if (!request->persistent)
		return fail("these probes stay, so they take neither --duration nor a command");
	if (request->pid)
		return fail("a process id does not last; use --instance or --binary");
	return 0;
}

static int describe(void *state)
{
	struct restored_line *line = state;
	char *text __free = conf_line_text(line->line);
	struct request request;

	return parse(line->line, &request) ?: kept_describe(&line->probe, &request, text);
}

static int renew(void *state)
{
	struct restored_line *line = state;
	struct request request;

	return parse(line->line, &request) ?: kept_renew(&line->probe, &request);
}

static int run_in_subprocess(int (*run)(void *line), struct restored_line *line, char **stderr_text)
{
	const struct subprocess_task task = { .run = run,
					      .state_size = sizeof(*line),
					      .timeout_seconds = RESTORE_TIMEOUT_SECONDS };

	return subprocess_run(&task, line, stderr_text);
}

static char *find_fault(const struct restored_lines *lines, struct restored_line *line)
{
	char *said;

	if (run_in_subprocess(describe, line, &said))
		return said;
	free(said);
	for (const struct restored_line *other = lines->items; other < line; other++)
		if (!other->fault && !strcmp(other->probe.name, line->probe.name))
			return xasprintf("the probe of line %u is named '%s' too; add --name NAME",
					 other->line->number, line->probe.name);
	return NULL;
}

int restored_lines_read(const char *path, struct restored_lines *lines)
{
	FILE *file = fopen(path, "re");
	int result;

	*lines = (struct restored_lines){ .path = path };
	if (!file)
		return fail("cannot open %s: %s", path, strerror(errno));
	result = conf_read(file, path, &lines->conf);
	fclose(file);
	if (result)
		return -1;
	if (!lines->conf.count)
		notice("%s names no probes", path);
	array_for_each(source, lines->conf.lines, lines->conf.count) {
		struct restored_line *line = array_push(lines->items, lines->count);

		line->line = source;
		line->fault = find_fault(lines, line);
		lines->faults += !!line->fault;
		if (line->fault)
			notice("%s, line %u: %s", path, source->number, line->fault);
	}
	return 0;
}

void restored_lines_free(struct restored_lines *lines)
{
	array_for_each(line, lines->items, lines->count) {
		free(line->fault);
		free(line->said);
	}
	free(lines->items);
	conf_free(&lines->conf);
}

bool restored_line_renew(const struct restored_lines *lines, struct restored_line *line,
			 const char *advice)
{
	char *before __free = line->said;
	char *said;
	int result = run_in_subprocess(renew, line, &said);

	if (*said && (!result || !before || strcmp(before, said) != 0))
		notice("%s, line %u: %s%s", lines->path, line->line->number, said,
		       result ? advice : "");
	line->said = said;
	return !result;
}
