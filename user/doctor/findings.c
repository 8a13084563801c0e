// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "doctor/doctor.h"
#include "report/listing.h"
#include "util/alloc.h"
#include "util/escape.h"

#define VERDICT_WIDTH 7

static const char *const verdict_names[VERDICTS] = {
	[VERDICT_OK] = "ok",	       [VERDICT_NOTE] = "note",	      [VERDICT_UNKNOWN] = "unknown",
	[VERDICT_WARNING] = "warning", [VERDICT_PROBLEM] = "problem",
};

void finding_add(struct findings *findings, enum verdict verdict, const char *subject,
		 const char *remedy, const char *format, ...)
{
	struct finding *finding = array_push(findings->items, findings->count);
	va_list args;

	va_start(args, format);
	finding->text = xvasprintf(format, args);
	va_end(args);
	finding->verdict = verdict;
	finding->subject = xstrdup(subject);
	finding->remedy = remedy && verdict != VERDICT_OK ? xstrdup(remedy) : NULL;
}

void finding_name(struct findings *findings, const char *name)
{
	struct finding *last = &findings->items[findings->count - 1];
	char *text __free = last->text;

	last->text = findings->with_names ? xasprintf("%s (%s)", text, name) : xstrdup(text);
}

size_t findings_count(const struct findings *findings, enum verdict verdict)
{
	size_t count = 0;

	array_for_each(finding, findings->items, findings->count)
		count += finding->verdict == verdict;
	return count;
}

/* A remedy has a line of its own, where a command is easy to copy. */
static void write_text(const struct findings *findings)
{
	int width = 0;

	array_for_each(finding, findings->items, findings->count)
		if ((int)strlen(finding->subject) > width)
			width = (int)strlen(finding->subject);
	array_for_each(finding, findings->items, findings->count) {
		char *subject __free = escape_terminal(finding->subject, strlen(finding->subject));
		char *text __free = escape_terminal(finding->text, strlen(finding->text));

		printf("%-*s  %-*s  %s\n", VERDICT_WIDTH, verdict_names[finding->verdict], width,
		       subject, text);
		if (finding->remedy)
			printf("%*s  %*s  -> %s\n", VERDICT_WIDTH, "", width, "", finding->remedy);
	}
}

void findings_write(const struct findings *findings, enum format format)
{
	static const struct listing_column columns[] = {
		{ "verdict", NULL, false },
		{ "subject", NULL, false },
		{ "finding", NULL, false },
		{ "remedy", NULL, false },
	};
	struct listing *listing;

	if (format == FORMAT_TEXT) {
		write_text(findings);
		return;
	}
	listing = listing_begin(stdout, format, "findings", columns, ARRAY_SIZE(columns));
	array_for_each(finding, findings->items, findings->count) {
		listing_text(listing, verdict_names[finding->verdict]);
		listing_text(listing, finding->subject);
		listing_text(listing, finding->text);
		listing_text(listing, finding->remedy);
	}
	listing_end(listing);
}

void findings_free(struct findings *findings)
{
	array_for_each(finding, findings->items, findings->count) {
		free(finding->subject);
		free(finding->text);
		free(finding->remedy);
	}
	free(findings->items);
}
